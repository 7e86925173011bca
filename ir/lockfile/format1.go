package lockfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/tree"
)

// This file allows for all that format 1 did not record. A field that is added to
// the lock needs a line here, and a test finds one that has none.

// format1Digits is the length of format 1's short digests.
const format1Digits = 12

// recordsLessThan reports whether l has format 1 and later does not. Either may be nil.
func (l *Lock) recordsLessThan(later *Lock) bool {
	return l != nil && later != nil && l.FormatVersion == 1 && later.FormatVersion != 1
}

// CompletedFrom returns l for comparing with a later lock. If l has format 1, that is a
// copy in which whatever the format did not record is as later has it, so that only real
// changes remain. A bundle or server that l lacks is not filled in, since all of it is
// new. Either lock may be nil.
func (l *Lock) CompletedFrom(later *Lock) *Lock {
	if !l.recordsLessThan(later) {
		return l
	}
	completed := *l // Extends stays empty, since no config of that release had a base.
	completed.Name, completed.Policy, completed.MaxNameLength = later.Name, later.Policy, later.MaxNameLength
	completed.OwnSettings = later.OwnSettings
	if sum, err := tree.ParseSum(l.Settings); err == nil && isSlow(later.Settings) {
		completed.Settings = SlowSettingsDigest(sum)
	}
	completed.Servers = completeServers(l.Servers, later.Servers)
	completed.Bundles = completeEach(l.Bundles, later.Bundles, (*Bundle).complete)
	return &completed
}

// WithDocuments returns l, or if it has format 1, a copy that says what the documents could
// do in each bundle whose files differ in later. read returns nil if it lacks those files.
func (l *Lock) WithDocuments(later *Lock, read func(bundle string) map[string]Document) *Lock {
	if !l.recordsLessThan(later) {
		return l
	}
	recovered := *l
	recovered.Bundles = maps.Clone(l.Bundles)
	for name, b := range l.Bundles {
		current := later.Bundles[name]
		if current == nil || current.BuiltDigest() == b.Digest {
			continue
		}
		documents := read(name)
		// The files also have the documents that the config left out.
		maps.DeleteFunc(documents, func(id string, _ Document) bool {
			// Content never lists a document that only another manifest has.
			_, hasEntry := current.Documents[id]
			isOfOtherManifest := hasEntry && current.Content[id] == ""
			return b.Content[id] == "" && !isOfOtherManifest
		})
		recovered.Bundles[name] = new(*b)
		recovered.Bundles[name].Documents = documents
	}
	return &recovered
}

// DiffersOnlyInFormat reports whether l has format 1, and agrees with a later lock in all
// that the format records.
func (l *Lock) DiffersOnlyInFormat(later *Lock) bool {
	return slices.Equal(ChangedKeys(l.CompletedFrom(later), later), []string{"format_version"})
}

// completeEach returns entries, with a completed copy of each one that later has too.
func completeEach[T any](entries, later map[string]*T, complete func(entry, later *T)) map[string]*T {
	entries = maps.Clone(entries)
	for key, entry := range entries {
		if later[key] != nil {
			entries[key] = new(*entry)
			complete(entries[key], later[key])
		}
	}
	return entries
}

func (b *Bundle) complete(later *Bundle) {
	b.Only, b.Exclude, b.Options = later.Only, later.Exclude, later.Options
	b.Servers = completeServers(b.Servers, later.Servers)
	b.Content, b.Executables = widenEach(b.Content, later.Content), widenEach(b.Executables, later.Executables)
	for id, digest := range b.Content {
		// Format 1 had zeros for hooks that a marketplace's entry declares.
		if digest == strings.Repeat("0", format1Digits) {
			b.Content[id] = cmp.Or(later.Content[id], digest)
		}
	}
	if b.Documents == nil { // Otherwise WithDocuments has them from the bundle's files.
		b.Documents = maps.Clone(later.Documents)
		maps.DeleteFunc(b.Documents, func(id string, _ Document) bool {
			// All that a changed document can do may be new.
			return b.Digest != later.BuiltDigest() && (b.Content[id] == "" || b.Content[id] != later.Content[id])
		})
	}
	if b.Digest != later.BuiltDigest() {
		return // What follows may have come with the new files, so a reviewer must see it.
	}
	b.Hooks, b.Content = withNewKinds(b.Hooks, later.Hooks), withNewKinds(b.Content, later.Content)
	for id, hooks := range b.Hooks {
		if slices.EqualFunc(hooks, later.Hooks[id], sameHookInFormat1) {
			b.Hooks[id] = later.Hooks[id]
		}
	}
	// Format 1 took a monitor's or workflow's file for an ordinary one, which "only" never left out.
	maps.DeleteFunc(b.Executables, func(path, _ string) bool { return later.Executables[path] == "" })
}

// withNewKinds returns entries by "kind:name", with the monitors and workflows of later.
func withNewKinds[T any](entries, later map[string]T) map[string]T {
	all := make(map[string]T)
	maps.Copy(all, entries)
	for id, entry := range later {
		if kind, _, _ := strings.Cut(id, ":"); ir.Kind(kind) == ir.KindMonitor || ir.Kind(kind) == ir.KindWorkflow {
			all[id] = entry
		}
	}
	return all
}

func completeServers(s, later Servers) Servers {
	return Servers{
		MCPServers: completeEach(s.MCPServers, later.MCPServers, (*MCPServer).complete),
		LSPServers: completeEach(s.LSPServers, later.LSPServers, (*LSPServer).complete),
	}
}

func (s *MCPServer) complete(later *MCPServer) {
	s.Launch.complete(&later.Launch)
	s.TransportAssumed, s.ProtocolVersion = later.TransportAssumed, later.ProtocolVersion
	if s.OAuth != nil && later.OAuth != nil {
		s.OAuth = new(*s.OAuth)
		s.OAuth.ClientSecret, s.OAuth.ClientCredentials = later.OAuth.ClientSecret, later.OAuth.ClientCredentials
		s.OAuth.CallbackPort = later.OAuth.CallbackPort
	}
}

func (s *LSPServer) complete(later *LSPServer) {
	s.Launch.complete(&later.Launch)
	s.Languages, s.WorkspaceFolder, s.MaxRestarts = later.Languages, later.WorkspaceFolder, later.MaxRestarts
	s.Options = widen(s.Options, later.Options)
	if s.Options != "" && isSlow(later.Options) { // One cannot be computed from the other.
		s.Options = later.Options
	}
}

func (l *Launch) complete(later *Launch) {
	l.PassEnv, l.Timeouts, l.Secrets = later.PassEnv, later.Timeouts, later.Secrets
	l.Unpinnable = later.Unpinnable
	l.Args = slices.Clone(l.Args)
	for i, isScript := range redact.Scripts(later.Command, later.parsedArgs()) {
		if isScript && i < len(l.Args) && sameScriptInFormat1(l.Args[i], later.Args[i]) {
			l.Args[i] = later.Args[i]
			if later.Redacted == "" { // The mask covered no credential.
				l.Redacted = ""
			}
		}
	}
	// Format 1 redacted fewer values. The bundle's own digest covers the same file.
	l.Redacted = cmp.Or(widen(l.Redacted, later.Redacted), later.Redacted)
}

// widen returns later if a short digest of format 1 is its start, and otherwise that digest.
func widen(digest, later string) string {
	if len(digest) == format1Digits && strings.HasPrefix(later, digest) {
		return later
	}
	return digest
}

func widenEach(digests, later map[string]string) map[string]string {
	digests = maps.Clone(digests)
	for key, digest := range digests {
		digests[key] = widen(digest, later[key])
	}
	return digests
}
