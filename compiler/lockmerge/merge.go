// Package lockmerge merges the two sides of a lock that git left in conflict.
//
// Most of a lock is derived from the config and the sources, and a build writes
// that again. The merge decides only what a build keeps: each bundle's revision
// and packages, each server's packages and tools, and the assigned names. Each is
// taken whole from one side, or else the user is asked to choose.
//
// New reads the sides, PinOfBase and Complete make the lock that the build starts from,
// and Check makes sure that the build did not have to resolve anything that nobody reviewed.
package lockmerge

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/compiler/source"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
)

// Merge is the merge of one conflict.
type Merge struct {
	// Lock is what a build starts from. It may have entries that the config lacks.
	Lock *lockfile.Lock

	sides versions[lockfile.Lock]
	// fromMarkers says that git did not have the sides, so they were rebuilt.
	fromMarkers bool
	sideNames   map[Side]string
	config      *config.Config
	choices     Choices
	subjects    []string // everything that a choice may name
	diags       diag.List
}

// New begins to merge the lock at path, whose text has conflict markers.
func New(ctx context.Context, path string, conflicted []byte, choices Choices) (*Merge, diag.List) {
	m := &Merge{sideNames: sideNames(conflicted), choices: choices, subjects: []string{everything}}
	if err := m.readSides(ctx, path, conflicted); err != nil {
		fix := redoAdvice
		if errors.Is(err, lockfile.ErrNewer) {
			fix = "upgrade bundlec"
		}
		return nil, diag.List{conflict("the lock has a merge conflict, and %v", err).WithFix("%s", fix)}
	}
	m.Lock = &lockfile.Lock{FormatVersion: lockfile.FormatVersion, Extends: make(map[string]*lockfile.Base)}
	return m, nil
}

// Complete merges the rest of the lock, given the config with all that it inherits.
func (m *Merge) Complete(cfg *config.Config) diag.List {
	m.config = cfg
	for _, b := range cfg.Bundles {
		m.subjects = append(m.subjects, b.Name)
	}
	m.Lock.Bundles = mergeMap(m.sides, func(l *lockfile.Lock) map[string]*lockfile.Bundle { return l.Bundles }, m.mergeBundle)
	m.Lock.Servers = m.mergeServers("", part(m.sides, func(l *lockfile.Lock) *lockfile.Servers { return &l.Servers }), "")
	m.applyNameChoices()
	if m.fromMarkers {
		m.checkMisplacedPins()
	}
	for _, subject := range slices.Sorted(maps.Keys(m.choices)) {
		if !slices.Contains(m.subjects, subject) {
			m.diags.Add(conflict("the conflict has no %q to choose for", subject).WithFix("%s", diag.Suggest(subject, m.subjects[1:])))
		}
	}
	return m.diags
}

// Check reports each way in which the lock that was built from the merge holds
// something that neither side reviewed.
func (m *Merge) Check(built *lockfile.Lock) (diags diag.List) {
	for _, name := range lockfile.PinnedAnew(m.Lock, built) {
		followsBase := func(b config.Bundle) bool { return b.Name == name && b.InBase != "" }
		if m.choices[name] != Anew && !slices.ContainsFunc(m.config.Bundles, followsBase) {
			diags.Add(unpinned("bundle", name))
		}
	}
	return slices.Concat(m.checkBases(built), diags, m.checkPackages(built), m.checkNames(built))
}

func unpinned(noun, name string) diag.Diagnostic {
	return conflict("the merge conflict leaves %s %q with no pin for the source that is now declared", noun, name).
		WithFix("declare it as one side did, or pin it to what its source has today: bundlec build --choose %s=%s", name, Anew)
}

// checkPackages reports packages that were pinned for another request than the
// merged config makes. The build would drop them, and the launcher would run the latest.
func (m *Merge) checkPackages(built *lockfile.Lock) (diags diag.List) {
	merged, ours, theirs := packagesBySubject(m.Lock), packagesBySubject(m.sides.ours), packagesBySubject(m.sides.theirs)
	remaining := packagesBySubject(built)
	for _, subject := range slices.Sorted(maps.Keys(remaining)) {
		if remaining[subject] == nil && merged[subject] != nil && m.choices[subject] == "" {
			d := conflict("the merge conflict leaves %q with %ss that were pinned for another declaration", subject, merged[subject].Noun())
			diags.Add(m.withSides(d, summarize(describePackages(ours[subject])), summarize(describePackages(theirs[subject]))).
				WithFix("%s\nif neither side's fit, they are dropped; then run: bundlec pin", chooseAdvice(subject)))
		}
	}
	return diags
}

// packagesBySubject has an entry for every bundle and server, which is nil if it has no packages.
func packagesBySubject(l *lockfile.Lock) map[string]*ir.Packages {
	packages := make(map[string]*ir.Packages)
	for name, b := range l.Bundles {
		packages[name] = b.Packages
	}
	for _, s := range l.AllServers() {
		packages[serverSubject(s.Kind, s.Bundle, s.Key)] = s.Packages
	}
	return packages
}

func (m *Merge) mergeBundle(name string, v versions[lockfile.Bundle]) *lockfile.Bundle {
	side, discardsOther := m.bundleSide(name, v)
	merged := *v.on(side)
	// If the other side's revision is discarded, so are the pins of its servers.
	var serverSide Side
	if discardsOther {
		serverSide = side
	}
	merged.Servers = m.mergeServers(name, part(v, func(b *lockfile.Bundle) *lockfile.Servers { return &b.Servers }), serverSide)

	// Outside the markers git may have put one side's revision next to the other side's
	// digest. The build then computes the digest again.
	if m.fromMarkers && v.ours != nil && v.theirs != nil && v.ours.Revision() == v.theirs.Revision() && v.ours.Digest != v.theirs.Digest {
		merged.Digest = tree.Sum{}
	}
	if m.choices[name] == Anew {
		merged.Source, merged.Marketplace = lockfile.Source{}, nil
	}
	return &merged
}

// bundleSide returns the side whose pin of a bundle is kept, and whether that
// discards a pin which the other side made.
func (m *Merge) bundleSide(name string, v versions[lockfile.Bundle]) (side Side, discardsOther bool) {
	pins := part(v, bundlePin)
	if v.ours == nil || v.theirs == nil {
		side, _ = newer(pins)
		return side, false
	}
	if chosen := m.choices[name]; chosen == Ours || chosen == Theirs {
		return chosen, true
	}
	side, agreed := newer(pins)
	oursFits, theirsFits := m.isDeclaredAs(name, v.ours), m.isDeclaredAs(name, v.theirs)
	switch {
	case pins.ours.code == pins.theirs.code && agreed:
		return side, false
	case oursFits && !theirsFits:
		return Ours, v.base != nil && *pins.theirs != *pins.base
	case theirsFits && !oursFits:
		return Theirs, v.base != nil && *pins.ours != *pins.base
	case agreed, !oursFits, m.choices[name] == Anew: // If neither fits the config, Check reports it.
		return side, false
	}
	return m.bothMoved(name, "bundle", name, pins), true
}

func (m *Merge) isDeclaredAs(name string, locked *lockfile.Bundle) bool {
	return slices.ContainsFunc(m.config.Bundles, func(b config.Bundle) bool {
		return b.Name == name && source.IsDeclaredAs(m.config, b, locked)
	})
}

// mergeServers merges the servers of a bundle, or the project's own. Unless bundleSide
// is empty, it is the side that they are taken from.
func (m *Merge) mergeServers(bundle string, v versions[lockfile.Servers], bundleSide Side) lockfile.Servers {
	sideOf := func(kind ir.Kind, key string, pins versions[pin]) Side {
		subject := serverSubject(kind, bundle, key)
		m.subjects = append(m.subjects, subject)
		if chosen := cmp.Or(m.choices[subject], bundleSide); chosen != "" && pins.on(chosen) != nil {
			return chosen
		}
		if side, agreed := newer(pins); agreed {
			return side
		}
		return m.bothMoved(subject, "server", ir.Qualified(bundle, key), pins)
	}
	mergeMCP := func(key string, v versions[lockfile.MCPServer]) *lockfile.MCPServer {
		side := sideOf(ir.KindMCPServer, key, part(v, mcpPin))
		return withNewerPrefix(*v.on(side), v)
	}
	mergeLSP := func(key string, v versions[lockfile.LSPServer]) *lockfile.LSPServer {
		side := sideOf(ir.KindLSPServer, key, part(v, lspPin))
		return new(*v.on(side))
	}
	return lockfile.Servers{
		MCPServers: mergeMap(v, func(s *lockfile.Servers) map[string]*lockfile.MCPServer { return s.MCPServers }, mergeMCP),
		LSPServers: mergeMap(v, func(s *lockfile.Servers) map[string]*lockfile.LSPServer { return s.LSPServers }, mergeLSP),
	}
}

func serverSubject(kind ir.Kind, bundle, key string) string {
	return string(kind) + ":" + ir.Qualified(bundle, key)
}

// bothMoved reports that both sides moved a pin, unless the user chose a side for
// everything. It returns the side to go on with.
func (m *Merge) bothMoved(subject, noun, name string, pins versions[pin]) Side {
	if side := m.choices[everything]; side != "" {
		return side
	}
	m.diags.Add(m.withSides(conflict("the two sides of the merge conflict pin %s %q differently", noun, name), pins.ours.summary, pins.theirs.summary).
		WithFix("%s", chooseAdvice(subject)))
	return Ours
}
