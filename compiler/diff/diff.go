// Package diff compares two locks as capabilities: what an agent can newly run,
// reach and read, with the riskiest changes first.
//
// Compare makes a Report from the locks alone. CompareFiles finds the changed lines of
// one bundle, which the caller has fetched, and AddFiles puts them in the report. Text,
// Markdown and JSON render it.
package diff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
)

// Category says why a reviewer cares about a change.
type Category string

// The categories.
const (
	Widened    Category = "sandbox-widened" // what a sandbox refused and now allows
	Loosened   Category = "policy-loosened" // what the policy refused and now lets through
	Execution  Category = "execution"       // servers, hooks, executable files and packages
	HiddenText Category = "hidden-text"     // characters that a model reads and a reviewer cannot see
	Access     Category = "access"          // what clients and hosts are allowed
	Tools      Category = "tools"           // pinned definitions
	Content    Category = "content"         // skills and the other components
	Sources    Category = "sources"         // where bundles come from
)

// Action is what happened to a subject.
type Action string

// The actions.
const (
	Added   Action = "added"
	Changed Action = "changed"
	Removed Action = "removed"
)

// Subject is one thing in a lock. Its names are text from bundles and servers.
type Subject struct {
	Category Category `json:"category"`
	Bundle   string   `json:"bundle,omitempty"` // empty for the project's own
	Server   string   `json:"server,omitempty"` // the key of the server that it belongs to
	Kind     string   `json:"kind"`
	Name     string   `json:"name,omitempty"`
}

// Change is what happened to one subject.
type Change struct {
	Action Action `json:"action"`
	Subject
	Fields []Field `json:"fields,omitempty"`
	Files  []File  `json:"files,omitempty"` // the changed files that belong to the subject
	// Unavailable is set on a bundle whose changed lines cannot be shown, and says why.
	Unavailable string `json:"unavailable,omitempty"`
}

// Field is the values that one property of a subject lost and gained.
type Field struct {
	Name    string   `json:"name"`
	Removed []string `json:"removed,omitempty"`
	Added   []string `json:"added,omitempty"`
}

// Report is the changes between two locks, riskiest first.
type Report struct {
	Changes []Change `json:"changes"`
}

// Empty reports whether the locks are the same.
func (r Report) Empty() bool { return len(r.Changes) == 0 }

// Compare returns how after differs from before. A nil lock is an empty one.
func Compare(before, after *lockfile.Lock) Report {
	before = before.CompletedFrom(after)
	changes := append([]Change{}, comparePolicies(before, after)...)
	after = after.CompletedFrom(before) // Only now, so that going back to format 1 hides no policy.
	oldInventory, newInventory := describe(before), describe(after)
	for subject, old := range oldInventory {
		if _, stays := newInventory[subject]; !stays && !old.onlyIfChanged {
			changes = append(changes, Change{Action: Removed, Subject: subject})
		}
	}
	for subject, current := range newInventory {
		old, existed := oldInventory[subject]
		switch {
		case existed:
			fields := slices.Concat(compareFields(old.fields, current.fields), compareFields(old.details, current.details))
			if len(fields) > 0 {
				changes = append(changes, Change{Action: Changed, Subject: subject, Fields: withoutWheelsOfNewVersion(fields)})
			}
		case !current.onlyIfChanged:
			fields := compareFields(nil, current.fields)
			if current.sandbox != nil {
				fields = append(fields, Field{Name: fieldSandbox, Added: []string{current.sandbox.String()}})
			}
			changes = append(changes, Change{Action: Added, Subject: subject, Fields: fields})
		}
	}
	if before != nil { // A project's first lock has no sandbox to widen.
		changes = append(changes, compareSandboxes(oldInventory, newInventory)...)
	}
	changes = append(changes, findHiddenText(changes)...)
	slices.SortFunc(changes, riskiestFirst)
	if len(changes) == 0 && before != nil && after != nil {
		changes = append(changes, compareBytes(before, after)...)
	}
	return Report{changes}
}

// Digests returns the change of something that can only be compared whole.
func Digests(kind string, before, after tree.Sum) Change {
	return Change{Action: Changed, Subject: Subject{Category: Sources, Kind: kind}, Fields: []Field{{fieldDigest, []string{before.String()}, []string{after.String()}}}}
}

// compareBytes catches the differences that describe ignores, such as the order of
// the keys in a schema, so that locks which differ never give an empty report.
func compareBytes(before, after *lockfile.Lock) []Change {
	old, _ := json.Marshal(before) // Unlike Encode, this takes a lock of any size.
	current, _ := json.Marshal(after)
	if bytes.Equal(old, current) {
		return nil
	}
	return []Change{Digests("lockfile", tree.SumOf(old), tree.SumOf(current))}
}

// firstFields are listed before the others, which are in alphabetical order.
var firstFields = []string{fieldCommand, fieldArgs, "cwd", fieldURL, fieldReads, fieldVersion, "exposed as", "description"}

func compareFields(before, after properties) (fields []Field) {
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(firstFields, a), rank(firstFields, b)), cmp.Compare(a, b))
	})
	for _, name := range slices.Compact(names) {
		old, current := before[name], after[name]
		if slices.Equal(old, current) {
			continue
		}
		field := Field{name, without(old, current), without(current, old)}
		if len(field.Removed)+len(field.Added) == 0 { // Only the order or the number changed.
			field.Removed, field.Added = old, current
		}
		fields = append(fields, field)
	}
	return fields
}

func without(values, others []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(v string) bool { return slices.Contains(others, v) })
}

// actionRank puts removals last, since they matter least.
var actionRank = map[Action]int{Added: 0, Changed: 0, Removed: 1}

func riskiestFirst(a, b Change) int {
	categories := []Category{Widened, Loosened, Execution, HiddenText, Access, Tools, Content, Sources}
	kinds := []string{"mcp-server", "lsp-server", "hooks", "hook-pack", "monitor", "workflow", kindExecutable, kindRunnable, kindPackages, kindLSPPackages}
	return cmp.Or(
		cmp.Compare(rank(categories, a.Category), rank(categories, b.Category)),
		cmp.Compare(actionRank[a.Action], actionRank[b.Action]),
		cmp.Compare(rank(kinds, a.Kind), rank(kinds, b.Kind)),
		cmp.Compare(a.Bundle, b.Bundle), cmp.Compare(a.Server, b.Server),
		cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name),
	)
}

func riskiestSubjectFirst(a, b Subject) int {
	return riskiestFirst(Change{Subject: a}, Change{Subject: b})
}

// rank returns the place of v in order, and for all others the place after them.
func rank[T comparable](order []T, v T) int {
	if i := slices.Index(order, v); i >= 0 {
		return i
	}
	return len(order)
}
