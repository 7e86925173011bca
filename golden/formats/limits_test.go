//go:build linux && !race

// The race detector's own memory would not fit under the cap.

package formats

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// TestLimits builds input far past each limit in a process that is killed if it
// takes more than 512 MiB of data or 20 seconds of processor time.
func TestLimits(t *testing.T) {
	var aliases strings.Builder
	aliases.WriteString("a0: &a0 [x, x]\n")
	for i := range 60 {
		fmt.Fprintf(&aliases, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	const skill, manifest = "skills/s/SKILL.md", ".claude-plugin/plugin.json"
	for name, c := range map[string]struct{ file, content, code string }{
		"YAML aliases": {skill, "---\n" + aliases.String() + "---\n", "yaml-aliases"},
		"YAML nesting": {skill, "---\na: " + strings.Repeat("[", 200_000) + "\n---\n", "nested-too-deep"},
		"YAML size":    {skill, "---\n" + strings.Repeat("a: b\n", 1<<20) + "---\n", "frontmatter-too-large"},
		"JSON nesting": {manifest, strings.Repeat(`{"a":`, 2<<20), "nested-too-deep"},
		"JSON values":  {".mcp.json", `{"a": [` + strings.Repeat("0,", 7<<20) + "]}", "json-too-large"},
		"JSON size":    {manifest, strings.Repeat(" ", 17<<20), "json-too-large"},
	} {
		t.Run(name, func(t *testing.T) {
			p := harness.NewProject(t, map[string]string{"bundles.hcl": `bundle "b" { path = "./b" }`, "b/" + c.file: c.content})
			result := harness.Capture(t, p.Command("sh", "-c", "ulimit -d 524288 && ulimit -t 20 && exec bundlec build"))
			if result.ExitCode != 1 || !strings.Contains(result.Stderr, "error["+c.code+"]") {
				t.Errorf("exit %d, want 1 and the error %s:\n%.2000s", result.ExitCode, c.code, result.Stderr)
			}
		})
	}
}
