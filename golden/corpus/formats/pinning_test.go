//go:build corpus

package formats_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
)

// unpinned matches a warning that require_pinned makes an error: what it is about, why, and its fix.
var unpinned = regexp.MustCompile(`warning\[(?:floating-launcher|unpinned-dependencies)\]: .*?(\S+) "([^"]+)" (.*)\n(?:.*\n)*?  fix: (.*)`)

// TestWhatRequirePinnedAccepts tallies the local servers by what require_pinned says of their code.
// Nothing is resolved or started, so a server that `pin` can vendor is judged by its form alone, and
// every MCP server still needs `pin` for its tools.
func TestWhatRequirePinnedAccepts(t *testing.T) {
	var config strings.Builder
	for repository, plugins := range harness.CorpusPlugins(t) {
		config.WriteString(declare(t, repository, "", plugins))
	}
	p := harness.NewProject(t, map[string]string{"bundles.hcl": config.String()})
	warnings := unpinned.FindAllStringSubmatch(p.MustRun("build", "--offline", "--verbose").Stderr, -1)
	var lock lockfile.Lock
	decode(t, p.Read(lockfile.FileName), &lock)

	tally := map[string][]string{}
	for _, s := range lock.AllServers() {
		if s.Command != "" {
			reason := verdict(p, s, warnings)
			tally[reason] = append(tally[reason], fmt.Sprintf("%s %s", s.Kind, ir.Qualified(s.Bundle, s.Key)))
		}
	}
	if len(tally) == 0 {
		t.Fatal("the corpus has no local server")
	}
	for _, reason := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%2d %s\n\t%s", len(tally[reason]), reason, strings.Join(tally[reason], "\n\t"))
	}

	// Of all hooks and inline commands, only those that call npx download anything.
	var others []string
	for _, w := range warnings {
		if w[1] != "server" && w[1] != "bundle" {
			others = append(others, w[1]+" "+w[2])
		}
	}
	slices.Sort(others)
	want := []string{"hooks wshobson-agents-protect-mcp:hooks", "hooks wshobson-agents-review-agent-governance:hooks"}
	if others = slices.Compact(others); !slices.Equal(others, want) {
		t.Errorf("besides servers, got downloads in %q, want %q", others, want)
	}
}

func verdict(p *harness.Project, s lockfile.Server, warnings [][]string) string {
	for _, w := range warnings {
		noun, name, why, fix := w[1], w[2], w[3], w[4]
		switch {
		case noun == "server" && name == ir.Qualified(s.Bundle, s.Key) && fix == "run: bundlec pin":
			return "can be pinned by its form, but was not resolved: " + why
		case noun == "bundle" && name == s.Bundle && fix == "run: bundlec pin":
			return "can be pinned by its form, but was not resolved: the bundle's lockfile"
		case noun == "server" && name == ir.Qualified(s.Bundle, s.Key), noun == "bundle" && name == s.Bundle:
			return "refused: " + why
		}
	}
	line := strings.Join(slices.Concat([]string{s.Command, s.Cwd}, s.Args), " ")
	manifest, _ := os.ReadFile(p.Path("dist/bundles/" + s.Bundle + "/package.json")) // most have none
	switch {
	case strings.Contains(line, "${bundle.root}") && strings.TrimSpace(string(manifest)) == "{}":
		return "accepted here, but not known: it runs the bundle's own code, and the corpus has filler for its package.json and lockfile"
	case strings.Contains(line, "${bundle.root}"):
		return "accepted as it is: the bundle's own code"
	case strings.Contains(line, "@sha256:"):
		return "accepted as it is: an exact image"
	}
	return "accepted as it is: a program on the PATH"
}
