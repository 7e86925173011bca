package ir

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"

	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// Format names a vendor's bundle format, such as "claude". Package frontends
// has the table of them.
type Format string

// GeneratedDir is the folder of a bundle that holds the files we make for it.
// Sources leave it out, so a generated file never replaces a real one.
const GeneratedDir = ".bundlec"

// Bundle is one plugin.
type Bundle struct {
	Name   string   // the config's label, which is safe as a folder name
	Origin diag.Pos // the declaration in the config
	Source Source
	Format Format
	About  About
	// Metadata has an entry for each manifest of the bundle, whether or not it was chosen.
	Metadata map[Format]Metadata
	// PlainPackage is the bundle's package.json without what would make a host run the
	// bundle as a native plugin. It is nil if there is nothing to take out.
	PlainPackage map[string]json.RawMessage

	// IncludeFiles and ExcludeFiles are the patterns that chose among the source's files.
	IncludeFiles, ExcludeFiles []string
	// Only, unless nil, and Exclude are the patterns that chose among its components.
	Only, Exclude []string
	// Digest covers the files as they came from the source.
	Digest tree.Sum
	// Patches were then applied in order, and PatchedDigest, which is zero without them, covers the result.
	Patches       []Patch
	PatchedDigest tree.Sum
	// Files is what goes into the artifact: the source's files, without those of
	// excluded components, plus generated ones. Contents are present only while
	// the bundle is being compiled.
	Files tree.Tree
	// LeftOut lists what the source held that is no part of the bundle.
	LeftOut []Omission
	// OtherEntries has the files and folders that a catalogue's other entries claim, if the
	// bundle is a whole marketplace. Trimmed is what was taken out of Files for that reason,
	// without contents. The lock still describes it, as the digest does.
	OtherEntries []string
	Trimmed      tree.Tree

	Components []*Component
	// Alternates is the bundle as its other manifests describe it. A host target
	// prefers the author's own version for that host.
	Alternates []Alternate

	Options []Option
	// FixedOptions has the value of each option that the config decides. The others
	// are open: a host that can ask its user for them may do so.
	FixedOptions map[string]template.Template
	// Paths is every path that the bundle's declarations name, for the pass that
	// enforces boundaries.
	Paths []PathRef
	// HiddenText maps each file that a model may read and that holds invisible or
	// direction-changing characters to a description of them.
	HiddenText map[string]string
	// Packages is the pinned tree of the bundle's own npm dependencies, if any.
	Packages *Packages
	// Packed has the paths in the artifact of their layout and archives. PackedFiles is what
	// those unpack to, without contents. It joins Files once the bundle has been written.
	Packed      []string
	PackedFiles tree.Tree
	// MissingPackages names those dependencies if they are neither pinned nor shipped.
	MissingPackages []string
	// Unavailable says why `pin` could not get them. That fails only the servers that
	// run the bundle's code.
	Unavailable diag.List
}

// About is what a bundle says of itself. None of it is trusted or needed.
type About struct {
	Name, Version, Description string
	Author, Homepage, License  string
}

// Metadata is what a manifest says to its vendor's own host, apart from the components.
// Values are as the author wrote them.
type Metadata struct {
	// Fields has the manifest's keys that run nothing, and Listing those of the
	// bundle's entry in a catalogue.
	Fields, Listing []Setting
	// Unread names the keys that we do not know, or whose value has the wrong type.
	Unread []string
	// Options has the declaration of each option, by its name.
	Options      []Setting
	Channels     []Channel
	Dependencies []Dependency
	Features     []Feature
}

// Feature is something that a bundle uses, that is no component, and that only its vendor's
// own host has.
type Feature struct {
	Name, Description string
	Origin            diag.Pos
}

// Channel is an MCP server that may send messages into a session.
type Channel struct {
	Server, DisplayName string
	Options             []Setting // as in Metadata
}

// Alternate is a bundle's components according to a manifest that was not chosen.
type Alternate struct {
	Format     Format
	Components []*Component
}

// IDOf returns the name of one of its components in the lock, such as "hooks:hooks (claude)".
func (a Alternate) IDOf(c *Component) string { return c.ID() + " (" + string(a.Format) + ")" }

// Omission is a file or folder that was left out of a bundle.
type Omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// MayHoldSecrets is the reason for leaving out credentials and one person's settings.
const MayHoldSecrets = "may hold secrets"

// OfOtherEntry is the reason for leaving out part of a marketplace that is one plugin's source.
const OfOtherEntry = "belongs to another entry of the catalogue"

// Option is a value that a bundle asks its user for.
type Option struct {
	Name      string
	Origin    diag.Pos
	Required  bool
	Sensitive bool
	// Default is the bundle's own value, and counts only if HasDefault.
	Default    template.Template
	HasDefault bool
}

// Dependency is another plugin that a bundle says it needs.
type Dependency struct {
	Name, Marketplace, Version string
	Origin                     diag.Pos
}

// PathRef is a path as a declaration wrote it, meant to lie inside the bundle.
type PathRef struct {
	Path   string // relative to the bundle's root, not cleaned
	Field  string // what declared it, such as "skills"
	Origin diag.Pos
	// Owner is the component whose exclusion makes the path irrelevant, or nil.
	Owner *Component
}

// IsWrittenFor reports whether the bundle is in a vendor's format, alone or among others.
func (b *Bundle) IsWrittenFor(format Format) bool {
	_, ok := b.Metadata[format]
	return ok
}

// AuthoredName returns what the bundle's own text calls the plugin.
func (b *Bundle) AuthoredName() string { return cmp.Or(b.About.Name, b.Name) }

// Aliases returns the names by which another bundle may depend on this one.
func (b *Bundle) Aliases() []string {
	aliases := []string{b.Name, b.About.Name}
	if listing := b.Source.Listing; listing != nil {
		aliases = append(aliases, listing.Plugin)
	}
	return aliases
}

// Active yields the bundle's components of one kind that are in the build.
func (b *Bundle) Active(kind Kind) iter.Seq[*Component] {
	return func(yield func(*Component) bool) {
		for _, c := range b.Components {
			if c.Kind == kind && c.Active() && !yield(c) {
				return
			}
		}
	}
}

// WithAlternates yields the bundle's components and then those of its alternates.
func (b *Bundle) WithAlternates() iter.Seq[*Component] {
	all := slices.Clip(b.Components)
	for _, alternate := range b.Alternates {
		all = append(all, alternate.Components...)
	}
	return slices.Values(all)
}

// Qualified returns the project-wide name of something in a bundle:
// "bundle:name", or the bare name for the project's own.
func Qualified(bundle, name string) string {
	if bundle == "" {
		return name
	}
	return bundle + ":" + name
}
