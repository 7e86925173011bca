package npm

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/tree"
)

// packageLock is a package-lock.json. Packages is nil in version 1.
type packageLock struct {
	Packages map[string]lockEntry `json:"packages"`
}

type lockEntry struct {
	packageJSON
	Resolved         string     `json:"resolved"`
	Integrity        string     `json:"integrity"`
	OS               stringList `json:"os"`
	CPU              stringList `json:"cpu"`
	Libc             stringList `json:"libc"`
	Optional         bool       `json:"optional"`
	Dev              bool       `json:"dev"`
	DevOptional      bool       `json:"devOptional"`
	Extraneous       bool       `json:"extraneous"`
	InBundle         bool       `json:"inBundle"`
	Link             bool       `json:"link"`
	HasInstallScript bool       `json:"hasInstallScript"`
}

// tree returns what a production install would fetch, on any platform.
func (l packageLock) tree() (map[string]ir.Package, error) {
	packages := make(map[string]ir.Package)
	byURL := l.wantedByURL()
	for _, at := range slices.Sorted(maps.Keys(l.Packages)) {
		entry := l.Packages[at]
		// A bundled package arrives inside its parent's tarball.
		if at == "" || entry.Dev || entry.Extraneous || entry.InBundle && !l.bundledByRoot(at) {
			continue
		}
		if entry.Optional && entry.Version == "" && !entry.Link { // npm's note of a package that the registry lacks
			continue
		}
		folder, ok := pathName(at)
		name := cmp.Or(entry.Name, folder)
		downloaded := entry.Resolved == "" || isURL(entry.Resolved) // npm can be told to omit the address.
		if !ok || entry.Link || !downloaded || byURL[folder] {
			return nil, notFromRegistry(cmp.Or(name, at))
		}
		integrity := tree.StrongestIntegrity(entry.Integrity)
		if integrity == "" {
			return nil, launcher.Unpinnablef("there is no integrity hash for %s@%s", name, entry.Version)
		}
		if name == folder {
			name = ""
		}
		packages[at] = ir.Package{
			Name: name, Version: entry.Version, Integrity: integrity, License: strings.Join(entry.License, " OR "),
			OS: entry.OS, CPU: entry.CPU, Libc: entry.Libc,
			Optional: entry.Optional || entry.DevOptional, InstallScript: entry.HasInstallScript,
		}
	}
	return packages, nil
}

func notFromRegistry(name string) error {
	return launcher.Unpinnablef("the package %q comes from git, a folder or a URL, and not from a registry", name)
}

// bundledByRoot reports whether a package is marked as bundled only because the
// root package would bundle it when published.
func (l packageLock) bundledByRoot(at string) bool {
	top, _, _ := strings.Cut(at, "/node_modules/")
	return l.Packages[top].InBundle
}

// wantedByURL returns the names of the packages that another asks for by URL. An
// entry's own address cannot tell, since a registry may keep its tarballs anywhere.
func (l packageLock) wantedByURL() map[string]bool {
	wanted := map[string]bool{}
	for _, entry := range l.Packages {
		if entry.Dev {
			continue
		}
		for _, specs := range []map[string]string{entry.Dependencies, entry.OptionalDependencies, entry.PeerDependencies} {
			for name, spec := range specs {
				wanted[name] = wanted[name] || isURL(spec)
			}
		}
	}
	return wanted
}

func isURL(s string) bool { return strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "http://") }

// entryPoint returns the file that a launcher would run, by npx's rules.
func (l packageLock) entryPoint(c *command) (string, error) {
	var offered []string
	for _, spec := range c.specs {
		folder, _ := SpecName(spec)
		at := "node_modules/" + folder
		programs := l.Packages[at].programs()
		file := programs[cmp.Or(c.program, path.Base(cmp.Or(l.Packages[at].Name, folder)))]
		files := slices.Compact(slices.Sorted(maps.Values(programs)))
		if c.program == "" && len(files) == 1 {
			file = files[0]
		}
		if file != "" {
			return at + "/" + file, nil
		}
		offered = append(offered, slices.Sorted(maps.Keys(programs))...)
	}
	// npx also finds the programs of whatever the packages brought with them.
	for _, at := range slices.Sorted(maps.Keys(l.Packages)) {
		if file := l.Packages[at].programs()[c.program]; file != "" && strings.Count(at, "node_modules/") == 1 {
			return at + "/" + file, nil
		}
	}
	has := "no program"
	if offered != nil {
		has = fmt.Sprintf("the programs %s, and none is the one to run", strings.Join(offered, ", "))
	}
	return "", launcher.Unpinnablef("%s has %s", strings.Join(c.specs, " with "), has)
}
