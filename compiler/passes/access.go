package passes

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/names"
)

// resolveAccess reduces profiles, allow and deny to the rules that the gateway
// applies, and reports patterns that can match no tool: a mistyped deny would
// otherwise protect nothing.
func resolveAccess(l *linker) {
	known, open := l.knownTools()
	resolve := func(tools config.Tools) names.Rules {
		for _, pattern := range slices.Concat(tools.Allow.Value, tools.Deny) {
			l.checkToolPattern(pattern, known, open)
		}
		rules := names.Rules{Allow: tools.Allow.Value.Values(), Deny: tools.Deny.Values()}
		// The minimal profile has only what allow adds to it.
		if len(rules.Allow) == 0 && (tools.Allow.Set || tools.Profile.Value == "minimal") {
			rules.Deny = []string{"*"}
		}
		return rules
	}
	l.Tools = resolve(l.Config.Tools)
	l.Agents = make(map[string]names.Rules)
	for _, agent := range l.Config.Agents {
		l.Agents[agent.Name] = resolve(agent.Tools)
	}
}

// knownTools returns the groups and the names that are certain, and the prefixes
// of servers whose tools are not: unpinned ones, and those switched off for now.
func (l *linker) knownTools() (known, open []string) {
	for _, group := range names.Groups() {
		known = append(known, string(group))
	}
	known = append(known, names.LoadSkill)
	for _, b := range l.WithOwn() {
		for _, c := range b.Components {
			switch {
			case c.LSP != nil:
				known = slices.AppendSeq(known, maps.Values(c.LSP.Tools))
			case c.MCP == nil:
			case c.MCP.Pins != nil:
				for _, pin := range slices.Concat(c.MCP.Pins.Tools, c.MCP.Pins.Prompts) {
					known = append(known, pin.Exposed)
				}
			case c.MCP.FixedPrefix:
				open = append(open, c.MCP.Prefix)
			default:
				open = append(open, cmp.Or(c.MCP.Prefix, l.naturalPrefix(c)))
			}
		}
	}
	return known, open
}

func (l *linker) checkToolPattern(pattern config.Field[string], known, open []string) {
	matches := func(name string) bool {
		if slices.Contains(names.Groups(), names.Group(name)) { // a group is named in full, never by a glob
			return pattern.Value == name
		}
		return matchFold(pattern, name)
	}
	couldMatch := func(prefix string) bool { return names.CouldMatchServer(pattern.Value, prefix) }
	if l.Partial || slices.ContainsFunc(known, matches) || slices.ContainsFunc(open, couldMatch) {
		return
	}
	_, tool, qualified := strings.Cut(pattern.Value, names.Separator)
	if !qualified {
		tool = "*"
	}
	candidates := slices.Clone(known)
	for _, prefix := range open {
		candidates = append(candidates, names.Qualify(prefix, tool))
	}
	l.diags.Add(diag.Errorf(pattern.Pos, "unmatched-pattern", "%q matches no tool", pattern.Value).
		WithFix("%s", diag.Suggest(pattern.Value, candidates)))
}
