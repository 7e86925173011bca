//go:build e2e

package python

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir/lockfile"
)

// resolving is a project with the real uv, and an index that has the server "tiny".
type resolving struct {
	*harness.Project
	t     *testing.T
	index *harness.PythonIndex
}

func newResolving(t *testing.T, files map[string]string, wheels ...harness.Wheel) resolving {
	t.Parallel()
	r := resolving{harness.NewProject(t, files), t, harness.NewPythonIndex(t, harness.JSONPages, wheels...)}
	r.index.Add(harness.Wheel{
		Name: "tiny", Version: "1.0", Metadata: []string{"Provides-Extra: more", `Requires-Dist: more; extra == "more"`},
		Scripts: map[string]string{"tiny": "tiny:main"}, Files: map[string]string{"tiny.py": harness.ReadFile(t, "testdata/tiny.py")},
	}, plainWheel("more", "1.0"))
	r.UseIndex(r.index)
	r.Env = append(r.Env, pathWith(t, "uv", "python3", "python3.12"))
	return r
}

func plainWheel(name, version string, metadata ...string) harness.Wheel {
	return harness.Wheel{Name: name, Version: version, Metadata: metadata}
}

// launching returns a bundle's .mcp.json, given each server's command line, in which "@/" is the bundle's root.
func launching(lines map[string]string) string {
	servers := make(map[string]any)
	for key, line := range lines {
		words := strings.Fields(strings.ReplaceAll(line, "@/", "${CLAUDE_PLUGIN_ROOT}/"))
		servers[key] = map[string]any{"command": words[0], "args": words[1:]}
	}
	encoded, _ := json.Marshal(servers) // Strings always encode.
	return string(encoded)
}

// languageServer declares a server that pin resolves but does not start.
func languageServer(key string, args ...string) string {
	list, _ := json.Marshal(args) // Strings always encode.
	return fmt.Sprintf("lsp_server %q {\ncommand = \"uvx\"\nargs = %s\nextension_to_language = { \".%[1]s\" = \"text\" }\n}\n", key, list)
}

const oneBundle = "python = [\"3.12\"]\nbundle \"b\" { path = \"b\" }\n"

func (r resolving) uv(args ...string) {
	r.t.Helper()
	if result := harness.Capture(r.t, r.Command(harness.CondaTool(r.t, "uv"), args...)); result.ExitCode != 0 {
		r.t.Fatal(result.Stderr)
	}
}

func TestEveryLauncherRunsItsOwnPackages(t *testing.T) {
	const (
		serve   = "from tiny import main\nif __name__ == '__main__': main()\n"
		inline  = "# /// script\n# dependencies = ['tiny', 'dep']\n# ///\n" + serve
		project = "[project]\nname = 'app'\nversion = '0.3'\nrequires-python = '>=3.12'\ndependencies = ['tiny', 'dep', 'lib']\n" +
			"optional-dependencies = { x = ['more'] }\nscripts = { app = 'app.cli:main' }\n" +
			"[dependency-groups]\ndev = ['lint']\n[tool.uv.sources]\nlib = { path = '../lib', editable = true }\n" +
			"[build-system]\nrequires = []\nbuild-backend = 'absent'\n"
	)
	cases := map[string][2]string{
		"uvx":     {"uvx -q tiny[more]@1.0 arg", "more=1.0 tiny=1.0 arg"},
		"with":    {"uv tool run --with dep<2 --from tiny@latest tiny", "dep=1.0 tiny=1.0"},
		"pipx":    {"pipx run --spec tiny==1.0 tiny", "tiny=1.0"},
		"only":    {"pipx run other-name", "other-name=1.0 tiny=1.0"},
		"shell":   {"uv run --with tiny /bin/sh @/start.sh", "tiny=1.0"},
		"runwith": {"uv run --with tiny tiny", "tiny=1.0"},
		"inline":  {"uv run @/inline.py", "dep=2.0 tiny=1.0"},
		"locked":  {"uv run --script @/locked.py", "dep=1.0 tiny=1.0"},
		"program": {"uv run --project @/app app arg", "app=0.3 dep=1.0 lint=1.0 tiny=1.0 arg"},
		"module":  {"uv --directory @/app run --frozen --no-dev --extra x python -m app.cli", "app=0.3 dep=1.0 more=1.0 tiny=1.0"},
		"file":    {"uv run --no-dev --with more @/app/start.py", "app=0.3 dep=1.0 more=1.0 tiny=1.0"},
		"member":  {"uv run --project @/space/member python -m member", "dep=1.0 member=2 tiny=1.0"},
		"folder":  {"uvx --from @/flat flat", "dep=2.0 flat=0.1 tiny=1.0"},
	}
	lines := make(map[string]string)
	for key, c := range cases {
		lines[key] = c[0]
	}
	r := newResolving(t, map[string]string{
		"bundles.hcl": oneBundle + "policy { require_pinned = true }\n", "b/.mcp.json": launching(lines),
		"b/inline.py": inline, "b/locked.py": inline, "b/start.sh": "exec tiny\n",
		"b/app/pyproject.toml": project, "b/app/src/app/cli.py": "import lib\n" + serve, "b/app/start.py": "from app.cli import main\nmain()\n",
		"b/lib/pyproject.toml": "[project]\nname = 'lib'\nversion = '1'\n", "b/lib/lib.py": "",
		"b/space/pyproject.toml": "[project]\nname = 'space'\nversion = '1'\ndependencies = ['lint']\n[tool.uv.workspace]\nmembers = ['member']\n",
		"b/space/member/pyproject.toml": "[project]\nname = 'member'\nversion = '2'\ndependencies = ['tiny']\n[dependency-groups]\nrun = ['dep']\n" +
			"[tool.uv]\npackage = true\ndefault-groups = ['run']\n",
		"b/space/member/member.py": serve,
		"b/flat/pyproject.toml":    "[project]\nname = 'flat'\nversion = '0.1'\ndependencies = ['tiny', 'dep']\nscripts = { flat = 'flat:main' }\n",
		"b/flat/flat.py":           serve,
	}, plainWheel("dep", "1.0"), plainWheel("lint", "1.0"),
		harness.Wheel{Name: "other-name", Version: "1.0", Metadata: []string{"Requires-Dist: tiny"}, Scripts: map[string]string{"serve": "tiny:main"}})
	r.uv("lock", "--project", "b/app")
	r.uv("lock", "--project", "b/space")
	r.uv("lock", "--script", "b/locked.py")
	r.index.Add(plainWheel("dep", "2.0"))

	r.MustRun("pin")
	r.Env = append(r.Env, pathWith(t, "python3.12"))
	r.MustRun("build", "--locked", "--strict")
	for key, c := range cases {
		harness.WantIn(t, r.MustRun("call", "--artifact", "dist", key+"__versions", "{}").Stdout, "<"+c[1]+">")
	}
}

func TestEnvironmentsShareVersionsAndGetTheirOwnWheels(t *testing.T) {
	native := func(version, tag string) harness.Wheel {
		return harness.Wheel{Name: "native", Version: version, Tag: tag}
	}
	r := newResolving(t, map[string]string{"bundles.hcl": languageServer("s", "top")},
		plainWheel("top", "1.0", "Requires-Dist: native", "Requires-Dist: pure", `Requires-Dist: win; sys_platform == "win32"`),
		plainWheel("pure", "1.0"), plainWheel("pure", "2.0", "Requires-Python: >=3.13"), plainWheel("win", "1.0"),
		native("2.0", "cp311-abi3-manylinux_2_17_x86_64"), native("2.0", "cp314-cp314-manylinux_2_28_x86_64"),
		native("2.0", "cp311-abi3-musllinux_1_2_aarch64"), native("2.0", "cp312-cp312-win_amd64"), native("1.0", "cp311-cp311-macosx_11_0_arm64"))

	harness.WantIn(t, r.MustRun("pin").Stderr, "package-platform", `server "s" will not start on darwin/amd64, linux/arm64, windows/amd64 with Python 3.11, `)
	var lock lockfile.Lock
	check(t, json.Unmarshal([]byte(r.Read(lockfile.FileName)), &lock))
	var got []string
	tree := lock.LSPServers["s"].Packages.Tree
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		for _, w := range tree[key].Wheels {
			got = append(got, fmt.Sprint(key, " ", w.File, " ", w.Environments))
		}
	}
	if diff := cmp.Diff([]string{
		"native@1.0 native-1.0-cp311-cp311-macosx_11_0_arm64.whl [darwin/arm64/3.11]",
		"native@2.0 native-2.0-cp311-abi3-manylinux_2_17_x86_64.whl [linux/amd64/3.11 linux/amd64/3.12 linux/amd64/3.13]",
		"native@2.0 native-2.0-cp312-cp312-win_amd64.whl [windows/amd64/3.12]",
		"native@2.0 native-2.0-cp314-cp314-manylinux_2_28_x86_64.whl [linux/amd64/3.14]",
		"pure pure-1.0-py3-none-any.whl []",
		"top top-1.0-py3-none-any.whl []",
		"win win-1.0-py3-none-any.whl [windows/amd64/3.12]",
	}, got); diff != "" {
		t.Error(diff)
	}

	r.Write("bundles.hcl", `platforms = ["linux/amd64", "linux/arm64"]`+"\n"+languageServer("s", "top"))
	harness.WantIn(t, r.MustRun("pin").Stderr, "floating-launcher", "the config asks for linux/arm64", "native")
}

// sdistThatRuns returns a source archive whose building would create a file.
func sdistThatRuns(t *testing.T, marker string) []byte {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressed)
	for name, data := range map[string]string{
		"pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
		"backend.py":     fmt.Sprintf("open(%q, 'w')\n", marker),
	} {
		check(t, w.WriteHeader(&tar.Header{Name: "source-1.0/" + name, Mode: 0o644, Size: int64(len(data))}))
		_, err := w.Write([]byte(data))
		check(t, err)
	}
	check(t, errors.Join(w.Close(), compressed.Close()))
	return archive.Bytes()
}

func TestWhatHasNoWheelsFloatsAndRunsNothing(t *testing.T) {
	r := newResolving(t, map[string]string{
		"bundles.hcl": `platforms = ["linux/amd64"]` + "\n" + languageServer("sdist", "source") + languageServer("url", "linked") +
			languageServer("old", "--python=3.9", "tiny") + languageServer("typo", "tinny") + languageServer("good", "tiny"),
	})
	marker := r.Path("ran")
	r.index.AddFile("source", "source-1.0.tar.gz", sdistThatRuns(t, marker))
	r.index.Add(plainWheel("linked", "1.0", "Requires-Dist: source @ "+r.index.URL+"/source-1.0.tar.gz"))
	// uv would look for these in the folders above the one that it runs in.
	r.Write("../tmp/.venv/pyvenv.cfg", "")
	r.Write("../tmp/.venv/bin/python", "#!/bin/sh\n: >"+marker+"\n")
	check(t, os.Chmod(r.Path("../tmp/.venv/bin/python"), 0o755))
	r.Write("../tmp/uv.toml", "no-index = true\n")
	r.Write("../tmp/.python-version", "pypy\n")
	r.Env = append(r.Env, "TMPDIR="+r.Path("../tmp"))

	stderr := r.MustFail("package-failed", "pin").Stderr
	harness.WantIn(t, stderr,
		`"sdist" downloads code at launch that cannot be pinned: it can be installed from wheels in no`, "source==1.0 has no usable wheels",
		`"url" downloads code at launch that cannot be pinned: a dependency comes from git or a URL`,
		"it asks for Python ==3.9.*", `cannot get the Python packages of server "typo"`, "tinny was not found")
	harness.WantNotIn(t, stderr, "npm")
	harness.WantIn(t, r.Read(lockfile.FileName), "tiny-1.0-py3-none-any.whl")
	if left, _ := filepath.Glob(r.Path("../tmp/bundlec-uv-*")); left != nil {
		t.Errorf("pin left %s", left)
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("resolving ran a program")
	}
}

func TestAProjectsLockMustFitAndMatch(t *testing.T) {
	const project = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.12'\ndependencies = [%s]\n"
	r := newResolving(t, map[string]string{
		"bundles.hcl": oneBundle, "b/pyproject.toml": fmt.Sprintf(project, "'tiny', 'dep'"),
		"b/.lsp.json": `{"s": {"command": "uv", "args": ["run", "--project", "${CLAUDE_PLUGIN_ROOT}", "tiny"], "extensionToLanguage": {".s": "text"}}}`,
	}, plainWheel("dep", "1.0"))
	r.uv("lock", "--project", "b")
	r.index.Add(plainWheel("dep", "2.0"))
	for dependencies, want := range map[string]string{"'tiny', 'dep', 'more'": "uv.lock lacks more", "'tiny', 'dep>=2'": "uv.lock does not fit"} {
		r.Write("b/pyproject.toml", fmt.Sprintf(project, dependencies))
		harness.WantIn(t, r.MustRun("pin").Stderr, "floating-launcher", want, "`uv lock`")
	}

	r.Write("b/pyproject.toml", fmt.Sprintf(project, "'tiny', 'dep'"))
	altered := plainWheel("dep", "1.0")
	altered.Files = map[string]string{"dep.py": "altered"}
	r.index.Add(altered)
	r.MustFail("package-mismatch", "pin")
}
