package ship

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// resolveTo makes npm answer with version 1.0.0 of "words", which has these other fields, and more entries.
func (f fixture) resolveTo(fields string, entries ...string) {
	integrity := f.registry.Publish(`{"name": "words", "version": "1.0.0", `+fields+`}`, map[string]string{"cli.js": "echo vendored"})
	entries = append(entries, fmt.Sprintf(`"node_modules/words": {"version": "1.0.0", "integrity": %q, "bin": {"words": "cli.js"}}`, integrity))
	f.Write("resolved.json", `{"packages": {`+strings.Join(entries, ",")+`}}`)
}

func TestPinNamesOptionalPackagesThatTheRegistryLacks(t *testing.T) {
	f := newFixture(t, map[string]string{"bundles.hcl": launcherConfig})
	f.resolveTo(`"optionalDependencies": {"w-linux-x64": "1", "w-darwin-arm64": "1", "w-win32-x64": "1", "w-aix-ppc64": "1"}`,
		f.publishWith("w-linux-x64", map[string]string{}), `"node_modules/w-win32-x64": {"optional": true}`)
	for range 2 {
		wantText(t, f.MustRun("pin").Stderr, "package-platform", "w-darwin-arm64", "w-win32-x64", "!w-linux", "!w-aix")
	}
	f.MustRun("build", "--strict")
	f.Write("bundles.hcl", launcherConfig+`platforms = ["linux/amd64"]`)
	wantText(t, f.MustRun("pin").Stderr, "!package-platform")
}

func TestDoctorNamesPackagesThatAskForAnotherNode(t *testing.T) {
	f := newFixture(t, map[string]string{
		"bundles.hcl":    launcherConfig + `bundle "p" { path = "./p" }`,
		"p/.lsp.json":    `{"own": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/s.js"], "extensionToLanguage": {".md": "text"}}}`,
		"p/package.json": `{"name": "plugin", "engines": {"node": ">= 21"}}`,
		"p/s.js":         "",
	})
	f.resolveTo(`"engines": {"node": "^20.19 || >=22.12"}`)
	f.MustRun("pin")
	f.MustRun("build")
	f.Write("bin/node", "#!/bin/sh\necho v20.1.0\n")
	harness.WantIn(t, f.MustRun("doctor").Stdout,
		"warning  lsp-server words: Node is v20.1.0, but words asks for ^20.19 || >=22.12", "p:own: Node is v20.1.0, but plugin asks for >= 21")
	f.Write("bin/node", "#!/bin/sh\necho v24.0.0\n")
	harness.WantNotIn(t, f.MustRun("doctor").Stdout, "warning")
}

func TestFailureOfABundlesDependenciesStaysWithItsServers(t *testing.T) {
	f := newBunFixture(t)
	f.Write("bundles.hcl", bunConfig+launcherConfig)
	f.Write("p/.mcp.json", `{"own": {"command": "sh", "args": ["-c", "exit 1", "${CLAUDE_PLUGIN_ROOT}"]}}`)
	f.Write("bin/npm", "#!/bin/sh\ncp \"$RESOLVED\" package-lock.json\n")
	f.publish("1.0.0", "")
	f.registry.Publish(`{"name": "a", "version": "1.0.0", "replaced": true}`, nil)

	stderr := f.MustFail("package-mismatch", "pin").Stderr
	wantText(t, stderr, `bundle "p"`, "!pin-failed")
	if n := strings.Count(stderr, "package-mismatch"); n != 1 {
		t.Errorf("the failure is reported %d times:\n%s", n, stderr)
	}
	wantText(t, f.Read("bundles.lock.json"), "node_modules/words", `!"node_modules/a"`)
}

func TestPinOfOneServerWarnsOfTheOthersPackages(t *testing.T) {
	f := newBunFixture(t)
	f.Write("bundles.hcl", bunConfig+launcherConfig+launcherOf("good"))
	f.Write("bin/npm", "#!/bin/sh\ncp \"$RESOLVED\" package-lock.json\n")
	f.resolveTo(`"license": "MIT"`, f.publishWith("good", map[string]string{}))
	f.MustRun("pin", "words", "chat")

	f.Env = append(f.Env, "BUNDLEC_CACHE="+t.TempDir())
	f.registry.Publish(`{"name": "a", "version": "1.0.0"}`, nil)
	f.registry.Publish(`{"name": "words", "version": "1.0.0"}`, nil)
	f.Write("resolved.json", `{"packages": {`+f.publishWith("good", map[string]string{})+`}}`)
	wantText(t, f.MustRun("pin", "good").Stderr, "warning[package-mismatch]", `server "words"`, `bundle "p"`)
	wantText(t, f.Read("bundles.lock.json"), `"node_modules/a"`, `"request": "words@latest"`, `"request": "good@latest"`)
}

func TestPinSaysThatTheWorkspacesOwnCopyIsNotRun(t *testing.T) {
	config := func(spec string) string {
		return `name = "acme"` + strings.Replace(launcherConfig, "words@latest", spec, 1)
	}
	f := newFixture(t, map[string]string{"bundles.hcl": config("words")})
	f.resolveTo(`"license": "MIT"`)
	wantText(t, f.MustRun("pin").Stderr, "!workspace-package")
	f.Write("package.json", `{"devDependencies": {"words": "2"}}`)
	wantText(t, f.MustRun("pin").Stderr, "workspace-package", "node_modules/words/cli.js")

	f.Write("node_modules/words/package.json", `{"name": "words", "version": "2.0.0", "bin": "main.js"}`)
	f.Write("node_modules/words/main.js", `echo own "$@"`)
	for spec, isPreferred := range map[string]bool{"words@^2": true, "words@1": false, "words@latest": false} {
		f.Write("bundles.hcl", config(spec))
		if stderr := f.MustRun("pin").Stderr; strings.Contains(stderr, "workspace-package") != isPreferred {
			t.Errorf("%s: want a warning: %t, got:\n%s", spec, isPreferred, stderr)
		}
	}

	f.Write("bundles.hcl", config("words"))
	stderr := f.MustRun("pin").Stderr
	override := regexp.MustCompile(`set (command = .*) and (args = .*) in lsp_server "words"`).FindStringSubmatch(stderr)
	if override == nil {
		t.Fatalf("there is no override in:\n%s", stderr)
	}
	f.Write("bundles.hcl", fmt.Sprintf("name = \"acme\"\nlsp_server \"words\" {\n%s\n%s\nextension_to_language = { \".txt\" = \"text\" }\n}\n", override[1], override[2]))
	f.MustRun("build", "--strict")
	wantText(t, f.run(t, "dist", "words").Stdout, "own --stdio\n")
}

func TestPackagesThatDifferOnlyByCaseAreRefused(t *testing.T) {
	for name, entries := range map[string]func(fixture) []string{
		"side by side": func(f fixture) []string {
			return []string{f.publishWith("JSONStream", map[string]string{}), f.publishWith("jsonstream", map[string]string{})}
		},
		"bundled and nested": func(f fixture) []string {
			nested := strings.Replace(f.publishWith("b", map[string]string{}), "node_modules/b", "node_modules/a/node_modules/b", 1)
			return []string{f.publishWith("a", map[string]string{"node_modules/B/index.js": ""}), nested}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, map[string]string{"bundles.hcl": launcherConfig})
			f.resolveTo(`"license": "MIT"`, entries(f)...)
			wantText(t, f.MustFail("package-failed", "pin").Stderr, `server "words"`, "ignores case", "!network")
		})
	}
}
