// Package config reads a project's declaration, in HCL or Jsonnet, into one model.
package config

import (
	"encoding/json"

	"github.com/bundlec/bundlec/compiler/config/internal/value"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/template"
)

// Field is a value together with where it was written.
type Field[T any] struct {
	Value T
	Pos   diag.Pos
	Set   bool // false if the config does not mention it
}

// FieldOf returns a field that no file declares. It is set unless value is empty.
func FieldOf[S ~string](value S) Field[S] { return Field[S]{Value: value, Set: value != ""} }

// Or returns the value, or fallback if the field is not set.
func (f Field[T]) Or(fallback T) T {
	if f.Set {
		return f.Value
	}
	return fallback
}

// Words is a list of names or patterns, each with its own position.
type Words []Field[string]

// Values returns the words without their positions.
func (w Words) Values() []string {
	var values []string
	for _, word := range w {
		values = append(values, word.Value)
	}
	return values
}

// Config is a whole project. Labelled blocks are sorted by label, since a
// Jsonnet object has no order and both languages must give the same bytes.
type Config struct {
	File string // "bundles.hcl" or "bundles.jsonnet"
	// Name is the project's, and that of the marketplaces it emits.
	Name         string
	Marketplaces []Marketplace
	Bundles      []Bundle
	Servers
	// Sandbox is the default for every local server and hook pack.
	Sandbox  Field[Sandbox]
	Tools    Tools
	Agents   []Agent
	Settings Field[json.RawMessage] // an object, with sorted keys
	Targets  []Target
	// Policies has the config's own, those of its bases, and any from --policy. Each must be satisfied.
	Policies Policies
	// Platforms lists the "os/arch" pairs, in Go's words, that vendored packages
	// must serve.
	Platforms Words
	// Python lists the interpreter versions, such as "3.12", that vendored wheels must serve.
	Python Words

	// Extends is the config's own extends blocks. Bases is every config that it inherits
	// from, each after those that it extends in turn.
	Extends []Extends
	Bases   []*Base

	root *value.Node
}

// Locations returns that of each base, marketplace and bundle.
func (c *Config) Locations() (all []Location) {
	for _, b := range c.Bases {
		all = append(all, b.Location)
	}
	for _, m := range c.Marketplaces {
		all = append(all, m.Location)
	}
	for _, b := range c.Bundles {
		all = append(all, b.Location)
	}
	return all
}

// Block is the label and place of a labelled block.
type Block struct {
	Name string
	Pos  diag.Pos
	// Base names the base whose block it is. It is empty for the project's own.
	Base string
}

func (b Block) label() string { return b.Name }

// Location is where files come from. At most one of Path, Archive and Git is set.
type Location struct {
	Path    Field[string]
	Archive Field[string]
	Git     Field[string]
	Ref     Field[string]
	Subdir  Field[string]

	// InBase names the fetched base in whose source the files lie, if they do. The fields
	// above then name that source, and those below give its pin.
	InBase                          string
	Commit, Integrity, InnerArchive string
}

// Marketplace is a catalogue of plugins.
type Marketplace struct {
	Block
	Location
	Format Field[ir.Format]
}

// Bundle is one plugin to compile, from a Location or a Marketplace.
type Bundle struct {
	Block
	Location
	Marketplace Field[string] // the label of a declared marketplace
	Plugin      Field[string] // defaults to the bundle's label
	Format      Field[ir.Format]
	Enabled     Field[bool]
	// InitialCommit stands in for the pin of its repository or marketplace while the lock
	// lacks the bundle. InitialPluginCommit does so for a repository that the catalogue names.
	InitialCommit, InitialPluginCommit Field[string]

	Only                       Field[Words] // "kind:name" globs
	Exclude                    Words
	IncludeFiles, ExcludeFiles Words    // path globs
	Patches                    Words    // paths of diffs, in the order in which they apply
	PatchesIn                  Location // the fetched base that Patches lie in, if they do
	Options                    map[string]Field[template.Template]
	// Servers change only the fields that they set.
	Servers
	HookPacks []HookPack
}

// Servers is the server blocks of the project or of one bundle.
type Servers struct {
	MCPServers []Server[ir.MCPServer]
	LSPServers []Server[ir.LSPServer]
}

// Server is a server block. It holds only the keys that the block sets.
type Server[S any] struct {
	Block
	Enabled Field[bool]
	Sandbox Field[Sandbox]
	// Declared is the block applied to an empty server.
	Declared S

	node *value.Node
	read func(*object, *S)
}

// ApplyTo sets on a server the keys that the block has, and leaves the rest.
func (s Server[S]) ApplyTo(target *S) {
	// The block was read once already, so this finds no fault.
	s.read(&object{decoder: new(decoder), node: s.node}, target)
}

// Tools is a tools block. An agent's has no MaxNameLength.
type Tools struct {
	Profile       Field[string] // minimal, coding, messaging or full
	Allow         Field[Words]
	Deny          Words
	MaxNameLength Field[int]
}

// Agent is a named narrowing of the tools.
type Agent struct {
	Block
	Tools Tools
}

// Target asks for native plugins of the host that is its label.
type Target struct {
	Block
	Gateway Field[bool]
}

// Policy is what the project refuses. An allow list that is set but empty
// allows nothing.
type Policy struct {
	RequirePinned         Field[bool]
	RequireSandbox        Field[bool]
	AllowedSourceHosts    Field[Words]
	AllowedURLHosts       Field[Words]
	AllowedCommands       Field[Words]
	AllowedInlineCommands Field[Words]
	AllowedGrants         Field[Words]
	ForbiddenKinds        Words
	ForbiddenVariables    Words
	// MaxContextTokens caps the estimate of what is in a model's context in every session.
	MaxContextTokens Field[int]
	// AcceptedWarnings are globs over "code" and "bundle:code".
	AcceptedWarnings Words

	// Values has each key that is not at its default, as the lock records it.
	Values map[string]json.RawMessage

	// Base names the base whose policy it is, and File the file that --policy gave.
	// The project's own has neither.
	Base, File string
}
