package ir

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/bundlec/bundlec/ir/names"
	"github.com/bundlec/bundlec/ir/template"
)

// This file is the one declaration of what a server is. The IR embeds these types,
// and the manifest stores them under their JSON names, so a field that is added here
// reaches the gateway with no further work. A field that holds a template also needs
// a line in its type's visit method.

// Transport is how a server is reached.
type Transport string

// The transports that the gateway speaks.
const (
	Stdio          Transport = "stdio"
	SSE            Transport = "sse"
	StreamableHTTP Transport = "streamable-http"
	// HTTPAlias is what most vendors call StreamableHTTP. A pass replaces it.
	HTTPAlias Transport = "http"
)

// The timeouts of a server that declares none.
const (
	DefaultConnectTimeout  = 30 * time.Second
	DefaultRequestTimeout  = 60 * time.Second
	DefaultShutdownTimeout = 5 * time.Second
)

// ServerSpec is what MCP and language servers have in common.
type ServerSpec struct {
	Command template.Template            `json:"command,omitempty"`
	Args    []template.Template          `json:"args,omitempty"`
	Env     map[string]template.Template `json:"env,omitempty"`
	PassEnv []string                     `json:"pass_env,omitempty"` // variables forwarded if they are set
	Cwd     template.Template            `json:"cwd,omitempty"`      // empty means the workspace
	// PackagesDir is the folder of the artifact that ${packages} stands for.
	PackagesDir string `json:"packages,omitempty"`
	// Floats says that the server downloads code that the lock does not cover.
	Floats bool `json:"floats,omitempty"`
	// Sandbox is nil for a server that is not confined.
	Sandbox *Sandbox `json:"sandbox,omitempty"`

	// A timeout of zero means the default.
	ConnectTimeoutMS  int64 `json:"connection_timeout_ms"`
	RequestTimeoutMS  int64 `json:"request_timeout_ms"`
	ShutdownTimeoutMS int64 `json:"shutdown_timeout_ms,omitempty"`
}

// ConnectTimeout returns how long the server has to start or to accept a connection.
func (s *ServerSpec) ConnectTimeout() time.Duration {
	return cmp.Or(time.Duration(s.ConnectTimeoutMS)*time.Millisecond, DefaultConnectTimeout)
}

// RequestTimeout returns how long the server has to answer.
func (s *ServerSpec) RequestTimeout() time.Duration {
	return cmp.Or(time.Duration(s.RequestTimeoutMS)*time.Millisecond, DefaultRequestTimeout)
}

// ShutdownTimeout returns how long a local server has for each step of stopping.
func (s *ServerSpec) ShutdownTimeout() time.Duration {
	return cmp.Or(time.Duration(s.ShutdownTimeoutMS)*time.Millisecond, DefaultShutdownTimeout)
}

// MCPSpec is what an MCP server has besides its ServerSpec.
type MCPSpec struct {
	// Prefix starts its tools' names.
	Prefix string `json:"prefix"`
	// Transport is as declared, and may be empty, an alias or unknown, until the pass
	// that validates servers settles it.
	Transport Transport `json:"transport"`
	// TransportAssumed says that Transport was not declared, so the other HTTP
	// transport is worth a try.
	TransportAssumed bool                         `json:"transport_assumed,omitempty"`
	ProtocolVersion  string                       `json:"protocol_version,omitempty"`
	URL              template.Template            `json:"url,omitempty"`
	Headers          map[string]template.Template `json:"headers,omitempty"`
	OAuth            *OAuth                       `json:"oauth,omitempty"`
	// OnlyTools, unless nil, and HiddenTools are the bundle's own limits on the
	// server's tools, by the names that the server uses.
	OnlyTools   []string `json:"only_tools,omitzero"`
	HiddenTools []string `json:"hidden_tools,omitempty"`
	// Pins is nil for a server that has not been pinned. The manifest stores it in a
	// shape of its own.
	Pins *Pins `json:"-"`
}

// Hides reports whether the bundle's own limits keep a tool from clients.
func (s *MCPSpec) Hides(tool string) bool {
	return slices.Contains(s.HiddenTools, tool) || s.OnlyTools != nil && !slices.Contains(s.OnlyTools, tool)
}

// Narrow makes a server hide also the tools that another does.
func (s *MCPSpec) Narrow(other *MCPSpec) {
	s.HiddenTools = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.HiddenTools, other.HiddenTools))))
	if s.OnlyTools == nil {
		s.OnlyTools = other.OnlyTools
	} else {
		s.OnlyTools = slices.DeleteFunc(slices.Clone(s.OnlyTools), other.Hides)
	}
}

// OAuth is what is known in advance about logging in to a server.
type OAuth struct {
	ClientID     template.Template `json:"client_id,omitempty"`
	ClientSecret template.Template `json:"client_secret,omitempty"`
	Scopes       []string          `json:"scopes,omitempty"`
	CallbackPort int               `json:"callback_port,omitempty"`
	MetadataURL  string            `json:"metadata_url,omitempty"`
	Resource     string            `json:"resource,omitempty"`
	// ClientCredentials selects the grant that needs no browser.
	ClientCredentials bool `json:"client_credentials,omitempty"`

	// These loosen a check of the authorization server, so only the config sets them.

	// Issuer is the one that its metadata must name, in place of the one that its URL implies.
	Issuer string `json:"issuer,omitempty"`
	// AssumePKCE accepts metadata that does not mention PKCE.
	AssumePKCE bool `json:"assume_pkce,omitempty"`
}

// LSPSpec is what a language server has besides its ServerSpec.
type LSPSpec struct {
	// Tools has the names of the gateway's tools for it.
	Tools                 map[names.LSPOperation]string `json:"tools"`
	Languages             map[string]string             `json:"languages"` // file extension, with its dot, to language id
	InitializationOptions json.RawMessage               `json:"initialization_options,omitempty"`
	Settings              json.RawMessage               `json:"settings,omitempty"`
	WorkspaceFolder       template.Template             `json:"workspace_folder,omitempty"`
	MaxRestarts           *int                          `json:"max_restarts,omitempty"` // nil for the default
}

// Spec is one of ServerSpec, MCPSpec and LSPSpec.
type Spec interface{ visit(visitor) }

// visitor is called for each template of something, and returns its replacement. The
// field is our config's name for the template's place.
type visitor func(field string, t template.Template) template.Template

func (s *ServerSpec) visit(v visitor) {
	v.one("command", &s.Command)
	v.list("args", s.Args)
	v.one("cwd", &s.Cwd)
	v.values("env", s.Env)
	s.Sandbox.visit(v)
}

func (s *MCPSpec) visit(v visitor) {
	v.one("url", &s.URL)
	v.values("headers", s.Headers)
	if s.OAuth != nil {
		v.one("oauth", &s.OAuth.ClientID)
		v.one("oauth", &s.OAuth.ClientSecret)
	}
}

func (s *LSPSpec) visit(v visitor) { v.one("workspace_folder", &s.WorkspaceFolder) }

func (v visitor) specs(specs ...Spec) {
	for _, spec := range specs {
		spec.visit(v)
	}
}

// one writes a template only if it changes, so that several readers can visit at once.
func (v visitor) one(field string, t *template.Template) {
	if replacement := v(field, *t); !slices.Equal(replacement, *t) {
		*t = replacement
	}
}

func (v visitor) list(field string, templates []template.Template) {
	for i := range templates {
		v.one(field, &templates[i])
	}
}

func (v visitor) values(field string, templates map[string]template.Template) {
	for _, key := range slices.Sorted(maps.Keys(templates)) {
		if replacement := v(field, templates[key]); !slices.Equal(replacement, templates[key]) {
			templates[key] = replacement
		}
	}
}

// Joined returns all the templates of specs as one, for asking what they refer to.
func Joined(specs ...Spec) (all template.Template) {
	visitor(func(_ string, t template.Template) template.Template {
		all = append(all, t...)
		return t
	}).specs(specs...)
	return all
}
