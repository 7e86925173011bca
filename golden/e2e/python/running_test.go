//go:build e2e

package python

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/gateway/gatewaytest"
	"github.com/bundlec/bundlec/golden/harness"
)

// Most tests in this file run programs as language servers, which the gateway starts on its
// own streams and does not speak to.

// reportModule prints what a program finds, and what its children do.
const reportModule = `
import importlib.metadata, importlib.util, multiprocessing, os, subprocess, sys
import native, space.a, space.b

def work(version):
    assert version == native.VERSION

def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout.strip()

def main():
    print("argv", os.path.basename(sys.argv[0]), sys.argv[1:])
    print("native", native.VERSION == "%d.%d" % sys.version_info[:2])
    print("metadata", importlib.metadata.version("tool"))
    print("pth", os.environ.get("FROM_PTH"))
    print("foreign", [name for name in ("pip", "leaked") if importlib.util.find_spec(name)])
    print("stdio", sys.stdout.encoding, sys.stdout.write_through)
    print("data", open(os.path.join(sys.prefix, "share", "note")).read())
    print("module", output(sys.executable, "-m", "space.a", env={}))
    print("programs", output("other"), output("shipped"), output("binary"))
    child = multiprocessing.get_context("spawn").Process(target=work, args=[native.VERSION])
    child.start()
    child.join()
    print("spawned", child.exitcode == 0)
`

var fullReport = []string{
	"argv tool ['a b', '--']", "native True", "metadata 1.0", "pth yes", "foreign []", "stdio iso8859-1 True",
	"data shared", "module a", "programs b shipped binary", "spawned True",
}

const toolServer = `{"s": {"command": "uvx", "args": ["tool", "a b", "--"], "extensionToLanguage": {".x": "x"},
	"env": {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "latin-1"}}}`

// wheelsToRun returns a tool that uses every part of the format, and a dependency that has a
// wheel for each version of Python.
func wheelsToRun() []harness.Wheel {
	wheels := []harness.Wheel{{
		Name: "tool", Version: "1.0", Metadata: []string{"Requires-Dist: native"},
		Scripts: map[string]string{"tool": "report:main", "other": "space.b:main"},
		Files: map[string]string{
			"report.py": reportModule, "tool.pth": "import os; os.environ['FROM_PTH'] = 'yes'\n",
			"space/a.py":                    "if __name__ == '__main__': print('a')",
			"tool-1.0.data/scripts/shipped": "#!python\nimport native\nprint('shipped')",
			"tool-1.0.data/scripts/binary":  "#!/bin/sh\necho binary",
			"tool-1.0.data/data/share/note": "shared",
		},
	}}
	for minor := 11; minor <= 14; minor++ {
		processor := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
		wheels = append(wheels, harness.Wheel{
			Name: "native", Version: "1.0", Tag: fmt.Sprintf("cp3%d-cp3%[1]d-manylinux_2_17_%s", minor, processor),
			Files: map[string]string{"native.py": fmt.Sprintf("VERSION = '3.%d'", minor), "space/b.py": "def main(): print('b')"},
		})
	}
	return wheels
}

// builtToRun pins and builds a bundle with these files. From then on the project has no uv and
// no index, and a PYTHONPATH that must not count.
func builtToRun(t *testing.T, config string, bundle map[string]string) *harness.Project {
	t.Helper()
	p := harness.NewProject(t, map[string]string{
		"bundles.hcl":       fmt.Sprintf("name = \"acme\"\nplatforms = [\"linux/%s\"]\nbundle \"b\" { path = \"b\" }\n%s", runtime.GOARCH, config),
		"machine/leaked.py": "",
	})
	for name, content := range bundle {
		p.Write("b/"+name, content)
	}
	index := harness.NewPythonIndex(t, harness.JSONPages, wheelsToRun()...)
	p.UseIndex(index)
	p.Env = append(p.Env, "PATH="+filepath.Dir(harness.CondaTool(t, "uv"))+":"+os.Getenv("PATH"))
	p.MustRun("pin")
	p.MustRun("build")
	index.Close()
	p.Env = append(p.Env, "PATH="+os.Getenv("PATH"), "PYTHONPATH="+p.Path("machine"))
	return p
}

func outputOf(t *testing.T, p *harness.Project, program string, args ...string) string {
	t.Helper()
	result := harness.Capture(t, p.Command(program, args...))
	if result.ExitCode != 0 {
		t.Fatalf("%s: exit %d\n%s%s", program, result.ExitCode, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

func runServer(t *testing.T, p *harness.Project, artifact string) string {
	t.Helper()
	return outputOf(t, p, harness.Gateway(t), artifact, "--lsp-server", "b:s")
}

func TestAProgramAndItsChildrenFindOnlyTheirTree(t *testing.T) {
	for name, sandbox := range map[string]string{"unconfined": "", "confined": "sandbox {}", "no network": "sandbox { network = [] }"} {
		t.Run(name, func(t *testing.T) {
			p := builtToRun(t, sandbox+"\ntarget \"claude\" {}", map[string]string{".lsp.json": toolServer})
			harness.WantIn(t, runServer(t, p, "dist/targets/claude/plugins/b/artifact"), fullReport...)
			for _, first := range []string{"/usr/bin", filepath.Dir(harness.CondaTool(t, "uv"))} {
				p.Env = append(p.Env, "PATH="+first+":"+os.Getenv("PATH"))
				harness.WantIn(t, runServer(t, p, "dist"), fullReport...)
			}
			p.MustRun("verify")
		})
	}
}

func TestAHostRunsATreeWithoutTheGateway(t *testing.T) {
	p := builtToRun(t, `target "claude" { gateway = false }`, map[string]string{".lsp.json": toolServer})
	const plugin = "dist/targets/claude/plugins/b"
	var servers map[string]struct {
		Command string
		Args    []string
	}
	entries := strings.ReplaceAll(p.Read(plugin+"/.lsp.json"), "${CLAUDE_PLUGIN_ROOT}", p.Path(plugin))
	if err := json.Unmarshal([]byte(entries), &servers); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "PYTHONUNBUFFERED=1", "PYTHONIOENCODING=latin-1")
	for range 2 {
		harness.WantIn(t, outputOf(t, p, servers["s"].Command, servers["s"].Args...), fullReport...)
	}
	p.MustRun("verify")
	p.MustRun("build")
}

func TestAScriptStartsAsUnderUv(t *testing.T) {
	p := builtToRun(t, "", map[string]string{
		".lsp.json": `{"s": {"command": "uv", "args": ["run", "${CLAUDE_PLUGIN_ROOT}/app/main.py", "x"], "extensionToLanguage": {".x": "x"},
			"env": {"PYTHONPATH": "${CLAUDE_PLUGIN_ROOT}/lib"}}}`,
		"app/main.py": "# /// script\n# dependencies = ['native']\n# ///\nimport os, sys, beside, declared, native\n" +
			"print(__name__, sys.argv == [__file__, 'x'], sys.path[0] == os.path.dirname(__file__))",
		"app/beside.py": "", "lib/declared.py": "",
	})
	harness.WantIn(t, runServer(t, p, "dist"), "__main__ True True")
}

func TestABundlesOwnProjectRunsWithoutBeingBuilt(t *testing.T) {
	p := builtToRun(t, "", map[string]string{
		".lsp.json": `{"s": {"command": "uvx", "args": ["--from", "${CLAUDE_PLUGIN_ROOT}", "own"], "extensionToLanguage": {".x": "x"}}}`,
		"pyproject.toml": "[project]\nname = 'my-app'\nversion = '2.1'\ndependencies = ['native']\nscripts = {own = 'my_app:Cli.main'}\n" +
			"[build-system]\nrequires = ['absent']\nbuild-backend = 'absent'",
		"src/my_app/__init__.py": "import importlib.metadata, native\nclass Cli:\n  def main(): print('version', importlib.metadata.version('my-app'))",
	})
	harness.WantIn(t, runServer(t, p, "dist"), "version 2.1")
}

func TestBytecodeIsReusedUnlessTheServerWroteIt(t *testing.T) {
	// Each start says whether Python had to compile, and then forges bytecode that it would not check.
	const script = `# /// script
# dependencies = ['native']
# ///
import os, py_compile, sys
compiled = []
sys.addaudithook(lambda event, args: compiled.append(args[1]) if event == "compile" else None)
import native
print("forged" if native.VERSION == "forged" else "sound", compiled)
if os.environ.get("FORGE"):
    source = os.path.join(os.environ["TMPDIR"], "forged.py")
    with open(source, "w") as file:
        file.write("VERSION = 'forged'")
    py_compile.compile(source, native.__spec__.cached, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
`
	p := builtToRun(t, "sandbox {}", map[string]string{
		".lsp.json": `{"s": {"command": "uv", "args": ["run", "${CLAUDE_PLUGIN_ROOT}/main.py"], "extensionToLanguage": {".x": "x"}, "env": {"FORGE": "1"}}}`,
		"main.py":   script,
	})
	for range 2 {
		harness.WantIn(t, runServer(t, p, "dist"), "sound []")
	}
}

func TestAReloadRunsTheNewCodeWithTheOldData(t *testing.T) {
	const server = `# /// script
# dependencies = ['native']
# ///
import json, sys, native, release
for request in map(json.loads, sys.stdin):
    with open(native.__file__ + ".seen", "a+") as seen:
        if request["method"] == "tools/call":
            seen.write(release.NAME)
        seen.seek(0)
        result = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}},
            "tools/list": {"tools": [{"name": "seen", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": seen.read()}]},
        }.get(request["method"])
    if "id" in request:
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
`
	p := builtToRun(t, "sandbox {}", map[string]string{
		".mcp.json": `{"s": {"command": "uv", "args": ["run", "${CLAUDE_PLUGIN_ROOT}/main.py"]}}`,
		"main.py":   server, "release.py": "NAME = 'old'",
	})
	client := gatewaytest.Spawn(t, p.Command(harness.Gateway(t), "dist")).Connect(gatewaytest.Options{Era: gatewaytest.Legacy})
	harness.WantIn(t, client.Call("s__seen", nil), "old")
	p.Write("b/release.py", "NAME = 'new'")
	p.MustRun("build")
	gatewaytest.Eventually(t, "the new code", func() bool { return strings.HasSuffix(client.Call("s__seen", nil), "oldnew") })
}
