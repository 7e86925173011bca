//go:build e2e

package python

import (
	"regexp"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// A language server, since pin would start an MCP server.
const wordsConfig = `
python    = ["3.12"]
platforms = ["linux/amd64"]

policy { require_pinned = true }

lsp_server "words" {
  command               = "uvx"
  args                  = ["words"]
  extension_to_language = { ".txt" = "text" }
}
`

func TestReleaseThatGainsAWheelIsOutdated(t *testing.T) {
	pure := harness.Wheel{Name: "words", Version: "1.0", Scripts: map[string]string{"words": "words:main"}}
	index := harness.NewPythonIndex(t, harness.JSONPages, pure)
	p := harness.NewProject(t, map[string]string{"bundles.hcl": wordsConfig})
	p.UseIndex(index)
	p.Env = append(p.Env, pathWith(t, "uv", "python3"))
	p.MustRun("pin")
	p.MustRun("outdated")

	native := pure
	native.Tag = "cp312-cp312-manylinux_2_28_x86_64"
	index.Add(native)
	p.MustRun("pin")
	harness.WantNotIn(t, p.Read("bundles.lock.json"), native.File())
	want := regexp.MustCompile(`^package words of server words  1\.0 \(\w{7}\) -> 1\.0 \(\w{7}\)  1 newly possible\n$`)
	if got := p.Run("outdated"); got.ExitCode != 1 || !want.MatchString(got.Stdout) {
		t.Errorf("got %+v, want %s", got, want)
	}
	harness.WantIn(t, p.MustRun("update").Stdout, "+     wheel "+native.File(), "-     wheel "+pure.File())
}
