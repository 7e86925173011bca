package plugin

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// GatewayCommand is the gateway's program.
const GatewayCommand = "bundlec-gateway"

// Gateway says where the gateway finds one server.
type Gateway struct {
	// Plugin is the server's plugin, and Artifact the folder in it that the gateway opens.
	Plugin, Artifact string
	// Server is the server's name in that artifact.
	Server string
	// Options is what OptionVariables returns for it.
	Options map[string]string
}

// LaunchGateway returns what starts the gateway for the item's server, given the
// folder of its plugin in the host's terms.
func (it *Item) LaunchGateway(root string) Launch {
	flag := "--server"
	if it.HostKind == ir.KindLSPServer {
		flag = "--lsp-server"
	}
	launch := Launch{Command: GatewayCommand, Args: []string{root + "/" + it.Gateway.Artifact, flag, it.Gateway.Server}, Env: map[string]string{}}
	maps.Copy(launch.Env, it.Gateway.Options)
	return launch
}

// OptionVariables returns the variables that hand the gateway the options of a server
// which the host asks its user for.
func (p *Plugin) OptionVariables(server *Item) map[string]string {
	variables := map[string]string{}
	for _, t := range server.Templates() {
		for _, part := range t {
			if placeholder, asked := p.optionPlaceholder(server, part); asked {
				variables[manifest.OptionPrefix+part.Value] = placeholder
			}
		}
	}
	return variables
}

// SharesData reports whether a server may exchange files with the plugin's hooks,
// monitors or documents through the data folder that the host gives those.
func (p *Plugin) SharesData(server *Item) bool {
	variable := variableIn(p.Host.Hooks.References[template.Data])
	if variable == "" || !server.Uses(template.Data) {
		return false
	}
	runsScripts := false
	for _, it := range p.Items {
		if it.Server() != nil || it.IsDropped() {
			continue
		}
		for _, t := range it.Templates() {
			if t.Uses(template.Data) || strings.Contains(t.String(), variable) {
				return true
			}
		}
		runsScripts = runsScripts || it.Kind == ir.KindHooks || it.Kind == ir.KindMonitor
	}
	// Any of the bundle's files might be a script that reads the variable.
	return runsScripts && slices.ContainsFunc(p.Source, func(f tree.File) bool {
		return !p.isLeftOut(f) && bytes.Contains(f.Data, []byte(variable))
	})
}

// GatewayVariables returns what the gateway itself reads from the environment, or
// hands to the server without its declaring it.
func GatewayVariables(s *ir.Server) []string {
	variables, undeclared := []string{"BUNDLEC_STATE"}, manifest.BaseVariables()
	if s.Floats {
		undeclared = append(undeclared, manifest.IndexVariables()...)
	}
	for _, name := range undeclared {
		variables = append(variables, name)
		if strings.HasSuffix(name, "_PROXY") || strings.HasPrefix(name, "NPM_") {
			variables = append(variables, strings.ToLower(name))
		}
	}
	return variables
}
