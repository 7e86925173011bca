//go:build e2e

// Package python tests Python servers with the real uv, Python and MCP SDK.
package python

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir/tree"
)

const config = `
python    = ["3.12"]
platforms = ["linux/` + runtime.GOARCH + `"]

policy {
  require_pinned  = true
  require_sandbox = true
}

mcp_server "notes" {
  command = "uvx"
  args    = ["notes-server"]
  sandbox { network = [] }
}
`

func release(t *testing.T, n int) harness.Wheel {
	return harness.Wheel{
		Name: "notes-server", Version: fmt.Sprintf("%d.0", n),
		Metadata: []string{"Requires-Dist: mcp", "Requires-Dist: cryptography"},
		Scripts:  map[string]string{"notes-server": "notes:main"},
		Files:    map[string]string{"notes.py": harness.ReadFile(t, "testdata/notes.py") + fmt.Sprintf("\nRELEASE = %d\n", n)},
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pathWith returns a setting of PATH that has only these programs from conda-forge.
func pathWith(t *testing.T, programs ...string) string {
	dir := t.TempDir()
	for _, program := range programs {
		check(t, os.Symlink(harness.CondaTool(t, program), filepath.Join(dir, program)))
	}
	return "PATH=" + dir
}

// callOffline calls a tool where there is no network, no uv and no cache.
func callOffline(t *testing.T, p *harness.Project, tool, arguments string) string {
	t.Helper()
	cmd := p.Command("unshare", "--map-root-user", "--net", harness.Bundlec(t), "call", "--artifact", p.Path("dist"), tool, arguments)
	cmd.Env = append(cmd.Env, pathWith(t, "python3.12"), "BUNDLEC_CACHE="+t.TempDir())
	result := harness.Capture(t, cmd)
	return result.Stdout + result.Stderr
}

func TestServerOnTheRealSDK(t *testing.T) {
	interpreter, err := filepath.EvalSymlinks(harness.CondaTool(t, "python3.12"))
	check(t, err)
	site := filepath.Join(interpreter, "../../lib/python3.12/site-packages")
	jsonIndex, htmlIndex := harness.NewPythonIndex(t, harness.JSONPages), harness.NewPythonIndex(t, harness.HTMLPages)
	for _, wheel := range append(installedWheels(t, site), release(t, 1)) {
		archive := wheel.Bytes(t)
		jsonIndex.AddFile(wheel.Name, wheel.File(), archive)
		htmlIndex.AddFile(wheel.Name, wheel.File(), archive)
	}
	withUV, withNothing := pathWith(t, "uv", "python3", "python3.12"), pathWith(t)

	p := harness.NewProject(t, map[string]string{"bundles.hcl": config})
	p.UseIndex(jsonIndex)
	p.Env = append(p.Env, withUV)
	p.MustFail("floating-launcher", "build")
	p.MustRun("pin")
	p.MustRun("build", "--locked")
	lock := p.Read("bundles.lock.json")
	harness.WantIn(t, lock, `"mcp-`, `"pydantic_core-`, release(t, 1).Locked(t).Digest.String(), "Hashes a text")
	harness.WantNotIn(t, lock, "127.0.0.1")

	other := harness.NewProject(t, map[string]string{"bundles.hcl": config, "bundles.lock.json": lock})
	other.UseIndex(htmlIndex)
	other.Env = append(other.Env, withNothing)
	other.MustRun("build", "--locked")
	if diff := cmp.Diff(harness.Snapshot(t, p.Path("dist")), harness.Snapshot(t, other.Path("dist"))); diff != "" {
		t.Errorf("built again with an empty cache, no uv and another index:\n%s", diff)
	}

	hashed := tree.SumOf([]byte("abc")).Hex()
	harness.WantIn(t, callOffline(t, other, "notes__digest", `{"text": "abc"}`), "release 1: "+hashed)
	private := filepath.Join(other.Home, "private")
	check(t, os.WriteFile(private, []byte("not for servers"), 0o644))
	refused := callOffline(t, other, "notes__read", fmt.Sprintf(`{"path": %q}`, private))
	harness.WantIn(t, refused, "Permission denied")
	harness.WantNotIn(t, refused, "not for servers")

	htmlIndex.Add(release(t, 2))
	p.UseIndex(htmlIndex)
	harness.WantIn(t, p.Run("outdated").Stdout, "package notes-server of server notes  1.0 -> 2.0  1 newly possible")
	review := p.MustRun("update", "--format", "markdown").Stdout + p.MustRun("pin").Stdout
	harness.WantIn(t, review, "notes-server", "version: 1.0", "version: 2.0", "run new or changed packages", "tool origins")
	harness.WantNotIn(t, review, "pydantic")
	p.MustRun("build", "--locked")
	harness.WantIn(t, callOffline(t, p, "notes__digest", `{"text": "abc"}`), "release 2: "+hashed)
	// The interpreter has the same packages installed, so an answer alone would not show whose ran.
	origins := callOffline(t, p, "notes__origins", "{}")
	harness.WantIn(t, origins, p.State, "/mcp/__init__.py")
	harness.WantNotIn(t, origins, site)
}
