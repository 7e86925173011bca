// Package lock is the backend that describes a program as a lockfile.
package lock

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/names"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// Of returns the lock of a program.
func Of(p *ir.Program) *lockfile.Lock {
	l := &lockfile.Lock{
		FormatVersion: lockfile.FormatVersion,
		Extends:       make(map[string]*lockfile.Base),
		Policy:        p.Policy,
		Bundles:       make(map[string]*lockfile.Bundle, len(p.Bundles)),
		Servers:       lockfile.DescribeServers(p.Own),
		Tools:         p.Tools,
		Agents:        p.Agents,
		Targets:       make(map[string]lockfile.Target),
		Platforms:     p.Platforms,
		Python:        p.Python,
	}
	if p.Name != manifest.DefaultName {
		l.Name = p.Name
	}
	if p.MaxNameLength != names.MaxLength {
		l.MaxNameLength = p.MaxNameLength
	}
	l.Settings, l.OwnSettings = settingsDigests(p)
	for _, base := range p.Bases {
		l.Extends[base.Name] = &lockfile.Base{Source: lockfile.SourceOf(base.Source), Policy: base.Policy}
	}
	for _, target := range p.Targets {
		l.Targets[target.Host] = lockfile.Target{Gateway: target.Gateway}
	}
	for _, b := range p.Bundles {
		l.Bundles[b.Name] = bundle(b, len(p.Targets) > 0)
	}
	return l
}

func settingsDigests(p *ir.Program) (merged, own string) {
	switch {
	case len(p.OwnSettings) > 0:
		merged = lockfile.SlowSettingsDigest(tree.SumOf(p.Settings))
	case string(p.Settings) != "{}":
		merged = tree.SumOf(p.Settings).String()
	}
	if len(p.OwnSettings) > 0 && len(p.Targets) > 0 {
		values := make(map[string]json.RawMessage)
		for _, s := range p.OwnSettings {
			values[s.Key] = s.Value
		}
		own = slowDigest("own settings", values)
	}
	return merged, own
}

func slowDigest(place string, values any) string {
	encoded, _ := json.Marshal(values) // Templates and valid JSON always encode.
	return lockfile.SlowDigest(place, tree.SumOf(encoded))
}

// Origin returns the part of a bundle's entry that decides which files it has.
func Origin(b *ir.Bundle) *lockfile.Bundle {
	entry := &lockfile.Bundle{Source: lockfile.SourceOf(b.Source.Location), IncludeFiles: b.IncludeFiles, ExcludeFiles: b.ExcludeFiles}
	if listing := b.Source.Listing; listing != nil {
		entry.Marketplace = &lockfile.Marketplace{
			Name: listing.Marketplace, Source: lockfile.SourceOf(listing.Location), Plugin: listing.Plugin, EntryDigest: listing.Digest,
		}
	}
	return entry
}

func bundle(b *ir.Bundle, hasTargets bool) *lockfile.Bundle {
	entry := Origin(b)
	entry.Digest, entry.Format = b.Digest, string(b.Format)
	entry.Patches, entry.PatchedDigest = b.Patches, b.PatchedDigest
	entry.Version, entry.License = b.About.Version, b.About.License
	entry.Only, entry.Exclude = b.Only, b.Exclude
	entry.Servers = lockfile.DescribeServers(b)
	entry.Packages, entry.HiddenText = b.Packages, b.HiddenText
	entry.Executables = make(map[string]string)
	entry.Content = make(map[string]string)
	entry.Sandboxes = make(map[string]*ir.Sandbox)
	entry.Documents = Documents(b)
	entry.Hooks = hooks(b.Components, (*ir.Component).ID)

	for _, f := range b.Files.With(b.Trimmed...) {
		// Vendored files are covered by their packages' hashes.
		if f.Executable && !b.Packages.Covers(f.Path) {
			entry.Executables[f.Path] = lockfile.ShortDigest(f.Sum)
		}
	}
	for _, c := range b.Components {
		if c.Active() && c.Server() == nil {
			entry.Content[c.ID()] = lockfile.ShortDigest(contentDigest(b, c))
			if sandbox := c.Sandbox(); sandbox != nil {
				entry.Sandboxes[c.ID()] = sandbox
			}
		}
	}
	if len(b.FixedOptions) > 0 {
		entry.Options = slowDigest(ir.Qualified(b.Name, "options"), b.FixedOptions)
	}
	if hasTargets { // A host runs the hooks of the author's manifest for that host.
		for _, alternate := range b.Alternates {
			maps.Copy(entry.Hooks, hooks(alternate.Components, alternate.IDOf))
		}
	}
	return entry
}

func contentDigest(b *ir.Bundle, c *ir.Component) tree.Sum {
	if c.Owns != "" && b.Files.IsDir(c.Owns) {
		return b.Files.Sub(c.Owns).Digest()
	}
	// A component that a catalogue declares has no file. The entry's digest covers it, and
	// hooks get one of their own, so that a review lists their change as code.
	f, ok := b.Files.Lookup(cmp.Or(c.Owns, c.Path))
	if !ok && c.Hooks != nil {
		return tree.SumOf(c.Hooks.Declaration())
	}
	return f.Sum
}

func hooks(components []*ir.Component, idOf func(*ir.Component) string) map[string][]lockfile.Hook {
	found := make(map[string][]lockfile.Hook)
	for _, c := range components {
		key := idOf(c)
		switch {
		case !c.Active():
		case c.Hooks != nil:
			for _, h := range c.Hooks.Handlers {
				action := h.Action
				for _, arg := range h.Args {
					action = template.Join(action, template.Literal(" "), arg)
				}
				found[key] = append(found[key], lockfile.Hook{
					Event: h.Event, Matcher: h.Matcher, Type: h.Type,
					Action: lockfile.RedactAction(h.Type, action.String()), Reads: template.Names(template.Env, action),
				})
			}
		case c.Kind == ir.KindWorkflow:
			found[key] = []lockfile.Hook{{Event: "invocation", Type: "script", Action: c.Path}}
		case c.HookPack != nil:
			for _, event := range c.HookPack.Events {
				found[key] = append(found[key], lockfile.Hook{Event: event, Type: "handler", Action: path.Clean(c.HookPack.Handler), Reads: c.Variables()})
			}
		}
	}
	return found
}
