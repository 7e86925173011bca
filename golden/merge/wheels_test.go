//go:build unix

package merge

import (
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

func TestTwoWheelsOfOneVersionNeedAChoice(t *testing.T) {
	p := newTeam(t)
	index := harness.NewPythonIndex(t, harness.JSONPages)
	p.UseIndex(index)
	lockWheel := func(tag string) {
		wheel := harness.Wheel{Name: "notes", Version: "1.0", Tag: tag, Scripts: map[string]string{"notes": "notes:main"}}
		index.Add(wheel)
		p.LockWheels("notes", wheel)
		p.MustRun("build")
	}
	p.build("mcp_server \"notes\" {\ncommand = \"uvx\"\nargs = [\"notes\"]\n}\n")
	lockWheel("py3-none-any")
	p.diverge(func() { lockWheel("py312-none-any") }, func() { lockWheel("py311-none-any") })
	p.conflict("merge", "feature")
	p.mustStop("notes@1.0 in 1 Python package", "--choose mcp-server:notes=theirs")
	p.MustRun("build", "--choose", "mcp-server:notes=theirs")
	p.equal(p.lock().MCPServers["notes"].Packages.Tree["notes"].Wheels[0].File, "notes-1.0-py312-none-any.whl")
}
