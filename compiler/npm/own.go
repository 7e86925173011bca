package npm

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// ErrNoLockfile reports dependencies that only a package.json describes.
var ErrNoLockfile error = UnpinnableError{"it has no " + lockFile}

// Own is the dependencies that a bundle declares in its own package.json.
type Own struct {
	declared      []string
	manifest, pin tree.File
}

// FindOwn returns a bundle's dependencies, or nil if it has none or ships them
// itself. Without an npm lockfile they give ErrNoLockfile.
func FindOwn(files tree.Tree) (*Own, error) {
	manifest, found := files.Lookup(packageFile)
	if !found || files.IsDir("node_modules") {
		return nil, nil
	}
	declared, err := decodeJSON[packageJSON](packageFile, manifest.Data)
	if err == nil && len(declared.Dependencies)+len(declared.OptionalDependencies) == 0 {
		return nil, nil
	}
	for _, name := range []string{"npm-shrinkwrap.json", lockFile} {
		if pin, ok := files.Lookup(name); ok {
			if err != nil {
				return nil, err
			}
			return &Own{declared: slices.Sorted(maps.Keys(declared.Dependencies)), manifest: manifest, pin: pin}, nil
		}
	}
	return nil, ErrNoLockfile
}

// Request names the lockfile and the dependencies by a digest, so that an edit to
// either makes the pins stale.
func (o *Own) Request() string {
	contents := strings.ReplaceAll(string(text.Decode(o.pin.Data)), "\r\n", "\n")
	return o.pin.Path + "#" + tree.SumOf([]byte(contents+strings.Join(o.declared, " "))).Short()
}

// Own returns the tree that a bundle's lockfile describes.
func (r Resolver) Own(ctx context.Context, o *Own) (*ir.Packages, error) {
	lock, err := decodeJSON[packageLock](o.pin.Path, o.pin.Data)
	if err == nil && lock.Packages == nil {
		// Version 1 says nothing of platforms or scripts, so npm has to look them up.
		lock, err = r.install(ctx, map[string][]byte{packageFile: text.Decode(o.manifest.Data), lockFile: text.Decode(o.pin.Data)})
	}
	if err != nil {
		return nil, err
	}
	packages, err := lock.tree()
	if err != nil {
		return nil, err
	}
	for _, name := range o.declared {
		if !slices.ContainsFunc(packages, func(p ir.Package) bool { return p.Path == "node_modules/"+name }) {
			return nil, unpinnablef("its %s is out of date, and lacks %q", o.pin.Path, name)
		}
	}
	return &ir.Packages{Request: o.Request(), Tree: packages}, nil
}

// MayInstall reports whether a server is started by a tool that can fetch a
// bundle's missing dependencies at launch, by itself or through a script.
func MayInstall(s *ir.Server) bool {
	return oneOf("npm pnpm yarn bun deno")(newCommandLine(s).program)
}

// IsProvided reports whether the launcher names a program among a bundle's own
// packages. Started in that bundle, it runs that one and downloads nothing.
func (l *Launcher) IsProvided(files tree.Tree) bool {
	return l.Program == "" && files.Has(binDir+l.Specs[0])
}
