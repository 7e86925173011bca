// Package sbom describes an artifact as a CycloneDX bill of materials.
//
// The document has no timestamp, tool version or random serial number, so one
// artifact always gives the same bytes.
package sbom

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

const rootRef = "artifact"

// CycloneDX returns the bill of an artifact, given the lock that it carries, a way to
// read its files, and a reader of launchers.
func CycloneDX(m *manifest.Manifest, lock *lockfile.Lock, read func(path string) ([]byte, error), fetches Fetches) ([]byte, error) {
	files, err := m.Files()
	if err != nil {
		return nil, err
	}
	b := bill{files: files, read: read, components: map[string]component{}, uses: map[string][]string{rootRef: nil}}
	for _, name := range slices.Sorted(maps.Keys(lock.Bundles)) {
		bundle := lock.Bundles[name]
		b.add(rootRef, bundleComponent(name, bundle))
		if err := b.addPackages(bundleRef(name), manifest.BundleDir(name), bundle.Packages); err != nil {
			return nil, err
		}
	}
	for server := range m.Servers() {
		s := server.Common()
		if err := b.addServer(server.Kind(), s, lock.PackagesOf(server.Kind(), s.Bundle, s.Key)); err != nil {
			return nil, err
		}
	}

	doc := document{
		Schema: "http://cyclonedx.org/schema/bom-1.6.schema.json", Format: "CycloneDX", SpecVersion: "1.6",
		SerialNumber: serialNumber(m.Digest), Version: 1,
		Components: []component{},
	}
	doc.Services, doc.Compositions = b.addUnvendored(lock, fetches)
	doc.Metadata.Tools.Components = []component{{Type: "application", Name: "bundlec"}}
	doc.Metadata.Component = component{Ref: rootRef, Type: "application", Name: m.Name, Hashes: treeHash(m.Digest)}
	for _, ref := range slices.Sorted(maps.Keys(b.components)) {
		doc.Components = append(doc.Components, b.components[ref])
	}
	for _, ref := range slices.Sorted(maps.Keys(b.uses)) {
		slices.Sort(b.uses[ref])
		doc.Dependencies = append(doc.Dependencies, dependency{Ref: ref, DependsOn: slices.Compact(b.uses[ref])})
	}
	return text.JSON(doc)
}

// bill collects components and what uses them.
type bill struct {
	files      tree.Tree
	read       func(path string) ([]byte, error)
	components map[string]component
	uses       map[string][]string
}

// add lists a component once. Two trees may know one package by different
// hashes, and an old lockfile does not know its licence.
func (b bill) add(user string, c component) {
	earlier := b.components[c.Ref]
	c.Hashes = slices.Concat(earlier.Hashes, slices.DeleteFunc(c.Hashes, func(h hash) bool { return slices.Contains(earlier.Hashes, h) }))
	if c.Licenses == nil {
		c.Licenses = earlier.Licenses
	}
	b.components[c.Ref] = c
	b.uses[user] = append(b.uses[user], c.Ref)
}

func (b bill) addServer(kind ir.Kind, s *manifest.Server, packages *ir.Packages) error {
	if packages == nil {
		return nil
	}
	user, ref, name := serverRefs(kind, s.Bundle, s.Key)
	server := component{Ref: ref, Type: "application", Name: name, Properties: properties("request", packages.Request)}
	b.add(user, server)
	return b.addPackages(server.Ref, s.PackagesDir, packages)
}

// addPackages lists what was vendored into dir. The lock also has packages for
// other platforms, which the artifact does not ship.
func (b bill) addPackages(user, dir string, packages *ir.Packages) error {
	if packages == nil {
		return nil
	}
	if packages.Ecosystem == ir.Python { // Its tree has only the wheels that are shipped.
		for _, key := range slices.Sorted(maps.Keys(packages.Tree)) {
			b.add(user, pythonComponent(ir.PythonName(key), packages.Tree[key]))
		}
		return nil
	}
	folder, err := packed.Open(b.files, dir, b.read)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(packages.Tree)) {
		if folder.Files.IsDir(path) {
			b.add(user, npmComponent(path, packages.Tree[path]))
		}
	}
	return nil
}

func bundleRef(name string) string { return "bundle:" + name }

func bundleComponent(name string, b *lockfile.Bundle) component {
	// A plugin inside its marketplace came from wherever the marketplace did.
	source, marketplace := b.Source, lockfile.Marketplace{}
	if b.Marketplace != nil {
		marketplace = *b.Marketplace
		if ir.Location(source).InMarketplace() {
			source = marketplace.Source
			source.Subdir = strings.Trim(source.Subdir+"/"+b.Source.Subdir, "/")
		}
	}
	c := component{
		Ref: bundleRef(name), Type: "library", Name: name, Version: cmp.Or(b.Version, source.Version, source.Commit),
		Hashes: treeHash(b.BuiltDigest()), Licenses: licenses(b.License), Pedigree: pedigreeOf(name, b),
		Properties: properties(
			"format", b.Format, "marketplace", marketplace.Name, "plugin", marketplace.Plugin,
			"path", source.Path, "archive", source.Archive, "git", source.Git, "ref", source.Ref,
			"commit", source.Commit, "subdir", source.Subdir, "integrity", source.Integrity,
		),
	}
	switch {
	case source.NPM != "":
		c.PURL = packageURL("npm", source.NPM, source.Version)
	case validURL.MatchString(source.Git):
		c.References = []reference{{Type: "vcs", URL: source.Git, Comment: "commit " + source.Commit}}
	case validURL.MatchString(source.Archive):
		c.References = []reference{{Type: "distribution", URL: source.Archive, Hashes: integrityHash(source.Integrity)}}
	}
	return c
}

// pedigreeOf says what a patched bundle was made from. It is zero for any other.
func pedigreeOf(name string, b *lockfile.Bundle) (p pedigree) {
	for _, applied := range b.Patches {
		entry := patch{Type: "unofficial"}
		entry.Diff.URL = (&url.URL{Path: applied.Path, Fragment: applied.Digest.String()}).String()
		p.Patches = append(p.Patches, entry)
		p.Ancestors = []component{{Type: "library", Name: name, Hashes: treeHash(b.Digest)}}
	}
	return p
}

// pythonComponent has a hash for each wheel, since any of them may be the one that runs.
func pythonComponent(name string, p ir.Package) component {
	purl := packageURL("pypi", name, p.Version)
	c := component{Ref: purl, Type: "library", Name: name, Version: p.Version, PURL: purl, Licenses: licenses(p.License)}
	for _, w := range p.Wheels {
		c.Hashes = append(c.Hashes, treeHash(w.Digest)...)
	}
	return c
}

func npmComponent(path string, p ir.Package) component {
	nesting := strings.Split("/"+path, "/node_modules/")
	name := cmp.Or(p.Name, nesting[len(nesting)-1]) // The lock names only an aliased package.
	c := component{
		Type: "library", Name: name, Version: p.Version, PURL: packageURL("npm", name, p.Version),
		Hashes: integrityHash(p.Integrity), Licenses: licenses(p.License),
	}
	c.Ref = c.PURL
	if scope, bare, scoped := strings.Cut(name, "/"); scoped {
		c.Group, c.Name = scope, bare
	}
	if p.InstallScript {
		c.Properties = properties("install-script", "not run")
	}
	return c
}

// serialNumber derives a version 8 UUID from the artifact's digest. Attestation
// tools require one.
func serialNumber(digest tree.Sum) string {
	digest[6] = digest[6]&0x0f | 0x80
	digest[8] = digest[8]&0x3f | 0x80
	return fmt.Sprintf("urn:uuid:%x-%x-%x-%x-%x", digest[:4], digest[4:6], digest[6:8], digest[8:10], digest[10:16])
}
