//go:build e2e

package ship

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/golden/ship/npmtest"
)

// The plugin starts as the official ones that use Bun do, and Bun itself writes its lockfile.
func TestBunServerRunsFromVendoredPackagesWithNoNetwork(t *testing.T) {
	builds, _ := filepath.Glob(filepath.Join(harness.NPM(t, "testdata/bun"), "@oven", "bun-*", "bin")) // The pattern is valid.
	if len(builds) == 0 {
		t.Fatal("npm installed no build of Bun")
	}
	bin := builds[0]

	r := npmtest.New(t)
	publish := func(name, version, fields, needs string) {
		r.Publish(`{"name": "`+name+`", "version": "`+version+`", `+fields+`}`,
			map[string]string{"index.js": `module.exports = "` + name + "@" + version + `"` + needs})
	}
	publish("leaf", "1.0.0", `"license": "MIT"`, "")
	publish("leaf", "2.0.0", `"license": "MIT"`, "")
	publish("host", "1.0.0", `"license": "MIT"`, "")
	publish("types", "1.0.0", `"license": "MIT"`, "")
	publish("for-aix", "1.0.0", `"os": ["aix"]`, "")
	publish("@s/sdk", "1.0.0", `"dependencies": {"leaf": "1"}, "peerDependencies": {"host": "1"}, "optionalDependencies": {"for-aix": "1"}`,
		` + " with " + require("leaf") + " and " + require("host")`)
	p := harness.NewProject(t, map[string]string{
		"bundles.hcl":    "name = \"acme\"\nbundle \"chat\" { path = \"./chat\" }\npolicy { require_pinned = true }\n",
		".npmrc":         "registry=" + r.URL + "\n",
		"chat/.npmrc":    "registry=" + r.URL + "\n",
		"chat/.mcp.json": `{"chat": {"command": "bun", "args": ["run", "--cwd", "${CLAUDE_PLUGIN_ROOT}", "--shell=bun", "--silent", "start"]}}`,
		"chat/package.json": `{"name": "chat", "scripts": {"start": "bun install --no-summary 1>&2 && bun server.ts"},
			"dependencies": {"@s/sdk": "^1", "leaf": "^2", "old": "npm:leaf@1"}, "devDependencies": {"types": "1"}}`,
		"chat/server.ts": strings.Replace(npmtest.Server, "ANSWER", `[require("@s/sdk"), require("leaf"), require("old"), process.env.npm_package_name]`, 1),
	})
	p.Env = append(p.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	output(t, p.Command(filepath.Join(bin, "bun"), "install", "--cwd", "chat", "--lockfile-only"))

	p.MustFail("unpinned-dependencies", "build")
	p.MustRun("pin")
	p.MustRun("build", "--strict")
	harness.WantNotIn(t, p.Read("bundles.lock.json"), r.URL, "node_modules/types")

	answer := output(t, p.Command("unshare", "--map-root-user", "--net", "--mount", "sh", "-c", sealed, "sh", p.Path("dist"), bin,
		harness.Bundlec(t), "call", "--artifact", p.Path("dist"), "chat__report"))
	harness.WantIn(t, answer, "@s/sdk@1.0.0 with leaf@1.0.0 and host@1.0.0,leaf@2.0.0,leaf@1.0.0,chat")
}

func TestNpmLeavesOutAnOptionalPackageThatTheRegistryLacks(t *testing.T) {
	r := npmtest.New(t)
	r.Publish(`{"name": "tool-linux-x64", "version": "1.0.0", "os": ["linux"], "cpu": ["x64"]}`, nil)
	r.Publish(`{"name": "tool", "version": "1.0.0", "bin": "cli.js", "optionalDependencies": {"tool-linux-x64": "1", "tool-darwin-arm64": "1"}}`,
		map[string]string{"cli.js": npmtest.Server})
	p := harness.NewProject(t, map[string]string{
		"bundles.hcl": "mcp_server \"tool\" {\n  command = \"npx\"\n  args = [\"tool\"]\n}\n",
		".npmrc":      "registry=" + r.URL + "\n",
	})
	stderr := p.MustRun("pin").Stderr
	harness.WantIn(t, stderr, "package-platform", "tool-darwin-arm64")
	harness.WantNotIn(t, stderr, "tool-linux-x64", "floating-launcher")
}
