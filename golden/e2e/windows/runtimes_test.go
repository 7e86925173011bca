//go:build e2e

package windows

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/golden/ship/npmtest"
)

// testRealRuntimes pins on Linux, and runs the servers with the Windows builds of Node and Python.
func (w *wine) testRealRuntimes(t *testing.T) {
	runtimes := harness.CondaPackages(t, "win-64", "nodejs=20.20.0", "python=3.12.14")
	w = &wine{bin: w.bin, env: append(slices.Clone(w.env), "WINEPATH="+windowsPath(runtimes))}
	p := w.newProject(t, map[string]string{"bundles.hcl": words + `mcp_server "tiny" {
		command = "uvx"
		args    = ["tiny", "a b"]
	}`})

	registry := npmtest.New(t)
	registry.Publish(`{"name": "helper", "version": "1.0.0", "bin": "help"}`, map[string]string{"help": "#!/usr/bin/env node\nconsole.log('helped on', process.platform)"})
	registry.Publish(`{"name": "words", "version": "1.0.0", "bin": "server.js", "dependencies": {"helper": "*"}}`,
		map[string]string{"server.js": strings.Replace(npmtest.Server, "ANSWER", `require("child_process").execSync("helper")`, 1)})
	p.UseIndex(harness.NewPythonIndex(t, harness.JSONPages,
		harness.Wheel{
			Name: "tiny", Version: "1.0", Metadata: []string{`Requires-Dist: console; sys_platform == "win32"`}, Scripts: map[string]string{"tiny": "tiny:main"},
			Files: map[string]string{"tiny.py": harness.ReadFile(t, "../python/testdata/tiny.py")},
		},
		harness.Wheel{Name: "console", Version: "2.0", Tag: "py3-none-win_amd64", Files: map[string]string{"console.py": ""}},
	))
	p.Env = append(p.Env, "npm_config_registry="+registry.URL, "PATH="+filepath.Dir(harness.CondaTool(t, "uv"))+":"+os.Getenv("PATH"))
	p.MustRun("pin")
	p.wantSameBuild()

	harness.WantIn(t, p.onWindows(0, "call", "words__report", "{}"), "helped on win32")
	harness.WantIn(t, p.onWindows(0, "call", "tiny__versions", "{}"), "<console=2.0 tiny=1.0 a b>")
}
