package ir

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"

	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/template"
)

// Server is what the IR has of both kinds of server.
type Server struct {
	ServerSpec
	// Packages is the pinned tree of a launcher such as npx, and Replacement is the command
	// and arguments that run its program from there. Both are nil unless it is vendored.
	Packages    *Packages
	Replacement []template.Template
	// Unpinnable is set in place of those if resolving showed that no tree can be pinned.
	Unpinnable *Unpinnable
	// Packed has the paths in the artifact of the layout and the archives of PackagesDir.
	Packed []string
	// Unavailable says why `pin` could not get its packages. That fails this server alone,
	// which must not be started.
	Unavailable diag.List
	// Fields has the position of each field that was declared, under our config's
	// name for it, such as "url" or "cwd".
	Fields map[string]diag.Pos
	// Configured says that the config declares the server, or overrides the bundle's declaration.
	Configured bool
	// Other has the keys of its declaration that only its vendor's host understands.
	// Ignored names those that would have a host run or read something outside the lock.
	Other   map[string]json.RawMessage
	Ignored []string
}

// Unpinnable is why `pin` found no tree for a request. The lock keeps it, so that a build,
// which resolves nothing, can give the reason.
type Unpinnable struct {
	Request string `json:"request"`
	Reason  string `json:"reason"`
	Fix     string `json:"fix,omitempty"`
}

// Effective returns the server as it is started: as declared, but with a vendored
// launcher replaced.
func (s *Server) Effective() ServerSpec {
	spec := s.ServerSpec
	if s.Replacement != nil {
		spec.Command, spec.Args = s.Replacement[0], s.Replacement[1:]
	}
	return spec
}

// MCPServer is an MCP server to start or to connect to.
type MCPServer struct {
	Server
	MCPSpec
	// DefaultTransport is what the declaring format means by a URL alone.
	DefaultTransport Transport
	// FixedPrefix says that the config chose the prefix. Only then may it be empty.
	FixedPrefix bool
}

// LSPServer is a language server.
type LSPServer struct {
	Server
	LSPSpec
	// Transport is as declared. The gateway runs only those that use stdio.
	Transport Transport
	// ShortName is the last part of its tools' names.
	ShortName string
}

// The newest version of MCP in each of its eras.
const (
	ModernProtocol = "2026-07-28"
	LegacyProtocol = "2025-11-25"
)

// ProtocolVersions returns the versions of MCP that the gateway speaks, newest first.
func ProtocolVersions() []string {
	return []string{ModernProtocol, LegacyProtocol, "2025-06-18", "2025-03-26", "2024-11-05"}
}

// ServerName is what a user may call a server on the command line.
type ServerName struct {
	Bundle, Key string
	Prefix      string // empty if the server has none
}

// String returns the shortest name that no other MCP server has.
func (n ServerName) String() string { return cmp.Or(n.Prefix, Qualified(n.Bundle, n.Key)) }

// Aliases returns every name for the server. Several servers can share a key.
func (n ServerName) Aliases() []string {
	return []string{n.String(), Qualified(n.Bundle, n.Key), n.Key}
}

// Matches reports whether name is one of the aliases.
func (n ServerName) Matches(name string) bool { return slices.Contains(n.Aliases(), name) }

// Server returns the common part of an MCP or language server, and nil for any
// other component.
func (c *Component) Server() *Server {
	switch {
	case c.MCP != nil:
		return &c.MCP.Server
	case c.LSP != nil:
		return &c.LSP.Server
	}
	return nil
}

// Sandbox returns what confines a server or a hook pack, and nil if nothing does.
func (c *Component) Sandbox() *Sandbox {
	switch {
	case c.Server() != nil:
		return c.Server().Sandbox
	case c.HookPack != nil:
		return c.HookPack.Sandbox
	}
	return nil
}

// Transport returns the transport of an MCP or language server.
func (c *Component) Transport() Transport {
	if c.MCP != nil {
		return c.MCP.Transport
	}
	return c.LSP.Transport
}

// FieldPos returns where a server's field was declared, or failing that the server.
func (c *Component) FieldPos(field string) diag.Pos {
	if pos, ok := c.Server().Fields[field]; ok {
		return pos
	}
	return c.Origin
}

// Rewrite replaces every template of the component by what change returns for
// it. The field is our config's name for the template's place. A template that
// stays the same is not written, so Rewrite can serve concurrent readers.
func (c *Component) Rewrite(change func(field string, t template.Template) template.Template) {
	v := visitor(change)
	switch {
	case c.MCP != nil:
		v.specs(&c.MCP.ServerSpec, &c.MCP.MCPSpec)
	case c.LSP != nil:
		v.specs(&c.LSP.ServerSpec, &c.LSP.LSPSpec)
	case c.Document != nil:
		v.values("text", c.Document.Placeholders)
	case c.HookPack != nil:
		c.HookPack.Sandbox.visit(v)
	case c.Hooks != nil:
		for i := range c.Hooks.Handlers {
			v.one("hooks", &c.Hooks.Handlers[i].Action)
			v.list("hooks", c.Hooks.Handlers[i].Args)
		}
		v.values(HookEnvField, c.Hooks.Env)
	}
}

// Templates yields every template of the component with its field.
func (c *Component) Templates() iter.Seq2[string, template.Template] {
	return func(yield func(string, template.Template) bool) {
		more := true
		c.Rewrite(func(field string, t template.Template) template.Template {
			more = more && yield(field, t)
			return t
		})
	}
}

// Uses reports whether any of the component's templates has a part of the given kind.
func (c *Component) Uses(kind template.Kind) bool {
	for _, t := range c.Templates() {
		if t.Uses(kind) {
			return true
		}
	}
	return false
}

// Variables returns the sorted names of the environment variables that the
// component can read.
func (c *Component) Variables() []string {
	var read []string
	for _, t := range c.Templates() {
		read = append(read, template.Names(template.Env, t)...)
	}
	if s := c.Server(); s != nil {
		read = append(read, s.PassEnv...)
	}
	if c.HookPack != nil {
		read = append(read, c.HookPack.Env...)
	}
	slices.Sort(read)
	return slices.Compact(read)
}
