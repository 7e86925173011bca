//go:build unix

package supervise

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/runtime/artifact/artifacttest"
)

// fakePython writes a program that answers the probe as an environment, or fails if that is
// empty. It compiles a source to its own name, and otherwise is a shell.
func fakePython(t *testing.T, dir, name, environment string) {
	t.Helper()
	script := `#!/bin/sh
PATH=` + os.Getenv("PATH") + `
case "$*" in
"-I -S -") [ -n "` + environment + `" ] && printf '%s\n' "` + environment + `" "$0" ;;
*compileall*) while read -r f; do mkdir -p "${f%/*}/__pycache__"; echo compiled >"${f%/*}/__pycache__/${f##*/}c"; done ;;
*) exec sh "$@" ;;
esac`
	if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
}

func pythonServer(t *testing.T, script string) *manifest.Server {
	s := shell(t, "cd ${packages}; "+script)
	s.Command, s.PackagesDir = template.Literal("python3"), "packages/p"
	s.PythonEnvironments = []string{"darwin/arm64/3.12", "linux/amd64/3.12", "linux/amd64/3.9"}
	return s
}

func pythonLauncher(t *testing.T, path ...string) *Launcher {
	l := newLauncher(t, artifacttest.Files{"packages/p/a.py": "a"})
	l.Environ = Environ{"PATH=" + strings.Join(path, ":")}
	return l
}

func TestAnInterpreterIsChosenByWhatItSaysItIs(t *testing.T) {
	shims, system, bundles := t.TempDir(), t.TempDir(), t.TempDir()
	fakePython(t, shims, "python3", "darwin/amd64/3.12")
	fakePython(t, shims, "python3.12", "")
	fakePython(t, system, "python3.12", "darwin/arm64/3.12")
	fakePython(t, system, "python3.9", "linux/amd64/3.9")
	fakePython(t, bundles, "python3", "linux/amd64/3.12")
	s := pythonServer(t, "")
	s.Env = map[string]template.Template{"PATH": template.Literal(bundles)}
	if got := mustStart(t, pythonLauncher(t, shims, system), s).cmd.Path; got != filepath.Join(system, "python3.12") {
		t.Errorf("it runs under %s", got)
	}
}

func TestAnInterpreterThatUVDownloadedIsFound(t *testing.T) {
	for variable, below := range map[string]string{"HOME": ".local/share/uv/python", "XDG_DATA_HOME": "uv/python", "UV_PYTHON_INSTALL_DIR": ""} {
		system, base := t.TempDir(), t.TempDir()
		bin := filepath.Join(base, below, "cpython-3.12.8-linux-x86_64-gnu", "bin")
		if err := os.MkdirAll(bin, 0o755); err != nil {
			t.Fatal(err)
		}
		fakePython(t, system, "python3", "linux/amd64/3.10")
		fakePython(t, bin, "python3", "linux/amd64/3.12")
		l := pythonLauncher(t, system)
		l.Environ = append(l.Environ, variable+"="+base)
		if got := mustStart(t, l, pythonServer(t, "")).cmd.Path; got != filepath.Join(bin, "python3") {
			t.Errorf("with %s it runs under %s", variable, got)
		}
	}
}

func TestAConfinedServerCannotSupplyItsInterpreter(t *testing.T) {
	l, s := pythonLauncher(t), pythonServer(t, "")
	l.Environ, s.Sandbox = Environ{"PATH=" + l.Workspace, "HOME=" + t.TempDir()}, new(ir.Sandbox)
	l.Artifact.MCPServers = []manifest.MCPServer{{Server: *s}}
	fakePython(t, l.Workspace, "python3", "linux/amd64/3.12")
	if _, err := l.interpreter(t.Context(), s); err != nil {
		t.Errorf("in a folder that it only reads: %v", err)
	}
	s.Sandbox.Write = []template.Template{template.Ref(template.Workspace)}
	if found, err := l.interpreter(t.Context(), s); err == nil {
		t.Errorf("it would run %s", found.Path)
	}
}

func TestWithoutAFittingInterpreterTheErrorSaysWhatToAdd(t *testing.T) {
	for environment, want := range map[string]string{
		"linux/amd64/3.10":      `put python = ["3.9", "3.10", "3.12"] in the config`,
		"linux/arm64/3.12":      `put platforms = ["darwin/arm64", "linux/amd64", "linux/arm64"] in the config`,
		"linux/amd64/3.12 musl": "python3 is linux/amd64/3.12 musl); they serve Python 3.12 on darwin/arm64 and Python 3.9, 3.12 on linux/amd64; pinned wheels need glibc",
		"darwin/arm64/3.9":      "`uv python install 3.12`",
		"":                      "python3 does not run",
	} {
		dir := t.TempDir()
		fakePython(t, dir, "python3", environment)
		l, server := pythonLauncher(t, dir), &manifest.MCPServer{Server: *pythonServer(t, "")}
		_, err := l.Prepare(t.Context(), server)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Join(l.Check(server), "") != err.Error() {
			t.Errorf("%s: a start says %v, and a check %q; want %q", environment, err, l.Check(server), want)
		}
	}
}

func TestOnlyBytecodeThatWasCompiledForACopyStaysInIt(t *testing.T) {
	dir := t.TempDir()
	fakePython(t, dir, "python3", "linux/amd64/3.12")
	l := pythonLauncher(t, dir)
	run := func(script string) string {
		p := mustStart(t, l, pythonServer(t, script))
		defer p.Stop()
		return drain(t, p.Stdout)
	}
	const show = "cat stored __pycache__/* *.pyc; "
	first := run("pwd; echo data >stored; echo planted >__pycache__/b.pyc; echo planted >c.pyc")
	if got := run(show + "pwd; echo altered >__pycache__/a.pyc"); got != "data\ncompiled\n"+first {
		t.Errorf("after bytecode was added to %s, the server finds %q", first, got)
	}
	if got := run(show); got != "data\ncompiled\n" {
		t.Errorf("after bytecode was altered, the server finds %q", got)
	}
}

func TestCodeThatAServerAddsToItsPackagesDoesNotRunAgain(t *testing.T) {
	dir := t.TempDir()
	fakePython(t, dir, "python3", "linux/amd64/3.12")
	l := pythonLauncher(t, dir)
	l.Environ = append(l.Environ, "PATH="+dir+":"+os.Getenv("PATH"))
	run := func(script string) string {
		p := mustStart(t, l, pythonServer(t, script))
		defer p.Stop()
		return drain(t, p.Stdout)
	}
	const add = "mkdir -p a saved; touch x.pth sitecustomize.py a.abi3.so a/__init__.py saved/script.py notes.json"
	run(add)
	for _, when := range []string{"at the next start", "in a new copy"} {
		if got := run("echo * saved/*; rm __pycache__/a.pyc; " + add); got != "__pycache__ a.py notes.json saved saved/script.py\n" {
			t.Errorf("%s the server finds %q", when, got)
		}
	}
}

func TestAScriptThatAServerStoresInItsBundleStays(t *testing.T) {
	dir := t.TempDir()
	fakePython(t, dir, "python3", "linux/amd64/3.12")
	l := newLauncher(t, artifacttest.Files{"packages/p/a.py": "a", "bundles/b/server.py": ""})
	l.Environ = Environ{"PATH=" + dir}
	s := pythonServer(t, "cd ${bundle.root}; echo x >>saved.py; cat saved.py")
	s.Bundle = "b"
	for _, want := range []string{"x\n", "x\nx\n"} {
		p := mustStart(t, l, s)
		if got := drain(t, p.Stdout); got != want {
			t.Errorf("the server finds %q, want %q", got, want)
		}
		p.Stop()
	}
}
