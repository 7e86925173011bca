package sbom

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/tree"
)

func TestListsWhatIsShippedOnce(t *testing.T) {
	shared := ir.Package{Name: "@s/real", Version: "1.0.0+b", Integrity: "sha512-" + strings.Repeat("3q2+", 21) + "7w==", License: "MIT"}
	launcher := &lockfile.MCPServer{}
	launcher.Packages = &ir.Packages{Request: "a@latest", Tree: map[string]ir.Package{
		"node_modules/a": {Version: "2.0.0"}, "node_modules/a/node_modules/alias": shared, "node_modules/for-aix": {Version: "1.0.0"},
	}}
	lock := &lockfile.Lock{Bundles: map[string]*lockfile.Bundle{"b": {
		Marketplace: &lockfile.Marketplace{Name: "m", Source: lockfile.Source{Git: "https://h.example/m", Commit: "abc", Subdir: "top"}},
		Source:      lockfile.Source{Subdir: "plugins/b"},
		Servers:     lockfile.Servers{MCPServers: map[string]*lockfile.MCPServer{"s": launcher}},
		Packages:    &ir.Packages{Tree: map[string]ir.Package{"node_modules/alias": shared}},
	}}}
	m := &manifest.Manifest{Name: "demo", MCPServers: []manifest.MCPServer{{Server: manifest.Server{Bundle: "b", Key: "s", ServerSpec: ir.ServerSpec{PackagesDir: "packages/s"}}}}}
	if _, err := m.Encode(tree.New(
		tree.File{Path: "bundles/b/node_modules/alias/x"}, tree.File{Path: "packages/s/node_modules/a/node_modules/alias/x"},
	)); err != nil {
		t.Fatal(err)
	}
	data, err := CycloneDX(m, lock, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	var got document
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}

	const a, aliased = "pkg:npm/a@2.0.0", "pkg:npm/%40s/real@1.0.0%2Bb"
	want := []component{
		{
			Ref: "bundle:b", Type: "library", Name: "b", Version: "abc", Hashes: treeHash(tree.Sum{}),
			References: []reference{{Type: "vcs", URL: "https://h.example/m", Comment: "commit abc"}},
			Properties: properties("marketplace", "m", "git", "https://h.example/m", "commit", "abc", "subdir", "top/plugins/b"),
		},
		{Ref: "mcp-server:b:s", Type: "application", Name: "b:s", Properties: []property{{"bundlec:request", "a@latest"}}},
		{Ref: aliased, PURL: aliased, Type: "library", Group: "@s", Name: "real", Version: "1.0.0+b", Hashes: []hash{{"SHA-512", strings.Repeat("deadbe", 21) + "ef"}}, Licenses: licenses("MIT")},
		{Ref: a, PURL: a, Type: "library", Name: "a", Version: "2.0.0"},
	}
	wantUses := []dependency{{"artifact", []string{"bundle:b"}}, {"bundle:b", []string{"mcp-server:b:s", aliased}}, {"mcp-server:b:s", []string{aliased, a}}}
	if diff := cmp.Diff(want, got.Components) + cmp.Diff(wantUses, got.Dependencies); diff != "" {
		t.Error(diff)
	}
}

func TestLicenses(t *testing.T) {
	for declared, want := range map[string]string{
		"":                       `null`,
		"MIT":                    `[{"license":{"id":"MIT"}}]`,
		"(MIT OR Apache-2.0)":    `[{"expression":"(MIT OR Apache-2.0)"}]`,
		"MIT OR":                 `[{"license":{"name":"MIT OR"}}]`,
		"SEE LICENSE IN LICENSE": `[{"license":{"name":"SEE LICENSE IN LICENSE"}}]`,
	} {
		if got, err := json.Marshal(licenses(declared)); err != nil || string(got) != want {
			t.Errorf("%q: got %s, %v, want %s", declared, got, err, want)
		}
	}
}
