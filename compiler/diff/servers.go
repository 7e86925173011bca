package diff

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
)

// A new field of a server in the lock needs a line in this file. A test finds one
// that has none.

func (inv inventory) addLSPServer(bundle, key string, s *lockfile.LSPServer) {
	e := inv.add(Subject{Category: Execution, Bundle: bundle, Kind: "lsp-server", Name: key})
	e.launch(s.Launch)
	e.fields.set("extensions", commandLine(s.Extensions))
	e.fields.set("workspace folder", s.WorkspaceFolder)
	e.details.set("languages", commandLine(s.Languages))
	if s.MaxRestarts != nil {
		e.details.set("max restarts", strconv.Itoa(*s.MaxRestarts))
	}
	e.details.set("transport", s.Transport)
	e.details.set("name", s.Name)
	e.details.set("options", s.Options)
	inv.addPackages(bundle, key, kindLSPPackage, s.Packages) // An MCP server may have the same key.
}

func (inv inventory) addMCPServer(bundle, key string, s *lockfile.MCPServer) {
	e := inv.add(Subject{Category: Execution, Bundle: bundle, Kind: "mcp-server", Name: key})
	e.launch(s.Launch)
	e.fields.set(fieldURL, s.URL)
	e.fields.each("header ", s.Headers)
	if o := s.OAuth; o != nil {
		e.fields.set("login", "oauth")
		e.fields.set("oauth client id", o.ClientID)
		e.fields.set("oauth client secret", o.ClientSecret)
		e.fields.flag("oauth client credentials", o.ClientCredentials)
		e.details.number("oauth callback port", int64(o.CallbackPort))
		e.fields.set("oauth metadata url", o.MetadataURL)
		e.fields.set("oauth resource", o.Resource)
		e.fields.set("oauth issuer", o.Issuer)
		e.fields.flag("oauth assumes PKCE", o.AssumePKCE)
		e.fields.list("oauth scope", o.Scopes)
	}
	if s.OnlyTools != nil {
		e.fields.set(fieldOnlyTools, "["+commandLine(s.OnlyTools)+"]")
	}
	e.fields.list(fieldHiddenTool, s.HiddenTools)
	e.details.set("transport", s.Transport)
	e.details.flag("transport is assumed", s.TransportAssumed)
	e.details.set("protocol version", s.ProtocolVersion)
	e.details.set("prefix", strconv.Quote(s.Prefix))
	e.details.flag("prefix set by the config", s.FixedPrefix)
	inv.addPackages(bundle, key, kindPackage, s.Packages)
	inv.addPins(bundle, key, s.Pins)
}

func (e *entry) launch(l lockfile.Launch) {
	e.isLocal, e.sandbox = l.Command != "", l.Sandbox
	e.fields.set(fieldCommand, l.Command)
	e.fields.set(fieldArgs, commandLine(l.Args))
	e.fields.set("cwd", l.Cwd)
	e.fields.each("env ", l.Env)
	e.fields.list(fieldReads, l.Reads)
	e.details.set("file that holds its redacted values", l.Redacted)
	e.details.set("digest of its redacted values", l.Secrets)
	e.details.list("pass env", l.PassEnv)
	e.details.number("connection timeout ms", l.ConnectTimeoutMS)
	e.details.number("request timeout ms", l.RequestTimeoutMS)
	e.details.number("shutdown timeout ms", l.ShutdownTimeoutMS)
	if u := l.Unpinnable; u != nil {
		e.details.set("unpinnable request", u.Request)
		e.details.set("cannot be pinned", u.Reason)
		e.details.set("to pin it", u.Fix)
	}
}

// commandLine joins words so that it is plain where each one ends.
func commandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
		}
	}
	return strings.Join(quoted, " ")
}

func (inv inventory) addPackages(bundle, server, kind string, packages *ir.Packages) {
	if packages == nil {
		return
	}
	e := inv.add(Subject{Execution, bundle, server, kind + "s", ""})
	e.fields.set("request", packages.Request)
	e.fields.set("entry", packages.Entry)
	e.fields.set("ecosystem", packages.Ecosystem)
	e.details.list("environment", packages.Environments)
	for path, p := range packages.Tree {
		e := inv.add(Subject{Execution, bundle, server, kind, strings.TrimPrefix(path, "node_modules/")})
		e.fields.set("name", p.Name)
		e.fields.set(fieldVersion, p.Version)
		e.fields.flag(fieldInstallScript, p.InstallScript)
		e.details.set("integrity", p.Integrity)
		e.details.set("license", p.License)
		e.details.list("os", p.OS)
		e.details.list("cpu", p.CPU)
		e.details.list("libc", p.Libc)
		e.details.flag("optional", p.Optional)
		for _, w := range p.Wheels {
			field := fieldWheelPrefix + w.File
			e.details[field] = append(e.details[field], w.Digest.String())
			if len(w.Environments) > 0 {
				e.details[field] = append(e.details[field], "for "+strings.Join(w.Environments, ", "))
			}
		}
	}
}

// withoutWheelsOfNewVersion shortens the changes of a package whose version has changed.
// All its wheels are new then, and it may have one for each environment.
func withoutWheelsOfNewVersion(fields []Field) []Field {
	if !slices.ContainsFunc(fields, func(f Field) bool { return f.Name == fieldVersion }) {
		return fields
	}
	return slices.DeleteFunc(fields, func(f Field) bool { return strings.HasPrefix(f.Name, fieldWheelPrefix) })
}

func (inv inventory) addPins(bundle, server string, pins *ir.Pins) {
	if pins == nil {
		return
	}
	// A server that loses its pins may offer anything, so that is a matter of access.
	e := inv.add(Subject{Access, bundle, server, kindPins, ""})
	e.details.flag("taken from its vendored packages", pins.Vendored)
	e.details.flag("speaks the modern protocol", pins.Modern)
	e.details.set("order of tools", commandLine(pins.ToolOrder))
	e.details.set("order of prompts", commandLine(pins.PromptOrder))
	if pins.Instructions != "" {
		inv.add(Subject{Tools, bundle, server, "instructions", ""}).fields.set("text", pins.Instructions)
	}
	for kind, value := range map[string]json.RawMessage{"server-info": pins.ServerInfo, "capabilities": pins.Capabilities} {
		if len(value) > 0 {
			inv.add(Subject{Tools, bundle, server, kind, ""}).fields.flatten(value)
		}
	}
	for kind, byName := range map[string]ir.PinsByName{"tool": pins.Tools, "prompt": pins.Prompts} {
		for name, pin := range byName {
			for n, variant := range pin.Variants() {
				subject := Subject{Tools, bundle, server, kind, name}
				if n > 0 {
					subject.Kind = fmt.Sprintf("%s-variant-%d", kind, n+1)
				}
				e := inv.add(subject)
				e.fields.set("exposed as", pin.Exposed)
				e.fields.flag("differs at each start", pin.Unstable)
				e.fields.list("for clients", variant.Clients)
				e.definition(variant.Definition, "name", name)
			}
		}
	}
	for kind, list := range map[string][]json.RawMessage{"resource": pins.Resources, "resource-template": pins.ResourceTemplates} {
		for _, definition := range list {
			var id struct{ URI, URITemplate string }
			_ = json.Unmarshal(definition, &id) // One with no address is still compared, under no name.
			inv.add(Subject{Tools, bundle, server, kind, id.URI + id.URITemplate}).definition(definition, "uri", id.URI)
		}
	}
}

// definition describes a pinned definition, without the key that repeats the subject's name.
func (e *entry) definition(definition json.RawMessage, nameKey, name string) {
	e.fields.flatten(definition)
	if values := e.fields[nameKey]; len(values) == 1 && values[0] == quote(name) {
		delete(e.fields, nameKey)
	}
}
