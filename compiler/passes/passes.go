// Package passes turns what the frontends found into what the backends emit.
//
// There are two tables. Bundle passes see one bundle with its files' contents,
// and run for many bundles at once. Program passes run afterwards, and see every
// bundle but no contents. A pass reports problems and carries on, so that one
// run shows them all.
package passes

import (
	"context"

	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/compiler/hookjs"
	"github.com/bundlec/bundlec/compiler/npm"
	"github.com/bundlec/bundlec/compiler/python"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
)

// Inputs is what the passes need besides the bundles.
type Inputs struct {
	Config *config.Config
	// Lock is the previous one, or nil. It holds pins and assigned names.
	Lock *lockfile.Lock
	Mode

	NPM    *npm.Ecosystem
	Python *python.Ecosystem
	// Emit writes a file of the artifact, unless it has been written. Packages go there as
	// they arrive, so that a whole tree is never in memory.
	Emit func(tree.File)
	// Progress, unless nil, is told of slow work as it starts.
	Progress func(string)
}

// Mode is how the passes differ between commands. The zero Mode is that of a build.
type Mode struct {
	// Partial says that some bundles or tools are not known, so that a name which
	// matches none of them is no mistake.
	Partial bool
	// AllowUnpinned suspends require_pinned, for the commands through which a project
	// comes to satisfy it.
	AllowUnpinned bool
	// AllowOverCap makes a warning of max_context_tokens. A project gets back under the cap
	// by denying tools or excluding components, which have no names until they are locked.
	AllowOverCap bool
	// SkipUncachedPackages leaves out the packages that would have to be downloaded.
	// The artifact is then incomplete.
	SkipUncachedPackages bool
	// Pin, unless nil, selects the servers whose packages are resolved if the lock has
	// none that fit. A nil server stands for the bundle's own dependencies.
	Pin func(b *ir.Bundle, server *ir.Component) bool
	// Update, unless nil, selects the bundles whose pins are resolved again. The
	// project's own servers are bundle "".
	Update func(bundle string) bool
}

// Updates reports whether a bundle's pins are resolved again.
func (m Mode) Updates(bundle string) bool { return m.Update != nil && m.Update(bundle) }

// pass is a named step over a T.
type pass[T any] struct {
	name string
	run  func(*T)
	// after names the passes that must run before this one. A test checks the order.
	after []string
}

var bundlePasses = []pass[bundleState]{
	{"overrides", applyOverrides, nil},
	{"selection", selectComponents, []string{"overrides"}},
	{"options", fillOptions, []string{"overrides", "selection"}},
	{"boundaries", checkBoundaries, []string{"options"}},
	{"servers", validateServers, []string{"options"}},
	{"settings", removeCommandSettings, []string{"selection"}},
	{"features", checkFeatures, nil},
	{"sandbox", settleSandboxes, []string{"options", "servers"}},
	{"policy", enforcePolicy, []string{"servers", "sandbox"}},
	{"hook-packs", func(b *bundleState) { hookjs.CompilePacks(b.Bundle) }, []string{"policy"}},
	{"prune", pruneFiles, []string{"selection", "hook-packs"}},
	{"hidden-text", findHiddenText, []string{"prune"}},
	{"measure-documents", measureDocuments, []string{"policy"}},
	{"vendor", vendorPackages, []string{"policy", "hidden-text"}},
	{"floating", reportFloating, []string{"vendor"}},
	{"trim", func(b *bundleState) { Trim(b.Bundle) }, []string{"prune", "hidden-text", "vendor"}},
}

var programPasses = []pass[programState]{
	{"dependencies", checkDependencies, nil},
	{"inherited-limits", keepInheritedLimits, nil},
	{"pins", restorePins, nil},
	{"prefixes", assignPrefixes, nil},
	{"tool-names", assignToolNames, []string{"pins", "prefixes"}},
	{"access", resolveAccess, []string{"inherited-limits", "tool-names"}},
	{"measure-tools", measureTools, []string{"access"}},
	{"context-cap", capContext, []string{"measure-tools"}},
	{"protected-places", protectPlaces, nil},
	{"merge-settings", mergeSettings, nil},
}

// bundleState is a bundle on its way through the bundle passes.
type bundleState struct {
	*ir.Bundle
	Inputs
	suggester
	ctx      context.Context
	declared config.Bundle
	diags    diag.List
	// dependenciesSkipped says that the bundle's own packages are pinned, but were not cached.
	dependenciesSkipped bool
	// dependenciesUnpinned says that they were reported in a way that fails require_pinned.
	dependenciesUnpinned bool
	// recognized has the servers whose own command an ecosystem has vendored or reported.
	recognized map[*ir.Component]bool
}

// Bundle runs the bundle passes on b, given its block in the config.
func Bundle(ctx context.Context, b *ir.Bundle, declared config.Bundle, in Inputs) diag.List {
	state := &bundleState{Bundle: b, Inputs: in, ctx: ctx, declared: declared, recognized: make(map[*ir.Component]bool)}
	for _, p := range bundlePasses {
		p.run(state)
	}
	for _, c := range b.Components {
		if c.Status != ir.Excluded {
			state.diags.Add(c.Diagnostics...)
		}
	}
	return state.diags
}

// Own returns the project's own servers as a bundle that has been through the
// bundle passes.
func Own(ctx context.Context, in Inputs) (*ir.Bundle, diag.List) {
	own := &ir.Bundle{}
	add := func(kind ir.Kind, block config.Block) *ir.Component {
		c := &ir.Component{Kind: kind, Name: block.Name, Path: block.Pos.File, Origin: block.Pos, Status: ir.Mapped}
		own.Components = append(own.Components, c)
		return c
	}
	for _, s := range in.Config.MCPServers {
		add(ir.KindMCPServer, s.Block).MCP = &ir.MCPServer{DefaultTransport: ir.SSE}
	}
	for _, s := range in.Config.LSPServers {
		add(ir.KindLSPServer, s.Block).LSP = &ir.LSPServer{}
	}
	// A declaration is an override of an empty server.
	return own, Bundle(ctx, own, in.Config.BlockOf(""), in)
}

// programState is a program on its way through the program passes.
type programState struct {
	*ir.Program
	Inputs
	suggester
	diags diag.List
}

// Program runs the program passes. They can be run again on the same program with
// another lock, which is how new pins get their names.
func Program(program *ir.Program, in Inputs) diag.List {
	state := &programState{Program: program, Inputs: in}
	for _, p := range programPasses {
		p.run(state)
	}
	return state.diags
}

// maxSuggestions bounds the work for a generated config that repeats a mistake,
// since each suggestion compares a word with every name.
const maxSuggestions = 20

// suggester advises on misspelled names, up to maxSuggestions times.
type suggester struct{ made int }

func (s *suggester) suggest(word string, valid func() []string) string {
	s.made++
	if s.made > maxSuggestions {
		return "correct it, or remove it"
	}
	return diag.Suggest(word, valid())
}
