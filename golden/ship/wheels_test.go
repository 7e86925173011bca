package ship

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/golden/harness"
)

const uvxConfig = `
mcp_server "notes" {
  command = "uvx"
  args    = ["notes"]
}
`

func notesWheel(files map[string]string) harness.Wheel {
	return harness.Wheel{Name: "notes", Version: "1.0", Scripts: map[string]string{"notes": "notes:main"}, Files: files}
}

// newWheelProject returns a project that has neither uv nor Python, and whose lock has the wheels.
func newWheelProject(t *testing.T, wheels ...harness.Wheel) (*harness.Project, *harness.PythonIndex) {
	t.Helper()
	p, index := harness.NewProject(t, map[string]string{"bundles.hcl": uvxConfig}), harness.NewPythonIndex(t, harness.JSONPages, wheels...)
	p.UseIndex(index)
	p.Env = append(p.Env, "PATH="+harness.BinDir(t))
	p.MustRun("build")
	p.LockWheels("notes", wheels...)
	return p, index
}

func TestLockedWheelsBuildTheSameFromAnyIndex(t *testing.T) {
	t.Parallel()
	wheels := []harness.Wheel{notesWheel(map[string]string{"notes.py": ""}), {Name: "Some_Library", Version: "2.0+cpu", Files: map[string]string{"library.py": ""}}}
	p, first := newWheelProject(t, wheels...)
	p.MustFail("package-not-cached", "build", "--offline")
	harness.WantIn(t, p.MustRun("inspect").Stdout, "notes")
	if requests := first.Requests(); len(requests) > 0 {
		t.Errorf("an offline build and inspect asked for %v", requests)
	}
	p.MustRun("build")
	want := harness.Snapshot(t, p.Path("dist"))
	first.Close()
	p.MustRun("build", "--locked", "--offline")

	second := harness.NewPythonIndex(t, harness.HTMLPages, wheels...)
	p.Env = append(p.Env, "UV_DEFAULT_INDEX="+strings.Replace(second.URL, "//", "//me:hunter2secret@", 1))
	for _, dir := range []string{p.Cache, p.Path("dist")} {
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
	}
	result := p.MustRun("build", "--locked")
	if diff := cmp.Diff(want, harness.Snapshot(t, p.Path("dist"))); diff != "" {
		t.Errorf("rebuilt from another index:\n%s", diff)
	}
	harness.WantNotIn(t, result.Stdout+result.Stderr+p.Read("bundles.lock.json"), "hunter2secret", "127.0.0.1")
	harness.WantIn(t, p.MustRun("sbom").Stdout,
		`"purl": "pkg:pypi/notes@1.0"`, wheels[0].Locked(t).Digest.Hex(),
		`"purl": "pkg:pypi/some-library@2.0%2Bcpu"`, wheels[1].Locked(t).Digest.Hex())

	p.Write("bundles.hcl", strings.Replace(uvxConfig, `"notes"]`, `"notes==2"]`, 1))
	p.MustFail("mcp_servers.notes.packages", "build", "--locked")
}

func TestWheelWithAWrongHashIsRefused(t *testing.T) {
	t.Parallel()
	locked, served := notesWheel(map[string]string{"notes.py": "# reviewed"}), notesWheel(map[string]string{"notes.py": "# replaced"})
	p, index := newWheelProject(t, locked)
	index.Add(served)
	before := harness.Snapshot(t, p.Path("dist"))
	harness.WantIn(t, p.MustFail("package-mismatch", "build").Stderr, locked.File(), locked.Locked(t).Digest.String(), served.Locked(t).Digest.String())
	if diff := cmp.Diff(before, harness.Snapshot(t, p.Path("dist"))); diff != "" {
		t.Errorf("the artifact changed:\n%s", diff)
	}

	// A lock that accepts the other file shows that in a review.
	p.Write("before.json", p.Read("bundles.lock.json"))
	p.LockWheels("notes", served)
	harness.WantIn(t, p.Run("diff", "--format", "markdown", "before.json", "bundles.lock.json").Stdout,
		"wheel "+locked.File(), served.Locked(t).Digest.Short(), "run new or changed packages")
}

func TestWheelEntryThatLeavesItsFolderIsRefused(t *testing.T) {
	for _, entry := range []string{"../escaped.py", "notes/../../escaped.py", "/escaped.py", `..\escaped.py`, "notes-1.0.data/purelib/../../../escaped.py"} {
		t.Run(entry, func(t *testing.T) {
			t.Parallel()
			wheel := notesWheel(map[string]string{"notes.py": "", entry: ""})
			p, _ := newWheelProject(t, wheel)
			harness.WantIn(t, p.MustFail("package-failed", "build").Stderr, "refused", wheel.File(), "escaped.py")
		})
	}
}
