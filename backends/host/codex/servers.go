package codex

import (
	"maps"
	"path"
	"slices"

	"github.com/bundlec/bundlec/backends/host/plugin"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
)

// server is an entry in Codex's format, in which nothing is expanded: a variable reaches
// a server only under its own name, or as a whole header.
type server struct {
	plugin.Launch
	Variables []string `json:"env_vars,omitempty"`

	Headers         map[string]string `json:"http_headers,omitempty"`
	HeaderVariables map[string]string `json:"env_http_headers,omitempty"`
	BearerVariable  string            `json:"bearer_token_env_var,omitempty"`
	OAuth           oauth             `json:"oauth,omitzero"`
	Scopes          []string          `json:"scopes,omitempty"`
	Resource        string            `json:"oauth_resource,omitempty"`

	StartupSeconds float64  `json:"startup_timeout_sec,omitempty"`
	ToolSeconds    float64  `json:"tool_timeout_sec,omitempty"`
	OnlyTools      []string `json:"enabled_tools,omitzero"`
	HiddenTools    []string `json:"disabled_tools,omitempty"`
}

type oauth struct {
	ClientID     string `json:"client_id,omitempty"`
	CallbackPort int    `json:"callback_port,omitempty"`
}

// ServerName leaves out the plugin, since all plugins' keys share one namespace.
func (b backend) ServerName(_, key string) string { return b.ToolName("", key, "") }

// writeServers writes the entries, and returns the plugin's identity, which covers them.
//
// A server can find its plugin only by being started there, but the gateway must start
// in the workspace. So its entry names the plugin's folder in Codex's cache, and since
// that holds the version, the entries are written again once the version is known.
func writeServers(p *plugin.Plugin) (id plugin.Identity, hasServers bool) {
	servers := plugin.Servers(p, ir.KindMCPServer, mcpFile, mcpServer)
	plugin.WriteServers(p, mcpFile, servers)
	id = p.Identity()
	for _, it := range p.Items {
		if entry, written := servers[it.HostName]; written && it.Gateway != nil {
			entry.Fields.Launch = it.LaunchGateway(path.Join(p.Host.PluginCache, p.Marketplace, p.Name, id.Version))
			entry.Fields.Args = append(entry.Fields.Args, "--expand")
			servers[it.HostName] = entry
		}
	}
	plugin.WriteServers(p, mcpFile, servers)
	return id, len(servers) > 0
}

func mcpServer(p *plugin.Plugin, it *plugin.Item) server {
	s := it.MCP
	entry := server{StartupSeconds: float64(it.Server().ConnectTimeoutMS) / 1000, ToolSeconds: float64(it.Server().RequestTimeoutMS) / 1000}
	if s != nil {
		entry.OnlyTools, entry.HiddenTools = s.OnlyTools, s.HiddenTools
	}
	switch {
	case it.Gateway != nil:
		entry.Variables = slices.Concat([]string{"CODEX_HOME"}, plugin.GatewayVariables(it.Server()), it.Variables())
		if s != nil && s.Transport != ir.Stdio {
			it.Remark("Codex takes it for a local server, and offers it the capabilities of one")
		}
		if p.SharesData(it) {
			it.Note("its data folder is not the one that Codex gives the plugin's hooks")
		}
	case s.Transport == ir.Stdio:
		entry.Launch, entry.Variables = local(p, it)
	case s.Transport == ir.SSE && !s.TransportAssumed:
		it.Drop("Codex does not speak SSE, which the gateway would")
	default:
		remote(p, it, &entry)
	}
	return entry
}

// local returns what starts a local server, and the variables to forward to it.
func local(p *plugin.Plugin, it *plugin.Item) (plugin.Launch, []string) {
	s := *it.Direct
	forwarded := slices.Clone(s.PassEnv)
	s.Env = maps.Clone(s.Env)
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if variable(s.Env[name], "") == name {
			forwarded = append(forwarded, name)
			delete(s.Env, name)
		}
	}
	// Codex has no placeholders, so a path must be relative to the working directory. A
	// server can therefore refer to its bundle or to the workspace, but not to both.
	cwd, inBundle := plugin.InBundle(s.Cwd)
	if slices.Equal(s.Cwd, template.Ref(template.Workspace)) || inBundle {
		s.Cwd = nil
	}
	var usesBundle, usesWorkspace bool
	relativePath := func(part template.Part) (string, bool) {
		if part.Kind == template.Workspace {
			usesWorkspace = true
			return ".", !inBundle && !usesBundle && len(s.Cwd) == 0
		}
		usesBundle = true
		return plugin.Relative(path.Clean(cwd), "."), part.Kind == template.Root && !usesWorkspace && len(s.Cwd) == 0
	}
	launch := plugin.Renderer{Plugin: p, Item: it, Reference: relativePath}.Launch(&s)
	if inBundle || usesBundle {
		launch.Cwd = path.Clean(cwd)
	}
	if usesBundle && !inBundle {
		it.Note("it starts in its plugin's folder, not in the workspace")
	}
	return launch, forwarded
}

func remote(p *plugin.Plugin, it *plugin.Item, entry *server) {
	s := it.MCP
	literal := plugin.Renderer{Plugin: p, Item: it, Reference: plugin.NoReference}
	entry.URL = literal.Text(s.URL)
	entry.Headers, entry.HeaderVariables = map[string]string{}, map[string]string{}
	for _, header := range slices.Sorted(maps.Keys(s.Headers)) {
		value := s.Headers[header]
		if name := variable(value, ""); name != "" {
			entry.HeaderVariables[header] = name
		} else if name := variable(value, "Bearer "); name != "" && header == "Authorization" {
			entry.BearerVariable = name
		} else {
			entry.Headers[header] = literal.Text(value)
		}
	}
	if o := s.OAuth; o != nil {
		p.DropIfConfidential(it)
		it.NoteLogin("client_id", "callback_port", "resource", "scopes")
		entry.OAuth = oauth{literal.Text(o.ClientID), o.CallbackPort}
		entry.Scopes, entry.Resource = o.Scopes, o.Resource
	}
}

// variable returns the name of the one variable that follows prefix in t, if that
// is all there is to t.
func variable(t template.Template, prefix string) string {
	if len(t) == 0 {
		return ""
	}
	last := t[len(t)-1]
	before, static := t[:len(t)-1].Static()
	if !static || before != prefix || last.Kind != template.Env || last.Default != "" {
		return ""
	}
	return last.Value
}
