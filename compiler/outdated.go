package compiler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/bundlec/bundlec/backends/lock"
	"github.com/bundlec/bundlec/compiler/diff"
	"github.com/bundlec/bundlec/compiler/output"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
)

// Outdated is a base, a bundle or a server's package whose content upstream differs from the lock.
type Outdated struct {
	Kind string `json:"kind"` // "base", "bundle" or "package"
	Name string `json:"name"`
	// Bundle and Server say whose package it is. The project's own servers have no bundle.
	Bundle string   `json:"bundle,omitempty"`
	Server string   `json:"server,omitempty"`
	Locked Revision `json:"locked"`
	Latest Revision `json:"latest"`
	// NewlyPossible is the number of rows that it adds to a review's table.
	NewlyPossible int `json:"newly_possible"`
}

// Revision identifies the content of a bundle or a package.
type Revision struct {
	Version string   `json:"version,omitempty"`
	Commit  string   `json:"commit,omitempty"`
	Digest  tree.Sum `json:"digest,omitzero"`
}

// Outdated resolves everything again as Update does, and returns what has moved. It
// downloads no vendored packages, and writes nothing but the cache. What could not be
// resolved is among the result's diagnostics, and does not hide the rest.
func (p *Project) Outdated(ctx context.Context, opts Options) ([]Outdated, *Result, error) {
	if p.Lock == nil {
		return nil, nil, errors.New("there is no lock to compare with; run: bundlec build")
	}
	m := relockMode()
	m.Update, m.SkipUncachedPackages = func(string) bool { return true }, true
	upstream := *p
	cfg, diags := p.inherit(ctx, OpenOptions{Offline: opts.Offline, Progress: opts.Progress, UpdateBase: m.Update})
	upstream.Config, upstream.diags = cmp.Or(cfg, p.Config), slices.Concat(p.diags, diags).Sorted()
	result, err := upstream.compile(ctx, opts, m, output.Discard{})
	if err != nil {
		return nil, nil, err
	}
	// Warnings are about content that the project has not taken yet, and update shows them.
	result.Diagnostics = slices.DeleteFunc(result.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })

	// After an error the result has no lock of its own.
	latest := lock.Of(result.Program)
	// The old files come from the cache alone, so that no repository is asked twice.
	opts.Offline = true
	r := p.newReviewer(ctx, opts, nil)
	defer r.close()
	report := diff.Compare(r.withDocuments(Side{Lock: p.Lock}, latest), latest)
	outdated, uncounted := findOutdated(p.Lock, latest, report)
	return slices.Insert(outdated, 0, outdatedBases(p.Config, upstream.Config, outdated, uncounted)...), result, nil
}

// findOutdated returns the bundles that have moved, and then the packages, and what none of
// them makes possible. What a package does is counted for it, and not for its bundle too.
func findOutdated(locked, latest *lockfile.Lock, report diff.Report) (_ []Outdated, uncounted []diff.Possibility) {
	uncounted = report.NewlyPossible()
	count := func(belongs func(diff.Possibility) bool) int {
		before := len(uncounted)
		uncounted = slices.DeleteFunc(uncounted, belongs)
		return before - len(uncounted)
	}
	var packages []Outdated
	for _, s := range latest.AllServers() {
		if moved, ok := movedPackage(locked.PackagesOf(s.Kind, s.Bundle, s.Key), s); ok {
			moved.NewlyPossible = count(func(p diff.Possibility) bool { return p.Subject == diff.PackagesOf(s) })
			packages = append(packages, moved)
		}
	}
	bundles := []Outdated{}
	for _, name := range slices.Sorted(maps.Keys(latest.Bundles)) {
		before, after := locked.Bundle(name), latest.Bundle(name)
		if before == nil || before.Digest == after.Digest && !patchesMoved(before, after) && !entryChangesContent(report, name, before, after) {
			continue
		}
		bundles = append(bundles, Outdated{
			Kind: "bundle", Name: name, Locked: revisionOf(before), Latest: revisionOf(after),
			NewlyPossible: count(func(p diff.Possibility) bool { return p.Bundle == name }),
		})
	}
	return append(bundles, packages...), uncounted
}

// patchesMoved reports whether other patches apply, as they do when a base has changed its own.
func patchesMoved(before, after *lockfile.Bundle) bool {
	return !after.PatchedDigest.IsZero() && before.PatchedDigest != after.PatchedDigest
}

// entryChangesContent reports whether a catalogue's entry changed what a bundle has, as
// it can by declaring a server. A new commit or description in it does not.
func entryChangesContent(report diff.Report, name string, before, after *lockfile.Bundle) bool {
	if before.Marketplace == nil || after.Marketplace == nil || before.Marketplace.EntryDigest == after.Marketplace.EntryDigest {
		return false
	}
	return slices.ContainsFunc(report.Changes, func(c diff.Change) bool {
		return c.Bundle == name && c.Server == "" && c.Category != diff.Sources
	})
}

func revisionOf(b *lockfile.Bundle) Revision {
	r := Revision{Version: cmp.Or(b.Version, b.Source.Version), Commit: b.Source.Commit, Digest: b.Digest}
	if b.Marketplace != nil && !b.Source.IsPinned() {
		r.Commit = b.Marketplace.Commit
	}
	return r
}

// movedPackage compares a server's packages with the locked ones. The result is named
// after the package, script or project that the server runs, also if only a dependency of that has moved.
func movedPackage(locked *ir.Packages, s lockfile.Server) (Outdated, bool) {
	if locked == nil || s.Packages == nil || locked.SameContent(s.Packages) {
		return Outdated{}, false
	}
	key, name := s.Packages.Launched()
	lockedKey, _ := locked.Launched()
	if file := s.Packages.ListedIn; file != "" {
		key, lockedKey, name = "", "", file
	}
	moved := Outdated{
		Kind: "package", Name: cmp.Or(name, s.Packages.Request), Bundle: s.Bundle, Server: s.Key,
		Locked: Revision{Version: locked.Tree[lockedKey].Version}, Latest: Revision{Version: s.Packages.Tree[key].Version},
	}
	// No version shows the change if a project has no package of its own, or a release has gained a wheel.
	sameVersions := maps.EqualFunc(locked.Tree, s.Packages.Tree, func(a, b ir.Package) bool { return a.Version == b.Version })
	if key == "" || sameVersions {
		moved.Locked.Digest, moved.Latest.Digest = locked.Digest(), s.Packages.Digest()
	}
	return moved, true
}
