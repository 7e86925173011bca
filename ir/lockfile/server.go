package lockfile

import (
	"maps"
	"slices"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/tree"
)

// This file is the lock's view of a server. A new field of ir.ServerSpec, ir.MCPSpec or
// ir.LSPSpec needs a field here, and a line in the function that describes its type.

// Servers is the servers of a bundle or of the project, by key.
type Servers struct {
	MCPServers map[string]*MCPServer `json:"mcp_servers,omitempty"`
	LSPServers map[string]*LSPServer `json:"lsp_servers,omitempty"`
}

// Launch is what a server executes and reads.
type Launch struct {
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Cwd     string   `json:"cwd,omitempty"`
	// Env has the variables that it is given. As with headers, a value that looks
	// like a literal credential is redacted.
	Env     map[string]string `json:"env,omitempty"`
	PassEnv []string          `json:"pass_env,omitempty"`
	// Redacted is a short digest of the bundle's file that declares the server, if
	// any of the server's values is redacted. It shows that one may have changed.
	Redacted string `json:"redacted,omitempty"`
	// Secrets is a slow digest of the redacted values, if the config has a block for the server.
	Secrets string `json:"secrets,omitempty"`
	// Reads lists the variables of the gateway's environment that reach it.
	Reads []string `json:"reads,omitempty"`
	// Sandbox is nil for a server that is not confined.
	Sandbox *ir.Sandbox `json:"sandbox,omitempty"`
	Timeouts
	// Packages is the pinned tree of a launcher such as npx.
	Packages *ir.Packages `json:"packages,omitempty"`
	// Unpinnable says why such a launcher has none.
	Unpinnable *ir.Unpinnable `json:"unpinnable,omitempty"`
}

// Timeouts has those that a server declares.
type Timeouts struct {
	ConnectTimeoutMS  int64 `json:"connection_timeout_ms,omitempty"`
	RequestTimeoutMS  int64 `json:"request_timeout_ms,omitempty"`
	ShutdownTimeoutMS int64 `json:"shutdown_timeout_ms,omitempty"`
}

// MCPServer is what a reviewer needs to know of one MCP server.
type MCPServer struct {
	Prefix string `json:"prefix"`
	// FixedPrefix says that the config chose Prefix.
	FixedPrefix      bool              `json:"fixed_prefix,omitempty"`
	Transport        string            `json:"transport"`
	TransportAssumed bool              `json:"transport_assumed,omitempty"`
	ProtocolVersion  string            `json:"protocol_version,omitempty"`
	URL              string            `json:"url,omitempty"`
	Headers          map[string]string `json:"headers,omitempty"`
	OAuth            *OAuth            `json:"oauth,omitempty"`
	Launch
	OnlyTools   []string `json:"only_tools,omitzero"`
	HiddenTools []string `json:"hidden_tools,omitempty"`
	Pins        *ir.Pins `json:"pins,omitempty"`
}

// OAuth is where a login goes, what it asks for, and which checks are loosened.
type OAuth struct {
	ClientID          string   `json:"client_id,omitempty"`
	ClientSecret      string   `json:"client_secret,omitempty"`
	ClientCredentials bool     `json:"client_credentials,omitempty"`
	Scopes            []string `json:"scopes,omitempty"`
	CallbackPort      int      `json:"callback_port,omitempty"`
	MetadataURL       string   `json:"metadata_url,omitempty"`
	Resource          string   `json:"resource,omitempty"`
	Issuer            string   `json:"issuer,omitempty"`
	AssumePKCE        bool     `json:"assume_pkce,omitempty"`
}

// LSPServer is what a reviewer needs to know of one language server.
type LSPServer struct {
	// Name is the last part of its tools' names.
	Name      string `json:"name"`
	Transport string `json:"transport"`
	Launch
	Extensions []string `json:"extensions,omitempty"`
	// Languages has the language of each of Extensions, in the same order.
	Languages       []string `json:"languages,omitempty"`
	WorkspaceFolder string   `json:"workspace_folder,omitempty"`
	MaxRestarts     *int     `json:"max_restarts,omitempty"`
	// Options is a short digest of its initialization options and settings, or a slow one
	// if the config may have put a secret among them.
	Options string `json:"options,omitempty"`
}

// DescribeServers returns the entries for the servers of a bundle.
func DescribeServers(b *ir.Bundle) Servers {
	found := Servers{
		MCPServers: make(map[string]*MCPServer),
		LSPServers: make(map[string]*LSPServer),
	}
	for c := range b.Active(ir.KindMCPServer) {
		found.MCPServers[c.Name] = describeMCPServer(b, c)
	}
	for c := range b.Active(ir.KindLSPServer) {
		found.LSPServers[c.Name] = describeLSPServer(b, c)
	}
	return found
}

func describeMCPServer(b *ir.Bundle, c *ir.Component) *MCPServer {
	s, hide := c.MCP, new(secrets)
	entry := &MCPServer{
		Prefix: s.Prefix, FixedPrefix: s.FixedPrefix,
		Transport: string(s.Transport), TransportAssumed: s.TransportAssumed, ProtocolVersion: s.ProtocolVersion,
		URL: hide.url(s.URL.String()), Headers: hide.byName(s.Headers),
		Launch:    describeLaunch(c, hide),
		OnlyTools: s.OnlyTools, HiddenTools: s.HiddenTools, Pins: s.Pins,
	}
	if o := s.OAuth; o != nil {
		entry.OAuth = &OAuth{
			ClientID: o.ClientID.String(), ClientSecret: hide.named("client_secret", o.ClientSecret),
			ClientCredentials: o.ClientCredentials, Scopes: o.Scopes, CallbackPort: o.CallbackPort,
			MetadataURL: hide.url(o.MetadataURL), Resource: hide.url(o.Resource),
			Issuer: hide.url(o.Issuer), AssumePKCE: o.AssumePKCE,
		}
	}
	entry.Redacted, entry.Secrets = hide.digests(b, c)
	return entry
}

func describeLSPServer(b *ir.Bundle, c *ir.Component) *LSPServer {
	s, hide := c.LSP, new(secrets)
	entry := &LSPServer{
		Name: s.ShortName, Transport: string(s.Transport), Launch: describeLaunch(c, hide),
		Extensions:      slices.Sorted(maps.Keys(s.Languages)),
		WorkspaceFolder: hide.named("", s.WorkspaceFolder), MaxRestarts: s.MaxRestarts,
	}
	for _, extension := range entry.Extensions {
		entry.Languages = append(entry.Languages, s.Languages[extension])
	}
	options := tree.SumOf(slices.Concat(s.InitializationOptions, []byte{0}, s.Settings))
	if s.Configured && (holdsSecret(s.InitializationOptions) || holdsSecret(s.Settings)) {
		entry.Options = SlowDigest(placeOf(b, c)+" options", options)
	} else if len(s.InitializationOptions)+len(s.Settings) > 0 {
		entry.Options = ShortDigest(options)
	}
	entry.Redacted, entry.Secrets = hide.digests(b, c)
	return entry
}

func describeLaunch(c *ir.Component, hide *secrets) Launch {
	s := c.Server()
	return Launch{
		Command:  hide.named("", s.Command),
		Args:     hide.args(s.Command, s.Args),
		Cwd:      s.Cwd.String(),
		Env:      hide.byName(s.Env),
		PassEnv:  s.PassEnv,
		Reads:    c.Variables(),
		Sandbox:  s.Sandbox,
		Timeouts: Timeouts{s.ConnectTimeoutMS, s.RequestTimeoutMS, s.ShutdownTimeoutMS},
		Packages: s.Packages, Unpinnable: s.Unpinnable,
	}
}
