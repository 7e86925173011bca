package lockmerge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// pin is what was reviewed of one bundle or server, as fingerprints that can be
// compared. Both always come from the same side, and one that is not pinned is empty.
type pin struct {
	// code is a bundle's revision, or a server's packages.
	code string
	// recorded is what was read from that code: a bundle's packages, or a server's tools.
	recorded string
	// summary describes the pin to the user.
	summary string
}

// newer returns the side that moved the pin. It returns false if both sides moved
// the pin, or if they differ and there is no base to say which one did.
func newer(pins versions[pin]) (side Side, agreed bool) {
	switch {
	case pins.ours == nil:
		return Theirs, true
	case pins.theirs == nil, *pins.ours == *pins.theirs:
		return Ours, true
	case pins.base != nil && *pins.base == *pins.ours, pins.base == nil && pins.theirs.extends(pins.ours):
		return Theirs, true
	case pins.base != nil && *pins.base == *pins.theirs, pins.base == nil && pins.ours.extends(pins.theirs):
		return Ours, true
	}
	return Ours, false
}

// extends reports whether p pins everything that other does, and in the same way.
func (p *pin) extends(other *pin) bool {
	return cmp.Or(other.code, p.code) == p.code && cmp.Or(other.recorded, p.recorded) == p.recorded
}

func bundlePin(b *lockfile.Bundle) *pin {
	p := &pin{recorded: fingerprint(b.Packages), summary: summarize(b.Revision().String(), describePackages(b.Packages))}
	if revision := b.Revision(); !revision.IsZero() {
		p.code = fingerprint(&revision)
	}
	return p
}

func mcpPin(s *lockfile.MCPServer) *pin {
	p := &pin{code: fingerprint(s.Packages)}
	tools := ""
	if s.Pins != nil {
		// Exposed names follow the prefix, and are no part of what the server offered.
		p.recorded = fingerprint(withoutExposedNames(s.Pins))
		tools = fmt.Sprintf("%s (digest %.12s)", text.Count(len(s.Pins.Tools), "pinned tool"), p.recorded)
	}
	p.summary = summarize(describePackages(s.Packages), tools)
	return p
}

func lspPin(s *lockfile.LSPServer) *pin {
	return &pin{code: fingerprint(s.Packages), summary: summarize(describePackages(s.Packages))}
}

// withNewerPrefix returns a copy of server with the prefix of whichever side changed it.
func withNewerPrefix(server lockfile.MCPServer, v versions[lockfile.MCPServer]) *lockfile.MCPServer {
	renamed := func(s *lockfile.MCPServer) bool {
		return s != nil && v.base != nil && (s.Prefix != v.base.Prefix || s.FixedPrefix != v.base.FixedPrefix)
	}
	other := v.ours
	if !renamed(other) {
		other = v.theirs
	}
	if renamed(&server) || !renamed(other) {
		return &server
	}
	server.Prefix, server.FixedPrefix = other.Prefix, other.FixedPrefix
	if server.Pins != nil {
		server.Pins = withoutExposedNames(server.Pins) // The build derives them from the new prefix.
	}
	return &server
}

func withoutExposedNames(pins *ir.Pins) *ir.Pins {
	unnamed := pins.Clone()
	for _, byName := range []ir.PinsByName{unnamed.Tools, unnamed.Prompts} {
		for name := range byName {
			byName.Expose(name, "")
		}
	}
	return unnamed
}

// fingerprint returns a digest in hexadecimal that ignores layout, or nothing for nil.
func fingerprint[T any](v *T) string {
	if v == nil {
		return ""
	}
	compact, _ := json.Marshal(v) // What was decoded can be encoded.
	return tree.SumOf(compact).Hex()
}

func describePackages(p *ir.Packages) string {
	if p == nil {
		return ""
	}
	described := fmt.Sprintf("%s (digest %.12s)", text.Count(len(p.Tree), p.Noun()), fingerprint(p))
	if key, name := p.Launched(); key != "" {
		return fmt.Sprintf("%s@%s in %s", name, p.Tree[key].Version, described)
	}
	return described
}

func summarize(parts ...string) string {
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "), "no pin")
}
