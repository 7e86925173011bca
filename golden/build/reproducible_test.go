//go:build unix

package build

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/otiai10/copy"

	"github.com/bundlec/bundlec/golden/harness"
)

const sameInHCL = `
variable "region" { default = "eu" }
locals { dir = "./plugins" }
bundle "words" {
  path = "${local.dir}/words"
  mcp_server "words" { env = { TOKEN = "${env.TOKEN}", REGION = upper(var.region) } }
}
bundle "release-notes" { path = "${local.dir}/release-notes" }
bundle "house-style" { path = "${local.dir}/house-style" }
bundle "glossary" { path = "${local.dir}/glossary" }
bundle "extra" { path = "${local.dir}/extra" }
mcp_server "search" {
  url     = "https://search.example/mcp"
  headers = { Authorization = "Bearer ${env.TOKEN}" }
}
tools { deny = ["search__delete_*"] }
settings = { theme = "dark", width = 80, ratio = 0.5 }
target "openclaw" {}
target "cursor" {}
target "codex" {}
target "claude" {}
`

const sameInJsonnet = `{
  bundles: { [name]: { path: './plugins/' + name } for name in ['extra', 'glossary', 'house-style', 'release-notes', 'words'] } + {
    words+: { mcp_servers: { words: { env: { REGION: std.asciiUpper('eu'), TOKEN: '${TOKEN}' } } } },
  },
  mcp_servers: { search: { url: 'https://search.example/mcp', headers: { Authorization: 'Bearer ${TOKEN}' } } },
  tools: { deny: ['search__delete_*'] },
  settings: { ratio: 1 / 2, theme: 'dark', width: 80 },
  targets: { [host]: {} for host in ['claude', 'codex', 'cursor', 'openclaw'] },
}`

func examplePlugins(t *testing.T, configName, config string) *harness.Project {
	p := harness.NewProject(t, map[string]string{
		configName:                          config,
		"plugins/extra/skills/é/SKILL.md":   "---\nname: accent\ndescription: A folder that is not ASCII\n---\n",
		"plugins/extra/skills/é/run.sh":     "#!/bin/sh\n",
		"plugins/extra/hooks/hi/HOOK.md":    "---\nmetadata: {openclaw: {events: [\"gateway:startup\"]}}\n---\n",
		"plugins/extra/hooks/hi/handler.ts": "export default (event: {messages: string[]}) => { event.messages.push('hi') }\n",
	})
	if err := copy.Copy(filepath.Join(harness.Root(), "examples", "plugins"), p.Path("plugins")); err != nil {
		t.Fatal(err)
	}
	return p
}

func outputs(t *testing.T, p *harness.Project) map[string]string {
	snapshot := harness.Snapshot(t, p.Dir)
	for name := range snapshot {
		if name != "bundles.lock.json" && !strings.HasPrefix(name, "dist") {
			delete(snapshot, name)
		}
	}
	return snapshot
}

func TestSameInputSameBytes(t *testing.T) {
	t.Parallel()
	plain := examplePlugins(t, "bundles.hcl", sameInHCL)
	plain.MustRun("build")

	// The other checkout is as one made long ago, by another user, elsewhere.
	other := examplePlugins(t, "bundles.jsonnet", sameInJsonnet)
	err := filepath.WalkDir(other.Path("plugins"), func(name string, entry fs.DirEntry, _ error) error {
		info, err := entry.Info()
		if err == nil {
			err = os.Chmod(name, info.Mode()&0o700)
		}
		if err == nil {
			err = os.Chtimes(name, time.Unix(1e9, 0), time.Unix(1e9, 0))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(other.Dir, 0o755|fs.ModeSetgid); err != nil {
		t.Fatal(err)
	}
	other.Env = append(other.Env, "GOMAXPROCS=7", "TZ=Asia/Kathmandu", "LC_ALL=tr_TR.UTF-8", "TOKEN=planted", "USER=other")
	if result := harness.Capture(t, other.Command("sh", "-c", "umask 077 && bundlec build")); result.ExitCode != 0 {
		t.Fatal(result.Stderr)
	}

	if diff := cmp.Diff(outputs(t, plain), outputs(t, other)); diff != "" {
		t.Errorf("the builds differ (-plain +other):\n%s", diff)
	}
}

func TestExamplesAreLocked(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, nil)
	p.MustRun("-C", filepath.Join(harness.Root(), "examples"), "build", "--locked", "--strict", "-o", p.Path("dist"))
	p.MustRun("verify")
}
