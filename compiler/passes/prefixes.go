package passes

import (
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/names"
)

// assignPrefixes gives each MCP server the prefix of its tools, and each
// language server its short name. What the lock has assigned stays assigned.
func assignPrefixes(l *linker) {
	owners := l.fixedPrefixes()
	reserved := slices.Collect(maps.Keys(owners))

	var servers []*ir.Component
	var requests []names.Server
	for b, c := range l.Active(ir.KindMCPServer) {
		if c.MCP.FixedPrefix {
			continue
		}
		request := names.Server{Bundle: b.Name, Key: c.Name}
		if locked := l.Lock.ServersOf(b.Name).MCPServers[c.Name]; locked != nil && !locked.FixedPrefix {
			request.Held = locked.Prefix
		}
		if taker := owners[strings.ToLower(request.Held)]; taker != nil {
			l.diags.Add(prefixTaken(taker, c.Origin, "the lock gives it to this server"))
		}
		servers, requests = append(servers, c), append(requests, request)
	}
	for i, prefix := range names.Prefixes(requests, l.MaxNameLength, reserved...) {
		servers[i].MCP.Prefix, owners[strings.ToLower(prefix)] = prefix, servers[i]
	}
	for i, c := range servers {
		wanted := l.naturalPrefix(c)
		if owner := owners[strings.ToLower(wanted)]; owner != nil && owner != c {
			l.diags.Add(diag.Warnf(c.Origin, "prefix-collision", "server %q gets the prefix %q, since %q is taken",
				ir.Qualified(requests[i].Bundle, c.Name), c.MCP.Prefix, wanted).
				WithNote(owner.FieldPos("prefix"), "this server has it").
				WithFix("both work; to choose the name, set prefix in an mcp_server block for this server"))
		}
	}
	l.assignShortNames()
}

// fixedPrefixes checks the prefixes that the config chose, and returns their
// servers by lower-case prefix.
func (l *linker) fixedPrefixes() map[string]*ir.Component {
	owners := make(map[string]*ir.Component)
	limit := names.PrefixLimit(l.MaxNameLength)
	for _, c := range l.Active(ir.KindMCPServer) {
		prefix := c.MCP.Prefix
		switch earlier := owners[strings.ToLower(prefix)]; {
		case prefix == "":
		case !names.Valid(prefix, limit):
			l.diags.Add(diag.Errorf(c.FieldPos("prefix"), "invalid-prefix", "%q cannot start a tool's name", prefix).
				WithFix(`use a letter and then letters, digits, "_" or "-", at most %d in all`, limit))
		case earlier != nil:
			l.diags.Add(prefixTaken(c, earlier.FieldPos("prefix"), "it is also chosen here"))
		default:
			owners[strings.ToLower(prefix)] = c
		}
	}
	return owners
}

func prefixTaken(c *ir.Component, other diag.Pos, note string) diag.Diagnostic {
	return diag.Errorf(c.FieldPos("prefix"), "prefix-taken", "the prefix %q belongs to another server", c.MCP.Prefix).
		WithNote(other, "%s", note).
		WithFix("give one of the two a different prefix")
}

// naturalPrefix returns the prefix that a server would have if it were alone.
func (l *linker) naturalPrefix(c *ir.Component) string {
	return names.Prefixes([]names.Server{{Key: c.Name}}, l.MaxNameLength)[0]
}

func (l *linker) assignShortNames() {
	var servers []*ir.LSPServer
	var requests []names.Server
	for b, c := range l.Active(ir.KindLSPServer) {
		request := names.Server{Bundle: b.Name, Key: c.Name}
		if locked := l.Lock.ServersOf(b.Name).LSPServers[c.Name]; locked != nil {
			request.Held = locked.Name
		}
		servers, requests = append(servers, c.LSP), append(requests, request)
	}
	shortNames := names.Prefixes(requests, l.MaxNameLength)
	for i, tools := range names.LSPTools(shortNames, l.MaxNameLength) {
		servers[i].ShortName, servers[i].Tools = shortNames[i], tools
	}
}
