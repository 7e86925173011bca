//go:build e2e

package hosts

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/e2e/hosts/realhost"
	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/golden/ship/npmtest"
)

// The host has no network, so the plugin's own `bun install` would fail there.
func TestClaudeRunsABunServerFromVendoredPackagesAcrossUpdates(t *testing.T) {
	builds, _ := filepath.Glob(filepath.Join(harness.NPM(t, "../ship/testdata/bun"), "@oven", "bun-*", "bin")) // The pattern is valid.
	if len(builds) == 0 {
		t.Fatal("npm installed no build of Bun")
	}
	for name, config := range map[string]string{
		"confined":        "target \"claude\" {}\nsandbox { network = [] }\npolicy { require_pinned = true }",
		"without gateway": `target "claude" { gateway = false }`,
	} {
		t.Run(name, func(t *testing.T) {
			m, registry := realhost.New(t), npmtest.New(t)
			p := harness.NewProject(t, map[string]string{
				"bundles.hcl":    "name = \"team\"\nbundle \"chat\" { path = \"chat\" }\n" + config,
				"chat/.mcp.json": `{"chat": {"command": "bun", "args": ["run", "--cwd", "${CLAUDE_PLUGIN_ROOT}", "--shell=bun", "--silent", "start"]}}`,
				"chat/server.ts": strings.Replace(npmtest.Server, "ANSWER", `require("leaf")`, 1),
			})
			m.Env = append(m.Env, "PATH="+builds[0]+":"+m.Path)
			p.Env = append(p.Env, "PATH="+builds[0]+":"+m.Path, "npm_config_registry="+registry.URL)

			for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
				registry.Publish(`{"name": "leaf", "version": "`+version+`"}`, map[string]string{"index.js": `module.exports = "leaf says ` + version + `"`})
				p.Write("chat/package.json", `{"scripts": {"start": "bun install --no-summary && bun server.ts"}, "dependencies": {"leaf": "`+version+`"}}`)
				if result := harness.Capture(t, p.Command(filepath.Join(builds[0], "bun"), "install", "--cwd", "chat", "--lockfile-only")); result.ExitCode != 0 {
					t.Fatal(result.Stderr)
				}
				p.MustRun("pin")
				m.Install(p)
				call := realhost.Call{Tool: "mcp__plugin_chat_chat__report", Input: map[string]any{}}
				requests := m.Turn(realhost.Script{Prompt: "go", Calls: []realhost.Call{call}}, realhost.ClaudeTurn)
				harness.WantIn(t, strings.Join(requests, ""), "leaf says "+version)
			}
		})
	}
}
