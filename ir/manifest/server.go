package manifest

import (
	"encoding/json"
	"iter"
	"slices"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
)

// Server is what MCP and language servers have in common.
type Server struct {
	Bundle string `json:"bundle,omitempty"` // empty for the project's own
	Key    string `json:"key"`
	ir.ServerSpec
	// PythonEnvironments are those that its packages serve, if they are Python's. An
	// interpreter that is one of them takes the place of its command.
	PythonEnvironments []string `json:"python_environments,omitempty"`
}

// MCPServer is an MCP server to start or to connect to.
type MCPServer struct {
	Server
	ir.MCPSpec
}

// Name returns what a user may call the server.
func (s *MCPServer) Name() ir.ServerName {
	return ir.ServerName{Bundle: s.Bundle, Key: s.Key, Prefix: s.Prefix}
}

// LSPServer is a language server that speaks over stdio.
type LSPServer struct {
	Server
	ir.LSPSpec
}

// AnyServer is an *MCPServer or an *LSPServer.
type AnyServer interface {
	Kind() ir.Kind
	Common() *Server
	// References returns all of its templates as one; see ir.Joined.
	References() template.Template
}

// Common implements AnyServer for both kinds.
func (s *Server) Common() *Server { return s }

// Kind implements AnyServer.
func (*MCPServer) Kind() ir.Kind { return ir.KindMCPServer }

// Kind implements AnyServer.
func (*LSPServer) Kind() ir.Kind { return ir.KindLSPServer }

// References implements AnyServer.
func (s *MCPServer) References() template.Template { return ir.Joined(&s.ServerSpec, &s.MCPSpec) }

// References implements AnyServer.
func (s *LSPServer) References() template.Template { return ir.Joined(&s.ServerSpec, &s.LSPSpec) }

// Servers yields the MCP servers and then the language servers.
func (m *Manifest) Servers() iter.Seq[AnyServer] {
	var all []AnyServer
	for i := range m.MCPServers {
		all = append(all, &m.MCPServers[i])
	}
	for i := range m.LSPServers {
		all = append(all, &m.LSPServers[i])
	}
	return slices.Values(all)
}

// storedMCPServer is an MCPServer as a manifest has it. Only the pins differ: their
// tools and prompts are lists, where the lock has objects.
type storedMCPServer struct {
	Server
	ir.MCPSpec
	StoredPins *storedPins `json:"pins,omitempty"`
}

type storedPins struct {
	ir.Pins
	// These hide the members of the same names in ir.Pins.
	ToolList   []storedPin `json:"tools,omitempty"`
	PromptList []storedPin `json:"prompts,omitempty"`
}

type storedPin struct {
	Name string `json:"name"`
	ir.Pin
}

// MarshalJSON implements json.Marshaler.
func (s MCPServer) MarshalJSON() ([]byte, error) {
	asList := func(pins ir.PinsByName) (list []storedPin) {
		for name, pin := range pins.Sorted() {
			list = append(list, storedPin{name, pin})
		}
		return list
	}
	stored := storedMCPServer{Server: s.Server, MCPSpec: s.MCPSpec}
	if p := s.Pins; p != nil {
		stored.StoredPins = &storedPins{*p, asList(p.Tools), asList(p.Prompts)}
	}
	return text.JSON(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *MCPServer) UnmarshalJSON(data []byte) error {
	byName := func(list []storedPin) ir.PinsByName {
		pins := make(ir.PinsByName, len(list))
		for _, pin := range list {
			pins[pin.Name] = pin.Pin
		}
		return pins
	}
	var stored storedMCPServer
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*s = MCPServer{stored.Server, stored.MCPSpec}
	if p := stored.StoredPins; p != nil {
		s.Pins = &p.Pins
		s.Pins.Tools, s.Pins.Prompts = byName(p.ToolList), byName(p.PromptList)
	}
	return nil
}

// BaseVariables returns what every server gets of the gateway's environment,
// besides the LC_ family and what it declares.
func BaseVariables() []string {
	return []string{
		"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "TMPDIR", "TMP", "TEMP",
		"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
		// Windows programs do not start without these.
		"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMFILES", "PROGRAMDATA",
		"USERPROFILE", "USERNAME", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA",
	}
}

// IndexVariables returns the variables that say where a launcher finds packages, by an
// address or by a file of settings. A server that floats gets them, less their logins.
func IndexVariables() []string {
	return []string{
		"UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_CONFIG_FILE",
		"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_NO_INDEX", "PIP_CONFIG_FILE",
		"NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_GLOBALCONFIG",
		"PNPM_CONFIG_REGISTRY", "BUN_CONFIG_REGISTRY", "YARN_NPM_REGISTRY_SERVER",
	}
}
