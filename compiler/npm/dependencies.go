package npm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// ErrNoLockfile reports dependencies that only a package.json describes.
var ErrNoLockfile error = launcher.UnpinnableError{Reason: "it has no " + lockFile + " or " + bunLockFile}

// lockFiles are a bundle's lockfiles, of which the first that it has is used.
var lockFiles = []string{"npm-shrinkwrap.json", lockFile, bunLockFile, binaryBunLockFile}

// dependencies is the launcher.Requirement of a bundle's own package.json.
type dependencies struct {
	npm            *Ecosystem
	declared       packageJSON
	manifest, lock tree.File
}

// Dependencies returns what a bundle's package.json requires, or nil if that is nothing
// or the bundle ships it. Without a lockfile it returns ErrNoLockfile.
func (e *Ecosystem) Dependencies(bundle tree.Tree) (launcher.Requirement, error) {
	manifest, found := bundle.Lookup(packageFile)
	if !found || bundle.IsDir("node_modules") {
		return nil, nil
	}
	declared, err := decodeJSON[packageJSON](packageFile, manifest.Data)
	if err == nil && len(declared.Dependencies)+len(declared.OptionalDependencies) == 0 {
		return nil, nil
	}
	i := slices.IndexFunc(lockFiles, bundle.Has)
	switch {
	case i < 0:
		return nil, ErrNoLockfile
	case err != nil:
		return nil, err
	case lockFiles[i] == binaryBunLockFile:
		return nil, launcher.Unpinnablef("its %s is binary, and cannot be read; `bun install --save-text-lockfile --lockfile-only` turns it into a %s", binaryBunLockFile, bunLockFile)
	}
	for _, f := range bundle {
		if top, _, _ := strings.Cut(f.Path, "/"); strings.EqualFold(top, "node_modules") {
			return nil, launcher.Unpinnablef("its file %q is where the folder node_modules must go, and has to be removed", f.Path)
		}
	}
	lock, _ := bundle.Lookup(lockFiles[i])
	return &dependencies{npm: e, declared: declared, manifest: manifest, lock: lock}, nil
}

// DependencyNames returns the packages that a bundle's package.json cannot do without.
func DependencyNames(bundle tree.Tree) []string {
	return slices.Sorted(maps.Keys(manifestOf(bundle).Dependencies))
}

// Request names the lockfile and the dependencies by a digest, so that an edit to
// either makes the pins stale.
func (d *dependencies) Request() string {
	contents := strings.ReplaceAll(string(text.Decode(d.lock.Data)), "\r\n", "\n")
	contents += strings.Join(slices.Sorted(maps.Keys(d.declared.Dependencies)), " ")
	if d.lock.Path == bunLockFile { // There the package.json decides which entries are used.
		contents += fmt.Sprint(d.declared.Dependencies, d.declared.OptionalDependencies, d.declared.PeerDependencies, d.declared.optionalPeers())
	}
	return d.lock.Path + "#" + tree.SumOf([]byte(contents)).Short()
}

// Resolve returns the tree that the bundle's lockfile describes.
func (d *dependencies) Resolve(ctx context.Context) (*ir.Packages, error) {
	lock, err := d.readLock(ctx)
	if err != nil {
		return nil, err
	}
	packages := &ir.Packages{Request: d.Request()}
	if packages.Tree, err = lock.tree(); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(d.declared.Dependencies)) {
		p, ok := packages.Tree["node_modules/"+name]
		if !ok {
			return nil, outOfDate(d.lock.Path, name)
		}
		// An override may take a package out of its range, so only an edited spec counts.
		if spec := d.declared.Dependencies[name]; spec != lock.Packages[""].Dependencies[name] && !satisfies(name, p, spec) {
			return nil, outOfDate(d.lock.Path, name+"@"+spec)
		}
	}
	if d.lock.Path == bunLockFile {
		err = d.npm.describe(ctx, packages)
	}
	return packages, err
}

func (d *dependencies) readLock(ctx context.Context) (packageLock, error) {
	if d.lock.Path == bunLockFile {
		return readBunLock(d.lock.Data, d.declared)
	}
	lock, err := decodeJSON[packageLock](d.lock.Path, d.lock.Data)
	if err == nil && lock.Packages == nil {
		// Version 1 says nothing of platforms or scripts, so npm has to look them up.
		return d.npm.resolve(ctx, map[string][]byte{packageFile: text.Decode(d.manifest.Data), lockFile: text.Decode(d.lock.Data)})
	}
	return lock, err
}

// satisfies reports whether the package in the folder name may be what a spec asks for.
func satisfies(name string, p ir.Package, spec string) bool {
	wanted := name
	if target, isAlias := strings.CutPrefix(spec, "npm:"); isAlias {
		wanted, _ = SpecName(target)
		spec = strings.TrimPrefix(target[len(wanted):], "@")
	}
	_, fromRegistry := SpecName(wanted + "@" + spec)
	return fromRegistry && wanted == cmp.Or(p.Name, name) && !rulesOut(spec, p.Version)
}

func outOfDate(lockfile, wanted string) error {
	return launcher.Unpinnablef("its %s is out of date, and lacks %q", lockfile, wanted)
}

// describe fills in what a bun.lock does not record, for the packages that are vendored:
// their licences, and whether they have install scripts.
func (e *Ecosystem) describe(ctx context.Context, packages *ir.Packages) error {
	placed, err := place(packages)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	return launcher.FetchAll(ctx, selectFor(e.platforms, placed), func(_ int, at placedPackage) error {
		t, err := fromTarball(ctx, e, at.Package, readTarball)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		p, declared := packages.Tree[at.Path], manifestOf(t.files)
		p.License = strings.Join(declared.License, " OR ")
		// npm compiles a package that has a binding.gyp and no script of its own.
		p.InstallScript = t.files.Has("binding.gyp") || cmp.Or(declared.Scripts["preinstall"], declared.Scripts["install"], declared.Scripts["postinstall"]) != ""
		packages.Tree[at.Path] = p
		return nil
	})
}

// MayInstall reports whether a server is started by a tool that can fetch a
// bundle's missing dependencies at launch, by itself or through a script.
func MayInstall(s *ir.Server) bool {
	return slices.Contains([]string{"npm", "pnpm", "yarn", "bun", "deno"}, launcher.Parse(s).Program)
}
