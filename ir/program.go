// Package ir is the intermediate representation: the one form that every bundle takes
// between a frontend and a backend. It holds what a vendor's files mean, not their syntax.
//
// The IR is not stored anywhere, so it may change freely. What is stored has
// its own versioned schema, in packages lockfile and manifest.
package ir

import (
	"encoding/json"
	"iter"
	"slices"

	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/names"
	"github.com/bundlec/bundlec/ir/template"
)

// Program is a whole project after the passes.
type Program struct {
	Name string
	// Bundles is in the order of their names, whichever language declared them.
	Bundles []*Bundle
	// Own holds the servers that the config itself declares. It has no name,
	// source or files.
	Own *Bundle

	// Settings is the bundles' settings and the project's, merged: a JSON object.
	Settings json.RawMessage
	// OwnSettings is the project's alone, in the order of their keys.
	OwnSettings []Setting

	MaxNameLength int
	Tools         names.Rules
	Agents        map[string]names.Rules

	Targets []Target
	// Platforms lists the "os/arch" pairs that vendored packages must serve.
	Platforms []string
	// Python lists the interpreter versions that vendored wheels must serve.
	Python []string
	// Policy has the keys of the config's policy that are not at their defaults, as JSON.
	Policy map[string]json.RawMessage
	// Bases are the configs that the project extends.
	Bases []Base
	// RequirePinned means that no server may run unpinned, in any host.
	RequirePinned bool
	// Protected has the places that decide what runs, which a sandbox must not let a server write.
	Protected []template.Template
}

// Base is a config that the project extends. Policy is as in Program.
type Base struct {
	Name   string
	Source Location
	Policy map[string]json.RawMessage
}

// Target asks for the project as native plugins of one host.
type Target struct {
	Host    string
	Origin  diag.Pos
	Gateway bool // servers go through the gateway
}

// Active yields the components of one kind that are in the build, with their
// bundles; the project's own come last.
func (p *Program) Active(kind Kind) iter.Seq2[*Bundle, *Component] {
	return func(yield func(*Bundle, *Component) bool) {
		for _, b := range p.WithOwn() {
			for c := range b.Active(kind) {
				if !yield(b, c) {
					return
				}
			}
		}
	}
}

// Sandboxed reports whether anything in the build has a sandbox.
func (p *Program) Sandboxed() bool {
	return slices.ContainsFunc(p.WithOwn(), func(b *Bundle) bool {
		return slices.ContainsFunc(b.Components, func(c *Component) bool { return c.Active() && c.Sandbox() != nil })
	})
}

// WithOwn returns the bundles followed by Own.
func (p *Program) WithOwn() []*Bundle {
	return append(slices.Clip(p.Bundles), p.Own)
}
