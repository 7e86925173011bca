package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/config/internal/value"
	"github.com/bundlec/bundlec/ir/diag"
)

// A config is combined with its bases before it is decoded, so a new key inside a block
// is inherited and overridden with no code here. A new top-level key needs a row in inheritance.

// rule combines a config's own value, which may be nil, with those of its bases. What names it in messages.
type rule func(c *combiner, what string, own *value.Node, inherited []*value.Node) *value.Node

type inheritedKey struct {
	name     string
	labelled bool // The rule is then applied to each label.
	combine  rule
}

func inheritance() []inheritedKey {
	return []inheritedKey{
		{"name", false, ownOnly},
		{"extends", true, ownOnly},
		{"marketplace", true, overridable("path", "archive", "git")},
		{"bundle", true, overridable("path", "archive", "git", "marketplace")},
		{"mcp_server", true, overridable("command", "url")},
		{"lsp_server", true, overridable("command")},
		{"target", true, keyByKey},
		{"sandbox", false, inheritSandbox},
		{"settings", false, keyByKey},
		{"platforms", false, union},
		{"python", false, union},
		// Rules are never merged, so none can be lifted. Each stays in its own base, in
		// Config.Bases and Config.Policies, and all of them are applied.
		{"policy", false, ownOnly},
		{"tools", false, inheritOnly("max_name_length")},
		{"agent", true, inheritOnly()},
	}
}

// Inherit returns c combined with the bases that its extends blocks name, each of which
// has been combined with its own.
func (c *Config) Inherit(direct []*Base) (*Config, diag.List) {
	m := &combiner{decoder: &decoder{file: c.File}, bases: new(Config)}
	for _, base := range direct {
		for _, b := range append(slices.Clone(base.Config.Bases), base) {
			if !slices.Contains(m.bases.Bases, b) {
				m.bases.Bases = append(m.bases.Bases, b)
			}
		}
	}
	root := c.root.Clone()
	for _, key := range inheritance() {
		m.inheritKey(root, key, direct)
	}
	combined := m.decode(root)
	combined.Bases, combined.Policies = m.bases.Bases, slices.Clone(c.Policies)
	for _, base := range combined.Bases {
		combined.Policies = append(combined.Policies, base.Config.Policies.Of(base.Name))
	}
	return combined, m.diags
}

type combiner struct {
	*decoder
	bases *Config // It has nothing but Bases.
}

func (c *combiner) inheritKey(root *value.Node, key inheritedKey, direct []*Base) {
	name, kind := key.name, value.Object
	if key.labelled {
		name, kind = blocksKey(c.file, key.name)
	}
	var inherited []*value.Node
	for _, base := range direct {
		theirs := name
		if key.labelled {
			theirs, _ = blocksKey(base.Config.File, key.name)
		}
		if n := base.Config.root.Member(theirs); n != nil {
			inherited = append(inherited, n)
		}
	}
	own := root.Member(name)
	switch {
	case len(inherited) == 0:
	case !key.labelled:
		root.Set(name, key.combine(c, name, own, inherited))
	case own == nil || own.Kind == kind: // The decoder reports any other kind.
		blocks := eachMember(own, inherited, func(label string, own *value.Node, inherited []*value.Node) *value.Node {
			if key.name == "bundle" {
				inherited = c.inOwnLanguage(inherited)
			}
			return key.combine(c, key.name+` "`+label+`"`, own, inherited)
		})
		blocks.Kind = kind
		root.Set(name, blocks)
	}
}

// bundleBlocks returns the types of the labelled blocks inside a bundle's.
func bundleBlocks() []string { return []string{"mcp_server", "lsp_server", "hook_pack"} }

// inOwnLanguage returns bundles with their inner blocks as this config's language has them.
func (c *combiner) inOwnLanguage(bundles []*value.Node) (translated []*value.Node) {
	for _, b := range bundles {
		b = b.Clone()
		for _, blockType := range bundleBlocks() {
			key, kind := blocksKey(c.file, blockType)
			for _, language := range []string{HCLFile, JsonnetFile} {
				theirs, _ := blocksKey(language, blockType)
				servers := b.Member(theirs).Clone()
				delete(b.Members, theirs)
				if servers != nil {
					servers.Kind = kind
					b.Set(key, servers)
				}
			}
		}
		translated = append(translated, b)
	}
	return translated
}

// eachMember returns a copy of own, in which each member that a base has is combined.
func eachMember(own *value.Node, inherited []*value.Node, combine func(key string, own *value.Node, inherited []*value.Node) *value.Node) *value.Node {
	byKey := make(map[string][]*value.Node)
	for _, n := range inherited {
		for key := range n.Members {
			if member := n.Member(key); member != nil {
				byKey[key] = append(byKey[key], member)
			}
		}
	}
	result := own.Clone()
	if own == nil {
		result = inherited[0].Clone()
		clear(result.Members)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		result.Set(key, combine(key, own.Member(key), byKey[key]))
	}
	return result
}

func ownOnly(_ *combiner, _ string, own *value.Node, _ []*value.Node) *value.Node { return own }

// inheritOnly is for a block of which only some keys are inherited.
func inheritOnly(keys ...string) rule {
	return func(c *combiner, what string, own *value.Node, inherited []*value.Node) *value.Node {
		if own != nil && own.Kind != value.Object {
			return own
		}
		return eachMember(own, inherited, func(key string, own *value.Node, inherited []*value.Node) *value.Node {
			if slices.Contains(keys, key) {
				return keyByKey(c, what+"."+key, own, inherited)
			}
			return own
		})
	}
}

func union(_ *combiner, _ string, own *value.Node, inherited []*value.Node) *value.Node {
	if own != nil {
		inherited = append(slices.Clone(inherited), own)
	}
	result := inherited[len(inherited)-1].Clone()
	result.Items = nil
	for _, list := range inherited {
		for _, item := range list.Items {
			if !slices.ContainsFunc(result.Items, func(other *value.Node) bool { return sameValue(item, other) }) {
				result.Items = append(result.Items, item)
			}
		}
	}
	return result
}

// keyByKey merges objects. Any other value of the config's own replaces the bases',
// except that a list of denials, such as a host's permissions.deny, only grows.
func keyByKey(c *combiner, what string, own *value.Node, inherited []*value.Node) *value.Node {
	all := func(is func(*value.Node) bool) bool {
		return (own == nil || is(own)) && !slices.ContainsFunc(inherited, func(n *value.Node) bool { return !is(n) })
	}
	switch {
	case all((*value.Node).HasMembers):
		return eachMember(own, inherited, func(key string, own *value.Node, inherited []*value.Node) *value.Node {
			return keyByKey(c, what+"."+key, own, inherited)
		})
	case strings.HasSuffix(what, ".deny") && all(func(n *value.Node) bool { return n.Kind == value.List }):
		return union(c, what, own, inherited)
	case own == nil:
		return c.agreed(what, inherited)
	}
	for _, n := range inherited {
		if n.Member("deny") != nil || strings.HasSuffix(what, ".deny") && n.Kind == value.List {
			c.diags.Add(diag.Errorf(own.Pos, "base-deny", "%s would drop what the base %q denies", what, n.Base).
				WithNote(n.Pos, "the base's value").WithFix("write %s, which is added to the base's", n.Kind))
		}
	}
	return own
}

// overridable is for blocks that declare something with one of keys. A block that has one
// replaces the inherited block whole, and any other changes only what it sets.
func overridable(keys ...string) rule {
	return func(c *combiner, what string, own *value.Node, inherited []*value.Node) *value.Node {
		switch {
		case own == nil:
			return c.agreed(what, inherited)
		case own.Kind != value.Object || slices.ContainsFunc(keys, func(key string) bool { return own.Member(key) != nil }):
			for _, n := range inherited {
				c.checkSandboxesKept(what, own.Pos, own, n)
			}
			return own
		case isSwitchedOff(own): // It does not matter which is switched off.
			return overlay("", own, inherited[0])
		}
		return overlay("", own, c.agreed(what, inherited))
	}
}

// overlay returns inherited with the keys that own sets, as a bundle's server block is applied.
func overlay(key string, own, inherited *value.Node) *value.Node {
	if !own.HasMembers() || own.Kind != inherited.Kind || key == "oauth" && own.Member("client_id") != nil || key == "sandbox" && isSwitchedOff(inherited) {
		return own
	}
	return eachMember(own, []*value.Node{inherited}, func(name string, mine *value.Node, theirs []*value.Node) *value.Node {
		if mine != nil {
			return overlay(name, mine, theirs[0])
		}
		for other := range own.Members {
			if key == "headers" && strings.EqualFold(name, other) && own.Member(other) != nil {
				return nil
			}
		}
		return theirs[0]
	})
}

// agreed returns the value that the bases give, and reports it if they give several. A
// base that extends another has the last word over that one, by whichever way it is reached.
func (c *combiner) agreed(what string, inherited []*value.Node) *value.Node {
	standing := slices.DeleteFunc(slices.Clone(inherited), func(n *value.Node) bool {
		return slices.ContainsFunc(inherited, func(other *value.Node) bool { return c.bases.Base(other.Base).Config.Base(n.Base) != nil })
	})
	first := standing[0]
	for _, n := range standing[1:] {
		if !sameValue(first, n) {
			c.diags.Add(diag.Errorf(n.Pos, "base-conflict", "the bases %q and %q disagree on %s", first.Base, n.Base, what).
				WithNote(first.Pos, "the other declaration").
				WithFix("declare it in full in the config that extends both; a bundle or a server can also be set to enabled = false there"))
		}
	}
	return first
}

func sameValue(a, b *value.Node) bool {
	return a.Kind == b.Kind && a.Text.String() == b.Text.String() && reflect.DeepEqual(a.Within, b.Within) &&
		slices.EqualFunc(a.Items, b.Items, sameValue) && maps.EqualFunc(a.Members, b.Members, sameValue)
}
