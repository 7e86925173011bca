//go:build e2e

// Package windows runs the Windows binaries under Wine.
package windows

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/golden/gateway/gatewaytest"
	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/golden/ship/npmtest"
)

const (
	lockFile = "bundles.lock.json"
	skill    = "---\ndescription: Does it.\n---\nDo it.\n"
	script   = "#!/bin/sh\necho done\n"
	kit      = `bundle "kit" { path = "./kit" }` + "\n"
)

// The tests share one prefix, since making it takes longer than most of them.
func TestUnderWine(t *testing.T) {
	w := startWine(t)
	t.Run("one lock gives one artifact", w.testOneLock)
	t.Run("wheels", w.testWheels)
	t.Run("real Node and Python", w.testRealRuntimes)
	t.Run("pin", w.testPin)
	t.Run("executable bits from the lock", w.testBitsFromLock)
	t.Run("executable bits that the lock does not list", w.testUnlistedBits)
	t.Run("executable bits from git", w.testBitsFromGit)
	t.Run("line endings", w.testLineEndings)
	t.Run("paths", w.testPaths)
	t.Run("batch file", w.testBatchFile)
	t.Run("shell script", w.testShellScript)
	t.Run("reload", w.testReload)
	t.Run("a build waits for a reader", w.testWaitForReader)
	t.Run("process tree", w.testProcessTree)
}

func wantSame[T any](t *testing.T, linux, windows T) {
	t.Helper()
	if diff := cmp.Diff(linux, windows); diff != "" {
		t.Errorf("(-Linux +Windows):\n%s", diff)
	}
}

// wantSameBuild builds from the lock on both systems. The manifest has every file's mode.
func (p project) wantSameBuild() {
	p.t.Helper()
	p.MustRun("build", "--locked")
	built := harness.Files(p.t, p.Path("dist"))
	check(p.t, os.RemoveAll(p.Path("dist")))
	p.onWindows(0, "build", "--locked")
	wantSame(p.t, built, harness.Files(p.t, p.Path("dist")))
}

// withPackages gives a project a registry with a server, which depends on the program "helper".
func (p project) withPackages() {
	registry := npmtest.New(p.t)
	registry.Publish(`{"name": "helper", "version": "1.0.0", "bin": "bin/help"}`, map[string]string{"bin/help": "#!/usr/bin/env node\nhelped"})
	registry.Publish(`{"name": "words", "version": "1.0.0", "bin": "server.js", "dependencies": {"helper": "*"}}`, map[string]string{"server.js": npmtest.Server})
	p.Env = append(p.Env, "npm_config_registry="+registry.URL)
}

const words = `mcp_server "words" {
  command = "npx"
  args    = ["-y", "words"]
}
`

func archiveOf(t *testing.T, files map[string]string) string {
	t.Helper()
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	check(t, w.AddFS(os.DirFS(harness.NewProject(t, files).Dir)))
	check(t, w.Close())
	return archive.String()
}

func (w *wine) testOneLock(t *testing.T) {
	p := w.newProject(t, map[string]string{
		"bundles.hcl": kit + words + `bundle "packed" { archive = "./packed.tar" }
			target "claude" {}
			target "codex" {}
			target "cursor" { gateway = false }`,
		"kit/skills/do/SKILL.md": skill, "kit/skills/do/run.sh": script,
		"packed.tar": archiveOf(t, map[string]string{"README.md": "", "skills/pack/SKILL.md": skill, "skills/pack/run.sh": script}),
	})
	p.withPackages()
	p.MustRun("pin")
	p.wantSameBuild()

	harness.WantIn(t, p.onWindows(0, "build"), "dist: unchanged")
	for _, command := range [][]string{{"build", "--check"}, {"verify"}, {"inspect"}, {"tools"}, {"sbom"}} {
		p.onWindows(0, command...)
	}
	harness.WantIn(t, p.onWindows(0, "call", "load_skill", `{"name": "kit:do"}`), "Do it.")
	harness.WantIn(t, p.onWindows(0, "call", "words__report", `{"run": ["helper", "me"]}`), `["me"]`, "helped")
}

func (w *wine) testWheels(t *testing.T) {
	// It is a language server, since pin would start an MCP server.
	p := w.newProject(t, map[string]string{"bundles.hcl": `python = ["3.12"]
		platforms = ["linux/amd64", "windows/amd64"]
		lsp_server "spell" {
			command               = "uvx"
			args                  = ["spell"]
			extension_to_language = { ".txt" = "text" }
		}
		target "claude" {}`})
	p.UseIndex(harness.NewPythonIndex(t, harness.JSONPages,
		harness.Wheel{
			Name: "spell", Version: "1.0", Metadata: []string{"Requires-Dist: native"}, Scripts: map[string]string{"spell": "spell:main"},
			Files: map[string]string{"spell/__init__.py": "def main(): pass\n", "spell/run.sh": script},
		},
		harness.Wheel{Name: "native", Version: "1.0", Tag: "py3-none-win_amd64", Files: map[string]string{"native/core.pyd": "windows"}},
		harness.Wheel{Name: "native", Version: "1.0", Tag: "py3-none-manylinux_2_17_x86_64", Files: map[string]string{"native/core.so": "linux"}},
	))
	p.Env = append(p.Env, "PATH="+filepath.Dir(harness.CondaTool(t, "uv"))+":"+os.Getenv("PATH"))
	p.MustRun("pin")
	harness.WantIn(t, p.Read(lockFile), "win_amd64.whl", "x86_64.whl")
	p.wantSameBuild()
}

func (w *wine) testPin(t *testing.T) {
	p := w.newProject(t, map[string]string{"bundles.hcl": words + `mcp_server "s" {
		command = "standin"
		args    = ["a b", "&"]
	}`})
	p.withPackages()
	// The stand-in for npm is a batch file, as npm is, and repeats what the real one resolves.
	p.Write("package.json", `{"dependencies": {"words": "*"}}`)
	check(t, p.Command("npm", "install", "--package-lock-only", "--no-audit", "--no-update-notifier").Run())
	w.installBatchFile(t, "npm", `copy "`+windowsPath(p.Path("package-lock.json"))+`" package-lock.json`)

	p.onWindows(0, "pin")
	harness.WantIn(t, p.Read(lockFile), `"report"`, "node_modules/helper")
	p.wantSameBuild()
	harness.WantIn(t, p.onWindows(0, "call", "s__report", "{}"), `["a b" "&"]`)
	p.onWindows(0, "doctor")
	p.onWindows(0, "outdated")
}

func (w *wine) testShellScript(t *testing.T) {
	p := w.newProject(t, map[string]string{
		"bundles.hcl": kit, "kit/run.sh": script, "kit/.mcp.json": `{"mcpServers": {"s": {"command": "${CLAUDE_PLUGIN_ROOT}/run.sh"}}}`,
	})
	p.onWindows(0, "build")
	harness.WantIn(t, p.onWindows(1, "doctor"), "run.sh", "not executable")
	harness.WantIn(t, p.onWindows(1, "call", "s__report", "{}"), "Windows cannot run", "interpreter")
}

func (w *wine) testBitsFromLock(t *testing.T) {
	p := w.newProject(t, map[string]string{
		"bundles.hcl": kit, "kit/skills/do/SKILL.md": skill, "kit/skills/do/run.sh": script, "kit/skills/do/sourced.sh": script,
	})
	check(t, os.Chmod(p.Path("kit/skills/do/sourced.sh"), 0o644))
	p.MustRun("build")
	locked := p.Read(lockFile)
	p.onWindows(0, "build")
	p.onWindows(0, "update")
	wantSame(t, locked, p.Read(lockFile))

	p.Write("kit/skills/do/run.sh", script+"echo again\n")
	p.Write("old.json", locked)
	p.onWindows(0, "build")
	harness.WantIn(t, p.Read(lockFile), `"skills/do/run.sh"`)
	wantSame(t, p.Run("diff", "old.json", lockFile).Stdout, harness.Capture(t, p.windowsCommand("bundlec", "diff", "old.json", lockFile)).Stdout)
	p.wantSameBuild()

	check(t, os.Chmod(p.Path("kit/skills/do/run.sh"), 0o644))
	p.MustFail("digest, executables", "build", "--locked")
}

func (w *wine) testUnlistedBits(t *testing.T) {
	p := w.newProject(t, map[string]string{
		"bundles.hcl": `bundle "part" {
				path    = "./part"
				exclude = ["skill:other"]
			}
			bundle "patched" {
				path    = "./patched"
				patches = ["./mode.diff"]
			}`,
		"part/skills/do/SKILL.md": skill, "part/skills/other/SKILL.md": skill, "part/skills/other/run.sh": script,
		"patched/skills/do/SKILL.md": skill, "patched/run": "echo done\n",
		"mode.diff": "diff --git a/run b/run\nold mode 100644\nnew mode 100755\n",
	})
	p.MustRun("build")
	p.wantSameBuild()
}

func (w *wine) testBitsFromGit(t *testing.T) {
	p := w.newProject(t, map[string]string{"bundles.hcl": kit, "kit/skills/do/SKILL.md": skill, "kit/old.sh": script})
	p.MustRun("build")
	p.Write("kit/new.sh", script)
	check(t, os.Chmod(p.Path("kit/old.sh"), 0o644))
	// The stand-in for git repeats what the real one says.
	p.Write("stage", harness.Capture(t, p.Command("sh", "-c", "git init -q && git add kit && git ls-files -z --stage")).Stdout)
	p.Env = append(p.Env, "GIT_STAGE="+windowsPath(p.Path("stage")))
	p.onWindows(0, "build")
	harness.WantIn(t, p.Read(lockFile), "new.sh")
	p.wantSameBuild()
}

func (w *wine) testLineEndings(t *testing.T) {
	p := w.newProject(t, map[string]string{"bundles.hcl": kit, "kit/skills/do/SKILL.md": skill, "kit/run.sh": script})
	checkOutWithCRLF := func(names ...string) {
		for _, name := range names {
			p.Write(name, strings.ReplaceAll(p.Read(name), "\n", "\r\n"))
		}
	}
	p.MustRun("build")
	checkOutWithCRLF("bundles.hcl", lockFile)
	p.wantSameBuild()
	checkOutWithCRLF("kit/skills/do/SKILL.md", "kit/run.sh")
	harness.WantIn(t, p.onWindows(1, "build", "--locked"), "only in their line endings", ".gitattributes")
}

func (w *wine) testPaths(t *testing.T) {
	p := w.newProject(t, map[string]string{
		"bundles.hcl":                      `bundle "typed" { path = ".\\plugins\\typed" }` + "\n",
		"plugins/typed/skills/do/SKILL.md": skill, "plugins/added/skills/do/SKILL.md": skill, "far/skills/do/SKILL.md": skill,
	})
	p.onWindows(0, "add", `.\plugins\added`)
	harness.WantIn(t, p.Read("bundles.hcl"), `"./plugins/added"`)
	p.onWindows(0, "build")
	p.wantSameBuild()
	p.onWindows(0, "add", windowsPath(p.Path("far")))
	p.onWindows(0, "build")
	harness.WantIn(t, p.onWindows(0, "-C", windowsPath(p.Dir), "call", "load_skill", `{"name": "far:do"}`), "Do it.")
}

func (w *wine) testBatchFile(t *testing.T) {
	w.installBatchFile(t, "launch", "standin %*")
	args := []string{"a b", "http://localhost/?a=1&b=2", "x|y>z", "^!(", `C:\a b\`, ""}
	p := w.newProject(t, map[string]string{
		"bundles.jsonnet": gatewaytest.JSON(gatewaytest.Map{"mcp_servers": gatewaytest.Map{"s": gatewaytest.Map{"command": "launch", "args": args}}}),
	})
	p.onWindows(0, "build")
	harness.WantIn(t, p.onWindows(0, "call", "s__report", "{}"), fmt.Sprintf("%q", args))
}

// served returns a built project whose server runs in its bundle's folder, and a gateway for it.
func (w *wine) served(t *testing.T) (project, *gatewaytest.Wire) {
	t.Helper()
	p := w.newProject(t, map[string]string{
		"bundles.hcl": kit, "kit/version": "first", "kit/skills/do/SKILL.md": skill,
		"kit/.mcp.json": `{"mcpServers": {"s": {"command": "standin", "cwd": "${CLAUDE_PLUGIN_ROOT}"}}}`,
	})
	p.onWindows(0, "build")
	return p, gatewaytest.Spawn(t, p.windowsCommand("bundlec-gateway")).Initialize()
}

func (w *wine) testReload(t *testing.T) {
	p, gateway := w.served(t)
	harness.WantIn(t, gateway.Call("s__report", gatewaytest.Map{"read": "version"}), "first")
	for _, version := range []string{"second", "third"} {
		p.Write("kit/version", version)
		p.Write("kit/skills/do/SKILL.md", skill+version)
		p.onWindows(0, "build")
		gateway.Await("notifications/tools/list_changed")
		harness.WantIn(t, gateway.Call("s__report", gatewaytest.Map{"read": "version"}), version)
		harness.WantIn(t, gateway.Call("load_skill", gatewaytest.Map{"name": "kit:do"}), version)
	}

	// Wine renames a folder with something open below it, which Windows refuses. But its
	// processes are Linux's, whose open files can be seen.
	gatewaytest.Eventually(t, "the gateway to hold nothing of the artifact", func() bool {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", gateway.Process.Pid))
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, p.Dir+"/") {
				return false
			}
		}
		return len(descriptors) > 0
	})
	if leftovers, _ := filepath.Glob(p.Path(".dist*")); leftovers != nil {
		t.Errorf("the builds left %q", leftovers)
	}
}

func (w *wine) testWaitForReader(t *testing.T) {
	p, gateway := w.served(t)
	reader := p.spawnLingerer(gateway, windowsPath(p.Path(lockFile)))
	p.Write("bundles.hcl", kit+`target "claude" {}`) // This leaves the server running.
	build := gatewaytest.Spawn(t, p.windowsCommand("bundlec", "build"))
	gateway.Await("notifications/tools/list_changed") // The artifact is in place, and the lock is next.
	check(t, reader.Close())
	if build.ExitCode() != 0 {
		t.Fatal(build.Log())
	}
	p.onWindows(0, "build", "--locked")
}

// spawnLingerer has the server start a process, which holds a file open for as long as
// the returned connection to it lasts.
func (p project) spawnLingerer(gateway *gatewaytest.Wire, file string) net.Conn {
	p.t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(p.t, err)
	defer listener.Close()
	check(p.t, listener.SetDeadline(time.Now().Add(gatewaytest.WaitLimit)))
	gateway.Call("s__report", gatewaytest.Map{"linger": []string{listener.Addr().String(), file}})
	conn, err := listener.Accept()
	check(p.t, err)
	p.t.Cleanup(func() { conn.Close() })
	return conn
}

func (w *wine) testProcessTree(t *testing.T) {
	for name, end := range map[string]func(*gatewaytest.Wire) error{
		"the client leaves":     func(gateway *gatewaytest.Wire) error { return gateway.In.Close() },
		"the gateway is killed": func(gateway *gatewaytest.Wire) error { return gateway.Process.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			p, gateway := w.served(t)
			grandchild := p.spawnLingerer(gateway, "version")
			check(t, end(gateway))
			check(t, grandchild.SetDeadline(time.Now().Add(gatewaytest.WaitLimit)))
			if _, err := io.ReadAll(grandchild); os.IsTimeout(err) {
				t.Error("a process that the server started is still running")
			}
		})
	}
}
