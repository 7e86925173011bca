package ship

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir/lockfile"
)

const (
	bunConfig = "name = \"acme\"\nbundle \"p\" { path = \"./p\" }\npolicy { require_pinned = true }\n"
	bunServer = `{"chat": {"command": "bun", "args": ["run", "--cwd", "${CLAUDE_PLUGIN_ROOT}", "--shell=bun", "--silent", "start", "--stdio"],
		"extensionToLanguage": {".txt": "text"}}}`
	bunStart = `"start": "bun install --no-summary 1>&2 && bun server.ts"`
)

// newBunFixture returns a project with a plugin that Bun starts, and an npm that always fails.
func newBunFixture(t *testing.T) fixture {
	t.Helper()
	f := newFixture(t, map[string]string{"bundles.hcl": bunConfig, "p/.lsp.json": bunServer, "p/server.ts": ""})
	f.Write("bin/npm", "#!/bin/sh\nexit 1\n")
	f.Write("p/package.json", `{"scripts": {`+bunStart+`}, "dependencies": {"a": "^1"}}`)
	f.writeBunLock(f.bunEntry("a", "a@1.0.0", ""))
	return f
}

// bunEntry releases a package, and returns its line in a bun.lock.
func (f fixture) bunEntry(key, release, details string) string {
	at := strings.LastIndex(release, "@")
	integrity := f.registry.Publish(fmt.Sprintf(`{"name": %q, "version": %q, "license": "MIT"}`, release[:at], release[at+1:]), nil)
	return fmt.Sprintf(`%q: [%q, "https://me:hunter2@mirror.example/x.tgz", {%s}, %q],`, key, release, details, integrity)
}

func (f fixture) writeBunLock(entries ...string) {
	f.Write("p/bun.lock", `{"lockfileVersion": 1, /* a comment */ "workspaces": {"": {"dependencies": {"a": "^1",},},},
		"packages": {`+strings.Join(entries, "\n")+"},} // the end")
}

func TestBunLockGivesTheTreeOfAProductionInstall(t *testing.T) {
	f := newBunFixture(t)
	f.Write("p/package.json", `{"dependencies": {"a": "^1", "@s/b": "1", "old": "npm:c@1"}, "devDependencies": {"dev": "1"},
		"optionalDependencies": {"maybe": "1", "absent": "1"}, "peerDependencies": {"peer": "1"}}`)
	native := f.registry.Publish(`{"name": "native", "version": "1.0.0", "scripts": {"postinstall": "x"}}`, nil)
	f.writeBunLock(
		f.bunEntry("a", "a@1.0.0", `"dependencies": {"c": "2", "inside": "1"}, "optionalDependencies": {"native": "1", "aix": "1", "shared": "1"},
			"peerDependencies": {"host": "1", "plugin": "1", "unused": "1"}, "optionalPeers": ["plugin", "unused"]`),
		f.bunEntry("a/inside", "inside@1.0.0", `"bundled": true, "dependencies": {"deep": "1"}`), f.bunEntry("a/inside/deep", "deep@1.0.0", ""),
		f.bunEntry("@s/b", "@s/b@1.0.0", `"dependencies": {"@s/d": "1"}`),
		f.bunEntry("@s/b/@s/d", "@s/d@1.0.0", `"dependencies": {"c": "3", "a": "1"}`),
		f.bunEntry("@s/b/c", "c@3.0.0", ""), f.bunEntry("c", "c@2.0.0", ""), f.bunEntry("old", "c@1.0.0", ""),
		f.bunEntry("peer", "peer@1.0.0", `"dependencies": {"shared": "1"}`),
		f.bunEntry("shared", "shared@1.0.0", `"dependencies": {"leaf": "1"}`), f.bunEntry("leaf", "leaf@1.0.0", ""),
		f.bunEntry("host", "host@1.0.0", ""), f.bunEntry("plugin", "plugin@1.0.0", ""), f.bunEntry("maybe", "maybe@1.0.0", ""),
		f.bunEntry("aix", "aix@1.0.0", `"os": "aix"`),
		fmt.Sprintf(`"native": ["native@1.0.0", "", {"os": ["linux", "darwin"], "cpu": "x64"}, %q],`, native),
		`"dev": ["dev@github:o/dev#abc", {"dependencies": {"c": "2"}}, "o-dev-abc"],`,
	)
	wantText(t, f.MustRun("pin").Stderr, "native@1.0.0", "install script")
	harness.WantNotIn(t, f.Read("bundles.lock.json"), "mirror.example", "hunter2", f.registry.URL)

	var lock lockfile.Lock
	if err := json.Unmarshal([]byte(f.Read("bundles.lock.json")), &lock); err != nil {
		t.Fatal(err)
	}
	var got []string
	tree := lock.Bundles["p"].Packages.Tree
	for _, at := range slices.Sorted(maps.Keys(tree)) {
		p := tree[at]
		words := slices.Concat([]string{strings.TrimPrefix(at, "node_modules/"), p.Name, p.Version, p.License}, p.OS, p.CPU)
		if p.Optional {
			words = append(words, "optional")
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	want := []string{
		"@s/b 1.0.0 MIT", "@s/b/node_modules/@s/d 1.0.0 MIT", "@s/b/node_modules/c 3.0.0 MIT", "a 1.0.0 MIT", "aix 1.0.0 aix optional",
		"c 2.0.0 MIT", "host 1.0.0 MIT", "leaf 1.0.0 MIT", "maybe 1.0.0 MIT optional", "native 1.0.0 linux darwin x64 optional",
		"old c 1.0.0 MIT", "peer 1.0.0 MIT", "plugin 1.0.0 MIT optional", "shared 1.0.0 MIT",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	f.MustRun("build", "--locked", "--offline")
	wantText(t, f.vendored(t, "old/package.json"), `"name": "c"`)
}

func TestVendoredBunServerStartsWithoutInstalling(t *testing.T) {
	f := newBunFixture(t)
	f.MustFail("unpinned-dependencies", "build")
	f.MustRun("pin")
	f.MustRun("build", "--strict")
	f.Write("bin/bun", "#!/bin/sh\ncd \"$3\" && shift 3 && echo \"$@\" node_modules/*\n")
	wantText(t, f.run(t, "dist", "p:chat").Stdout, "--shell=bun --silent --no-install server.ts --stdio node_modules/a\n")

	f.Write("p/package.json", strings.Replace(f.Read("p/package.json"), "^1", "1.0.0", 1))
	f.MustFail("unpinned-dependencies", "build")
	f.MustRun("pin")
	f.MustRun("build", "--strict")
}

func TestDependenciesThatCannotBePinnedSayWhy(t *testing.T) {
	edit := func(file, old, next string) func(fixture) {
		return func(f fixture) { f.Write(file, strings.Replace(f.Read(file), old, next, 1)) }
	}
	entry := func(text string) func(fixture) { return func(f fixture) { f.writeBunLock(`"a": ` + text) } }
	const elsewhere = `the package "a" comes from git, a folder or a URL`
	for name, c := range map[string]struct {
		change func(fixture)
		want   string
	}{
		"git":             {entry(`["a@git+ssh://git@code.example/a.git#abc", {}, "abc"]`), elsewhere},
		"URL":             {entry(`["a@https://me:hunter2@code.example/a.tgz", {}, "sha512-AA=="]`), elsewhere},
		"folder":          {entry(`["a@file:a", {}]`), elsewhere},
		"no hash":         {entry(`["a@1.0.0", "", {}, ""]`), "no integrity hash for a@1.0.0"},
		"odd entry":       {entry(`{"version": "1.0.0"}`), `the entry "a" of bun.lock is not what Bun writes`},
		"conflict":        {entry("\n<<<<<<< HEAD\n"), "cannot read line 3 of bun.lock"},
		"workspaces":      {edit("p/bun.lock", `"workspaces": {`, `"workspaces": {"w": {},`), "has workspaces"},
		"newer format":    {edit("p/bun.lock", `"lockfileVersion": 1`, `"lockfileVersion": 9`), "lockfileVersion 9"},
		"added":           {edit("p/package.json", `"a":`, `"b": "1", "a":`), `out of date, and lacks "b"`},
		"other range":     {edit("p/package.json", "^1", "^2"), `out of date, and lacks "a@^2"`},
		"other alias":     {edit("p/package.json", "^1", "npm:b@1"), `out of date, and lacks "a@npm:b@1"`},
		"patched":         {edit("p/bun.lock", `"workspaces"`, `"patchedDependencies": {"a@1.0.0": "a.patch"}, "workspaces"`), `patches "a@1.0.0"`},
		"file in the way": {func(f fixture) { f.Write("p/node_modules", "") }, `its file "node_modules" is where the folder`},
		"binary": {func(f fixture) {
			f.Write("bundles.hcl", strings.Replace(bunConfig, "./p", "./q", 1))
			f.Write("q/.lsp.json", bunServer)
			f.Write("q/package.json", f.Read("p/package.json"))
			f.Write("q/bun.lockb", "\x00")
		}, "--save-text-lockfile"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newBunFixture(t)
			c.change(f)
			wantText(t, f.MustRun("pin").Stderr, "unpinned-dependencies", c.want, "!hunter2")
			f.MustFail("unpinned-dependencies", "build")
		})
	}
}

func TestInstallThatRemainsAtLaunchIsFloating(t *testing.T) {
	for name, scripts := range map[string]string{
		"more steps":  `"start": "bun install && bun build.ts && bun server.ts"`,
		"prestart":    `"prestart": "bun install", "start": "bun server.ts"`,
		"postinstall": bunStart + `, "postinstall": "bun build.ts"`,
		"a package":   `"start": "bun install extra && bun server.ts"`,
		"no cache":    `"start": "bun install --force && bun server.ts"`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newBunFixture(t)
			f.Write("p/package.json", strings.Replace(f.Read("p/package.json"), bunStart, scripts, 1))
			f.MustRun("pin")
			f.MustFail("floating-launcher", "build")
		})
	}
}

func TestHostStartsAVendoredBunServerWithoutInstalling(t *testing.T) {
	f := newBunFixture(t)
	f.Write("bundles.hcl", bunConfig+`target "claude" { gateway = false }`)
	f.MustRun("pin")
	f.MustRun("build")
	const plugin = "dist/targets/claude/plugins/p"
	wantText(t, f.Read(plugin+"/.lsp.json"), "--no-install", "server.ts", `!"start"`)
	wantText(t, f.Read(plugin+"/node_modules/a/package.json"), "1.0.0")
}
