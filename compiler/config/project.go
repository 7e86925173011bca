package config

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/config/internal/value"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/names"
)

// maxNameLimit is the highest that max_name_length can be; MCP allows no more.
const maxNameLimit = 128

func project(o *object) *Config {
	c := &Config{
		File:      o.file,
		Name:      get(o, "name", checked(CheckName)).Or(manifest.DefaultName),
		Servers:   servers(o),
		Sandbox:   get(o, "sandbox", block("a sandbox", projectSandbox)),
		Tools:     get(o, "tools", block("tools", projectTools)).Value,
		Agents:    labelled(o, "agent", "an agent", distinct(agent)),
		Settings:  get(o, "settings", jsonObject),
		Targets:   labelled(o, "target", "a target", target),
		Extends:   labelled(o, "extends", "a base", distinct(extends)),
		Platforms: get(o, "platforms", wordsOf(checked(checkPlatform))).Value,
		Python:    get(o, "python", wordsOf(pythonVersion)).Value,
	}
	c.root = o.node
	c.Marketplaces, c.Bundles = sources(o)
	if own := get(o, "policy", block("policy", policy)); own.Set {
		c.Policies = Policies{own.Value}
	}
	if o.file == HCLFile {
		// Evaluation has removed the blocks of these types, so what is left was written with "=".
		for _, key := range []string{"variable", "locals"} {
			get(o, key, func(d *decoder, key string, n *value.Node) (any, bool) {
				d.diags.Add(diag.Errorf(n.Pos, "config-type", "%s must be a block", key).WithFix(`remove the "="`))
				return nil, false
			})
		}
	}
	return c
}

func tools(o *object) Tools {
	return Tools{
		Profile: get(o, "profile", oneOf("minimal", "coding", "messaging", "full")),
		Allow:   get(o, "allow", wordsOf(word)),
		Deny:    get(o, "deny", wordsOf(word)).Value,
	}
}

func projectTools(o *object) Tools {
	t := tools(o)
	t.MaxNameLength = get(o, "max_name_length", integer(names.MinLength, maxNameLimit))
	return t
}

func agent(o *object, b Block) (Agent, bool) {
	return Agent{Block: b, Tools: get(o, "tools", block("an agent's tools", tools)).Value}, true
}

func target(o *object, b Block) (Target, bool) {
	return Target{Block: b, Gateway: get(o, "gateway", boolean)}, true
}

func policy(o *object) Policy {
	host := checked(func(s string) string {
		return adviseUnless(s != "" && !strings.ContainsAny(s, "/@ "), `write a host's name alone, such as "github.com" or "*.example.com"`)
	})
	p := Policy{
		Base:                  o.node.Base,
		RequirePinned:         get(o, "require_pinned", boolean),
		RequireSandbox:        get(o, "require_sandbox", boolean),
		AllowedSourceHosts:    get(o, "allowed_source_hosts", wordsOf(host)),
		AllowedURLHosts:       get(o, "allowed_url_hosts", wordsOf(host)),
		AllowedCommands:       get(o, "allowed_commands", wordsOf(word)),
		AllowedInlineCommands: get(o, "allowed_inline_commands", wordsOf(word)),
		AllowedGrants:         get(o, "allowed_grants", wordsOf(word)),
		ForbiddenKinds:        get(o, "forbidden_kinds", wordsOf(oneOf(ir.Kinds()...))).Value,
		ForbiddenVariables:    get(o, "forbidden_variables", wordsOf(word)).Value,
		MaxContextTokens:      get(o, "max_context_tokens", integer(0, math.MaxInt32)),
		AcceptedWarnings:      get(o, "accepted_warnings", wordsOf(word)).Value,
	}
	p.Values = policyValues(o)
	return p
}

var pythonMinor = regexp.MustCompile(`^3\.([89]|[1-9]\d)$`)

func pythonVersion(d *decoder, key string, n *value.Node) (string, bool) {
	if n.Kind == value.Number {
		d.diags.Add(diag.Errorf(n.Pos, "config-type", "%s must be %s, not %s", key, value.String, n.Kind).
			WithFix(`put it in quotes, as in "3.10", since the number 3.10 is 3.1`))
		return "", false
	}
	return checked(func(s string) string {
		return adviseUnless(pythonMinor.MatchString(s), `write a major and a minor version from 3.8 on, such as "3.12"`)
	})(d, key, n)
}

func checkPlatform(s string) (fix string) {
	systems := []string{"linux", "darwin", "windows", "freebsd"}
	processors := []string{"amd64", "arm64", "arm", "386", "ppc64le", "riscv64", "s390x"}
	system, processor, _ := strings.Cut(s, "/")
	return adviseUnless(slices.Contains(systems, system) && slices.Contains(processors, processor),
		`write "os/arch", with one of `+strings.Join(systems, ", ")+" and one of "+strings.Join(processors, ", "))
}
