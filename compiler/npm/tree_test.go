package npm

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
)

func treeOf(pairs ...string) tree.Tree {
	var files []tree.File
	for i := 0; i < len(pairs); i += 2 {
		files = append(files, tree.NewFile(pairs[i], []byte(pairs[i+1]), false))
	}
	return tree.New(files...)
}

// tarOf returns a tarball with these names and contents, in this order.
func tarOf(pairs ...string) tree.File {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for pair := range slices.Chunk(pairs, 2) {
		_ = w.WriteHeader(&tar.Header{Name: "package/" + pair[0], Size: int64(len(pair[1])), Mode: 0o644})
		_, _ = w.Write([]byte(pair[1]))
	}
	w.Close()
	return tree.NewFile("", data.Bytes(), false)
}

func ownTree(t testing.TB, lock string) (*ir.Packages, error) {
	t.Helper()
	own, err := new(Ecosystem).Dependencies(treeOf("package.json", `{"dependencies": {"a": "1"}}`, "package-lock.json", lock))
	if err != nil {
		t.Fatal(err)
	}
	return own.Resolve(t.Context())
}

const ownLock = `{"lockfileVersion": 3, "packages": {
"": {"name": "plugin"},
"node_modules/a": {"version": "1.0.0", "integrity": "sha1-old sha512-new?x", "resolved": "https://r.example/blobs/7",
	"license": [{"type": "MIT"}, "ISC"], "hasInstallScript": true},
"node_modules/a/node_modules/inside": {"version": "1.0.0", "inBundle": true},
"node_modules/alias": {"name": "@s/real", "version": "2.0.0", "integrity": "sha512-r", "os": "linux", "devOptional": true},
"node_modules/published": {"version": "1.0.0", "integrity": "sha512-p", "inBundle": true},
"node_modules/tester": {"version": "1.0.0", "resolved": "git+ssh://h.example/t.git", "dev": true}
}}`

func TestOwnTree(t *testing.T) {
	got, err := ownTree(t, ownLock)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]ir.Package{
		"node_modules/a":         {Version: "1.0.0", Integrity: "sha512-new", License: "MIT OR ISC", InstallScript: true},
		"node_modules/alias":     {Name: "@s/real", Version: "2.0.0", Integrity: "sha512-r", OS: []string{"linux"}, Optional: true},
		"node_modules/published": {Version: "1.0.0", Integrity: "sha512-p"},
	}
	if diff := cmp.Diff(want, got.Tree); diff != "" {
		t.Error(diff)
	}
	saved, err := ownTree(t, "\ufeff"+strings.ReplaceAll(ownLock, "\n", "\r\n"))
	if diff := cmp.Diff(got, saved); err != nil || diff != "" {
		t.Errorf("with a BOM and CRLF: %v\n%s", err, diff)
	}
}

func TestOwnTreeRefusals(t *testing.T) {
	for entries, want := range map[string]string{
		`"node_modules/a": {"version": "1.0.0", "resolved": "git+ssh://h.example/a.git#abc"}`: "not from a registry",
		`"": {"dependencies": {"a": "https://h.example/a/-/a-1.0.0.tgz"}},
		"node_modules/a": {"version": "1.0.0", "resolved": "https://h.example/a/-/a-1.0.0.tgz", "integrity": "sha512-a"}`: "not from a registry",
		`"node_modules/a": {"resolved": "packages/a", "link": true}`:         "not from a registry",
		`"node_modules/../a": {"version": "1.0.0", "integrity": "sha512-a"}`: "not from a registry",
		`"node_modules/a": {"version": "1.0.0"}`:                             "no integrity hash for a@1.0.0",
		`"node_modules/b": {"version": "1.0.0", "integrity": "sha512-b"}`:    `out of date, and lacks "a"`,
		`<<<<<<< HEAD`: "package-lock.json is not what npm writes",
	} {
		_, err := ownTree(t, `{"packages": {`+entries+`}}`)
		if !errors.As(err, new(launcher.UnpinnableError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entries, err, want)
		}
	}
}

func TestUnreadablePackageJSONIsNotTakenForEmpty(t *testing.T) {
	files := treeOf("package.json", `{"dependencies": {"a": "1",}}`)
	if _, err := new(Ecosystem).Dependencies(files); !errors.Is(err, ErrNoLockfile) {
		t.Errorf("alone: got %v", err)
	}
	if _, err := new(Ecosystem).Dependencies(files.With(treeOf("package-lock.json", ownLock)...)); err == nil || !strings.Contains(err.Error(), "package.json is not") {
		t.Errorf("with a lockfile: got %v", err)
	}
}

func TestEntryFollowsNpx(t *testing.T) {
	var lock packageLock
	err := json.Unmarshal([]byte(`{"packages": {
		"node_modules/one": {"bin": {"x": "./cli.js", "y": "cli.js"}},
		"node_modules/@s/two": {"bin": {"other": "a.js", "two": "b.js"}},
		"node_modules/many": {"bin": {"p": "p.js", "q": "q.js"}},
		"node_modules/out": {"bin": {"out": "../../x.js"}},
		"node_modules/none": {}}}`), &lock)
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"npx one@1":       "node_modules/one/cli.js",
		"npx @s/two":      "node_modules/@s/two/b.js",
		"npx -p many q":   "node_modules/many/q.js",
		"npx -p none two": "node_modules/@s/two/b.js",
		"npx out":         "node_modules/out/x.js",
		"npx many":        "many has the programs p, q, and none is the one to run",
		"npx none":        "none has no program",
	} {
		c, _ := recognize(server(t, line))
		got, err := lock.entryPoint(c)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestSelect(t *testing.T) {
	all := []placedPackage{
		{"any", ir.Package{OS: []string{"any"}, Optional: true}},
		{"mac", ir.Package{OS: []string{"darwin"}, Optional: true}},
		{"mac/node_modules/nested", ir.Package{Optional: true}},
		{"musl", ir.Package{CPU: []string{"arm64"}, Libc: []string{"musl"}, Optional: true}},
		{"required", ir.Package{OS: []string{"aix"}}},
		{"unix", ir.Package{OS: []string{"!win32"}, Optional: true}},
		{"win64", ir.Package{OS: []string{"win32"}, CPU: []string{"x64"}, Optional: true}},
	}
	for platforms, want := range map[string]string{
		"linux/arm64":               "any musl required unix",
		"darwin/arm64":              "any mac mac/node_modules/nested required unix",
		"windows/amd64":             "any required win64",
		"windows/arm64 linux/amd64": "any required unix",
	} {
		var got []string
		for _, p := range selectFor(strings.Fields(platforms), all) {
			got = append(got, p.Path)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", platforms, got, want)
		}
	}
}

func TestReplacement(t *testing.T) {
	c, _ := recognize(server(t, "npx a ${env.X}"))
	for _, test := range []struct{ file, content, want string }{
		{"cli", "#!/usr/bin/env node\r\n", "node ${packages}/node_modules/a/cli ${env.X}"},
		{"cli", "#!/usr/bin/env -S node --no-warnings\n", "node --no-warnings ${packages}/node_modules/a/cli ${env.X}"},
		{"cli.mjs", "export {}", "node ${packages}/node_modules/a/cli.mjs ${env.X}"},
		{"cli.js", "#!/usr/bin/env bun\n", "its program node_modules/a/cli.js is not a script for node"},
		{"cli", "\x7fELF", "its program node_modules/a/cli is not a script for node"},
	} {
		packages := &ir.Packages{Entry: "node_modules/a/" + test.file, Tree: map[string]ir.Package{"node_modules/a": {Integrity: "sha512-a"}}}
		c.npm.fetch = func(context.Context, ir.Package) (tree.File, error) { return tarOf(test.file, test.content), nil }
		args, err := c.Replacement(t.Context(), packages)
		got := joined(args)
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%q: got %q, want %q", test.content, got, test.want)
		}
	}
}

func TestPackLeavesWhatNpmWould(t *testing.T) {
	packages := &ir.Packages{Tree: map[string]ir.Package{
		"node_modules/a": {Integrity: "sha512-a"}, "node_modules/a/node_modules/b": {Integrity: "sha512-b"},
	}}
	tarballs := map[string]tree.File{
		"a": tarOf("it's.js", "#!/usr/bin/env node\r\nx\r\n", "package.json", `{"name": "a", "bin": "it's.js"}`, "node_modules/b/stale.js", ""),
		"b": tarOf("index.js", "replaced", "index.js", "", "package.json", `{"bin": {"b": "cli"}}`, "cli", "#!/bin/sh\n"),
	}
	var mu sync.Mutex
	var artifact tree.Tree
	fetch := func(_ context.Context, p ir.Package) (tree.File, error) { return tarballs[p.Name], nil }
	layout, loose, err := (&Ecosystem{fetch: fetch}).Pack(t.Context(), packages, func(archive tree.File) {
		mu.Lock()
		defer mu.Unlock()
		artifact = artifact.With(archive)
	})
	if err != nil {
		t.Fatal(err)
	}
	vendored, err := packed.Unpacked(artifact.With(layout.Encode("s")).With(loose.Prefixed("s")...), "s")
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, f := range vendored {
		got[f.Path] = f.Mode().String() + " " + string(f.Data)
	}
	want := map[string]string{
		"node_modules/.bin/a":                        "-rwxr-xr-x #!/bin/sh\n" + `exec "${0%/*}"'/../a/it'\''s.js' "$@"` + "\n",
		"node_modules/a/it's.js":                     "-rwxr-xr-x #!/usr/bin/env node\nx\r\n",
		"node_modules/a/node_modules/b/index.js":     "-rw-r--r-- ",
		"node_modules/a/node_modules/b/cli":          "-rwxr-xr-x #!/bin/sh\n",
		"node_modules/a/node_modules/b/package.json": `-rw-r--r-- {"bin": {"b": "cli"}}`,
		"node_modules/a/package.json":                `-rw-r--r-- {"name": "a", "bin": "it's.js"}`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPackRefusesATreePastTheLimits(t *testing.T) {
	large := tarOf("blob", string(make([]byte, 16<<20)))
	fetch := func(context.Context, ir.Package) (tree.File, error) { return large, nil }
	for count, want := range map[int]string{10_001: "limit of 10000", 2<<30/(16<<20) + 1: "limit of 2 GiB"} {
		_, err := (&Ecosystem{fetch: fetch}).storeAll(t.Context(), make([]placedPackage, count), func(tree.File) {})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d packages: got %v, want %q", count, err, want)
		}
	}
}

func TestEditedLockCannotPlaceFilesElsewhere(t *testing.T) {
	for _, at := range []string{"../x", "node_modules/../../x", "/node_modules/a", "node_modules/a/lib", "node_modules/.bin", "skills"} {
		locked := &ir.Packages{Tree: map[string]ir.Package{at: {Name: "a", Version: "1.0.0", Integrity: "sha512-a"}}}
		if _, err := place(locked); err == nil {
			t.Errorf("%s was accepted", at)
		}
	}
}

func FuzzPackageLock(f *testing.F) {
	f.Add(ownLock)
	f.Fuzz(func(t *testing.T, data string) {
		lock, _ := decodeJSON[packageLock](lockFile, []byte(data))
		packages, _ := lock.tree()
		for at := range packages {
			if !strings.HasPrefix(at, "node_modules/") || strings.Contains(at, "/.") {
				t.Errorf("%q is not inside node_modules", at)
			}
		}
	})
}
