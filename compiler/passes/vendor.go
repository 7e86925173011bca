package passes

import (
	"errors"
	"fmt"

	"github.com/bundlec/bundlec/compiler/cache"
	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/compiler/npm"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/names"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// errNotPinned says that the lock has no tree for a request, and that this
// compilation is not one that resolves it.
var errNotPinned = errors.New("not pinned")

// staleError is errNotPinned where the lock has a tree for another request.
type staleError struct{ pinned, wanted string }

func (e staleError) Error() string {
	return fmt.Sprintf("%q is pinned, and %q is wanted now", e.pinned, e.wanted)
}
func (staleError) Unwrap() error { return errNotPinned }

// vendoring is the work on one tree of packages.
type vendoring struct {
	*bundleState
	ecosystem launcher.Ecosystem
	// server is nil if the tree is the bundle's own dependencies.
	server *ir.Component
}

// vendorPackages puts the pinned packages of a bundle and of its servers in the
// artifact, and reports the packages that stay unpinned.
func vendorPackages(b *bundleState) {
	own := vendoring{bundleState: b, ecosystem: b.NPM}
	err := own.vendorDependencies()
	own.reportDependencies(err)
	if err != nil && b.Packages == nil {
		b.MissingPackages = npm.DependencyNames(b.Files)
	}
	for _, c := range b.Components {
		if c.Active() && c.Server() != nil {
			b.vendorServer(c)
		}
	}
}

func (b *bundleState) vendorServer(server *ir.Component) {
	for _, ecosystem := range []launcher.Ecosystem{b.NPM, b.Python} {
		l, err := ecosystem.Recognize(server.Server(), b.Files)
		if l == nil && err == nil {
			continue
		}
		b.recognized[server] = true
		v := vendoring{b, ecosystem, server}
		if err == nil {
			err = v.replaceLauncher(l)
		}
		v.reportLauncher(err)
		return
	}
}

// vendorDependencies gives the bundle the node_modules that its npm lockfile describes.
func (v vendoring) vendorDependencies() error {
	dependencies, err := v.NPM.Dependencies(v.Files)
	if dependencies == nil {
		return err
	}
	packages, err := v.pinnedTree(dependencies)
	if err != nil {
		return err
	}
	dir := manifest.BundleDir(v.Name)
	layout, loose, err := v.pack(packages, dir)
	v.dependenciesSkipped = v.canSkip(err)
	if err != nil && !v.dependenciesSkipped {
		return err
	}
	v.Packages, v.Packed, v.PackedFiles = packages, layout.Stored(dir), layout.Files()
	v.Files = v.Files.With(loose...)
	for _, s := range v.serversRunningOwnCode() {
		s.Replacement = npm.WithoutInstall(s, v.Files)
	}
	return nil
}

// replaceLauncher makes the server run from vendored packages.
func (v vendoring) replaceLauncher(l launcher.Launcher) error {
	s := v.server.Server()
	// The program may be among the dependencies that were skipped. Only a pin shows
	// that it is not.
	if v.ecosystem == v.NPM && v.dependenciesSkipped && s.Cwd.Uses(template.Root) && v.lockedTree() == nil {
		return nil
	}
	packages, err := v.pinnedTree(l)
	if err != nil {
		return v.keepReason(l.Request(), err)
	}
	replacement, err := l.Replacement(v.ctx, packages)
	if err != nil && !v.canSkip(err) {
		return err
	}
	dir := v.packagesDir()
	layout, loose, err := v.pack(packages, dir)
	if err != nil && !v.canSkip(err) {
		return err
	}
	for _, f := range loose.Prefixed(dir) {
		v.Emit(f)
	}
	s.Packages, s.Replacement = packages, replacement
	s.PackagesDir, s.Packed = dir, layout.Stored(dir)
	return nil
}

// keepReason puts in the lock why a request cannot be pinned. Where nothing is resolved, it
// returns the lock's reason in place of errNotPinned, whose advice would be to pin again.
func (v vendoring) keepReason(request string, err error) error {
	s, locked := v.server.Server(), v.Lock.LaunchOf(v.server.Kind, v.Name, v.server.Name)
	if found, ok := errors.AsType[launcher.UnpinnableError](err); ok {
		s.Unpinnable = &ir.Unpinnable{Request: request, Reason: redact.WholeURLs(found.Reason), Fix: redact.WholeURLs(found.Fix)}
	} else if locked != nil && locked.Unpinnable != nil && locked.Unpinnable.Request == request {
		if s.Unpinnable = locked.Unpinnable; errors.Is(err, errNotPinned) {
			return launcher.UnpinnableError{Reason: s.Unpinnable.Reason, Fix: s.Unpinnable.Fix}
		}
	}
	return err
}

// packagesDir returns the artifact's folder for the server's packages. A key can be
// any string, so the name is a readable part of it made distinct by a digest.
func (v vendoring) packagesDir() string {
	readable := names.Prefixes([]names.Server{{Key: v.server.Name}}, names.MaxLength)[0]
	return manifest.PackagesDir + "/" + readable + "-" + tree.SumOf([]byte(v.Name+":"+v.server.ID())).Short()
}

// pinnedTree returns the tree for a requirement. `pin` resolves one that is missing
// or stale, `update` resolves again one that exists, and other commands can only
// keep the lock's.
func (v vendoring) pinnedTree(r launcher.Requirement) (*ir.Packages, error) {
	locked := v.lockedTree()
	switch {
	case locked != nil && v.Updates(v.Name):
	case locked != nil && v.ecosystem.Owns(locked) && locked.Request == r.Request():
		return locked, nil
	case !v.isBeingPinned() && locked != nil:
		return nil, staleError{locked.Request, r.Request()}
	case !v.isBeingPinned():
		return nil, errNotPinned
	}
	if v.Progress != nil {
		v.Progress("Resolving " + v.describePackages())
	}
	return r.Resolve(v.ctx)
}

func (v vendoring) lockedTree() *ir.Packages {
	if v.server != nil {
		return v.Lock.PackagesOf(v.server.Kind, v.Name, v.server.Name)
	}
	if locked := v.Lock.Bundle(v.Name); locked != nil {
		return locked.Packages
	}
	return nil
}

func (v vendoring) isBeingPinned() bool { return v.Pin != nil && v.Pin(v.Bundle, v.server) }

// pack puts a tree's archives in the artifact, and their layout for the folder dir. The
// caller must put the loose files in that folder.
func (v vendoring) pack(packages *ir.Packages, dir string) (layout packed.Layout, loose tree.Tree, err error) {
	if layout, loose, err = v.ecosystem.Pack(v.ctx, packages, v.Emit); err == nil {
		v.Emit(layout.Encode(dir))
	}
	// The lock keeps these facts in view. Repeating them at every build would rule
	// out --strict for good, with nothing that the user could do about it.
	if v.isBeingPinned() || v.Updates(v.Name) {
		v.diags.Add(v.ecosystem.Warnings(packages, v.pos(), v.subject())...)
	}
	return layout, loose, err
}

// canSkip reports whether an error is about a package that this compilation does without.
func (v vendoring) canSkip(err error) bool { return v.SkipUncachedPackages && isUncached(err) }

func isUncached(err error) bool {
	return errors.Is(err, cache.ErrMissing) || errors.Is(err, cache.ErrDamaged)
}
