package source

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/compiler/source/patch"
	"github.com/bundlec/bundlec/compiler/source/volume"
	"github.com/bundlec/bundlec/frontends/marketplace"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
)

// This file reads a bundle as any lock describes it, whatever the config now declares.
// Such a lock may come from a stranger's pull request. It gets the checks that a config
// gets, and besides cannot name a place on this machine that the config does not.

// LockedFiles returns the files that a lock's entry was built from, after its patches.
func (r *Resolver) LockedFiles(name string, locked *lockfile.Bundle) (tree.Tree, error) {
	at, err := r.locateLocked(locked)
	if err != nil {
		return nil, err
	}
	root, subdir, release, err := r.openFolder(at)
	if err != nil {
		return nil, firstError(diag.List{fetchDiagnostic(at.pos, at.origin.String(), err)})
	}
	defer release()
	result, diags := volume.Collect(root, volume.Request{
		Bundle: name, Subdir: subdir, Include: config.WordsOf(locked.IncludeFiles), Exclude: config.WordsOf(locked.ExcludeFiles),
	})
	if result == nil {
		return nil, firstError(diags)
	}
	result.KeepModesOf(locked)
	result.KeepLineEndingsOf(locked.Digest)
	switch {
	case result.Files.Digest() == locked.Digest:
		return r.patchAsLocked(patch.Target{Result: result, Name: name}, locked)
	case at.origin.kind == folderOrigin || at.origin.kind == archiveFileOrigin:
		return nil, fmt.Errorf("%q now holds other files", at.displayName())
	}
	return nil, fmt.Errorf("the files of %q do not have the locked digest", at.displayName())
}

func (r *Resolver) patchAsLocked(target patch.Target, locked *lockfile.Bundle) (_ tree.Tree, err error) {
	patches := make([]patch.Patch, len(locked.Patches))
	for i := range patches {
		if patches[i], err = r.lockedPatch(locked.Patches[i]); err != nil {
			return nil, err
		}
	}
	files, diags := target.Apply(patches)
	if diags.HasErrors() || files.Digest() != locked.BuiltDigest() {
		return nil, errors.New("its patches do not give the locked digest")
	}
	return files, nil
}

// LockedEntry returns the catalogue's entry that a bundle was locked with. It returns nil
// if there was none, or if it cannot be had, as when a catalogue in a folder has changed.
func (r *Resolver) LockedEntry(locked *lockfile.Bundle) *marketplace.Entry {
	if locked.Marketplace == nil {
		return nil
	}
	_, entry, _ := r.openLockedMarketplace(locked.Marketplace)
	return entry
}

func (r *Resolver) locateLocked(locked *lockfile.Bundle) (*located, error) {
	if locked.Marketplace == nil {
		return r.fetchLocked(locked.Source)
	}
	market, entry, err := r.openLockedMarketplace(locked.Marketplace)
	switch {
	case err != nil:
		return nil, err
	case ir.Location(locked.Source).InMarketplace():
		return &located{origin: market.origin, within: market, subdir: locked.Source.Subdir}, nil
	case entry == nil:
		return r.fetchLocked(locked.Source)
	}
	at, diags := r.fetch(requestForEntry(market, entry, &locked.Source))
	return at, firstError(diags)
}

// openLockedMarketplace returns a marketplace, and the locked entry if it still has that.
func (r *Resolver) openLockedMarketplace(locked *lockfile.Marketplace) (*located, *marketplace.Entry, error) {
	market, err := r.fetchLocked(locked.Source)
	if err != nil {
		return nil, nil, err
	}
	var format ir.Format
	for _, m := range r.opts.Config.Marketplaces {
		if m.Name == locked.Name {
			format = m.Format.Value
		}
	}
	if catalog, _ := r.readCatalog(market, format); catalog != nil {
		if entry, _ := catalog.Select(locked.Plugin, diag.Pos{}); entry != nil && entry.Digest == locked.EntryDigest {
			return market, entry, nil
		}
	}
	return market, nil, nil
}

func (r *Resolver) fetchLocked(locked lockfile.Source) (*located, error) {
	l := ir.Location(locked)
	locations := r.opts.Config.Locations()
	i := slices.IndexFunc(locations, func(candidate config.Location) bool {
		s := lockfile.SourceOf(declared(candidate))
		return s != lockfile.Source{} && s.Git == l.Git && s.Archive == l.Archive && s.Path == l.Path
	})
	if i >= 0 { // The config has the credentials that the lock leaves out.
		l.Git, l.Archive = locations[i].Git.Value, locations[i].Archive.Value
	} else if o, err := r.originOf(l, ""); err == nil && o.host == "" && (o.kind != gitOrigin || !r.opts.Offline) {
		// Offline, a repository is only looked for in the cache.
		return nil, fmt.Errorf("%q is on this machine, and the config does not name it", o)
	}
	at, diags := r.fetch(request{location: l, locked: &locked, inBase: i >= 0 && i < len(r.opts.Config.Bases)})
	return at, firstError(diags)
}

// firstError returns the message of the first error in a list, or nil.
func firstError(diags diag.List) error {
	for _, d := range diags {
		if d.Severity == diag.Error {
			return errors.New(d.Message)
		}
	}
	return nil
}
