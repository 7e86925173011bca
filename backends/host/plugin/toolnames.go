package plugin

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/names"
)

// Route is how a host reaches one MCP server.
type Route struct {
	// Name returns the host's name for a tool, given the server's own. For no tool
	// it returns what all of those names start with.
	Name func(tool string) string
	// Pins is nil for a server that has not been pinned.
	Pins *ir.Pins
}

// ToolNames turns the names that a bundle's author used for MCP tools into the host's.
type ToolNames struct {
	// Own and Others map each prefix of a tool's name, separator included, to its server.
	// Own has the bundle's servers and is tried first; Others has all bundles'.
	Own, Others map[string]*Route
	// Servers maps the host's name for each of the bundle's servers to its new one, if it has one.
	Servers map[string]string
}

var (
	toolToken   = regexp.MustCompile(`[\w-]+`)
	serverToken = regexp.MustCompile(`[\w-]+([.:][\w-]+)*`)
	// toolChoice matches "server__(a|b)".
	toolChoice = regexp.MustCompile(`([\w-]+__)\((?:\?:)?([\w|-]+)\)`)
)

// Rewrite puts the host's names for tools and servers into text.
func (r ToolNames) Rewrite(s string) string {
	if len(r.Servers) > 0 {
		rename := func(token string) string { return cmp.Or(r.Servers[token], token) }
		s = ReplaceInLines(s, slices.Collect(maps.Keys(r.Servers)), serverToken, rename)
	}
	if len(r.Own)+len(r.Others) == 0 {
		return s
	}
	return ReplaceInLines(s, []string{names.Separator}, toolToken, r.rewriteToken)
}

// Matcher rewrites a regular expression over tool names. It fails if the result
// would not select the same tools.
func (r ToolNames) Matcher(pattern string) (string, bool) {
	expanded := r.expandAlternatives(pattern)
	rewritten, exact := r.Rewrite(expanded), true
	if rewritten == expanded {
		rewritten = pattern
	}
	words := toolToken.FindAllString(expanded, -1)
	for _, old := range slices.Sorted(maps.Keys(r.Own)) {
		route := r.Own[old]
		if start := route.Name(""); start == old || start == "" { // some hosts put nothing before a tool's name
			continue
		}
		// A pattern can select a server's tools without spelling out its name, as "mcp__.*_db__.*" does.
		lost := func(tool string) bool { return selects(pattern, old+tool) && !selects(rewritten, route.lookup(tool)) }
		switch {
		case lost(anyTool):
			rewritten += "|^" + regexp.QuoteMeta(route.Name(""))
		case selects(pattern, old+anyTool):
		case slices.ContainsFunc(words, func(word string) bool { return lost(lastName(word)) || r.endsInside(old, word) }):
			exact = false
		}
	}
	return rewritten, exact
}

// anyTool is a name that no matcher singles out, so one that selects it selects all of a server's tools.
const anyTool = "q_zj"

// selects reports whether a matcher is a regular expression that matches a tool's name.
func selects(pattern, tool string) bool {
	matched, _ := regexp.MatchString(pattern, tool) // one that Go cannot compile is judged by its words alone
	return matched && !listOfNames.MatchString(pattern)
}

// lastName returns what follows a word's last separator, which may be a tool's own name.
func lastName(word string) string {
	parts := strings.Split(word, names.Separator)
	return parts[len(parts)-1]
}

// expandAlternatives turns "server__(a|b)" into "(server__a|server__b)", since a tool's own
// name may change too, and only a whole name can be rewritten.
func (r ToolNames) expandAlternatives(pattern string) string {
	return toolChoice.ReplaceAllStringFunc(pattern, func(choice string) string {
		groups := toolChoice.FindStringSubmatch(choice)
		start, tools := groups[1], groups[2]
		if route, _ := r.resolve(start); route == nil {
			return choice
		}
		return "(" + start + strings.ReplaceAll(tools, "|", "|"+start) + ")"
	})
}

// Effect says what a list of tools does to those that it names.
type Effect int

// The effects.
const (
	Allows Effect = iota
	Denies
)

// ToolList rewrites a list of tools. One that denies keeps the old names too, since
// the user may have a server of such a name.
func (r ToolNames) ToolList(tools []string, effect Effect) []string {
	rewritten := []string{}
	for _, tool := range tools {
		name := r.Rewrite(tool)
		if name != tool && effect == Denies {
			rewritten = append(rewritten, tool)
		}
		rewritten = append(rewritten, name)
	}
	return rewritten
}

// rewriteToken returns the host's version of one word, which may name a tool or a whole server.
func (r ToolNames) rewriteToken(token string) string {
	route, tool := r.resolve(token)
	switch {
	case route == nil || route.Name("") == strings.TrimSuffix(token, tool):
		return token
	case tool != "":
		return route.lookup(tool)
	case strings.HasSuffix(token, names.Separator):
		return route.Name("")
	}
	return cmp.Or(strings.TrimSuffix(route.Name(""), names.Separator), token)
}

// resolve splits a word into a server and its tool, which is empty for a whole server.
func (r ToolNames) resolve(token string) (*Route, string) {
	// A server's name may hold the separator too, so the longest start wins.
	whole := token + names.Separator
	for end := len(whole); end > 0; end-- {
		start := whole[:end]
		if !strings.HasSuffix(start, names.Separator) {
			continue
		}
		if route := cmp.Or(r.Own[start], r.Others[start]); route != nil {
			return route, token[min(end, len(token)):]
		}
	}
	return nil, ""
}

// endsInside reports whether a word stops in the middle of the old name of one of the
// bundle's servers, past the point where the new name differs.
func (r ToolNames) endsInside(old, word string) bool {
	route, _ := r.resolve(word)
	return route == nil && strings.Contains(word, names.Separator) && strings.HasPrefix(old, word) && !strings.HasPrefix(r.Own[old].Name(""), word)
}

// lookup is like Name, but also finds a pinned tool by a name in which a host has
// replaced the punctuation.
func (r *Route) lookup(tool string) string {
	if pins := r.Pins; pins != nil && pins.Tools[tool].Definition == nil {
		for name := range pins.Tools.Sorted() {
			if Underscored(name) == Underscored(tool) {
				return r.Name(name)
			}
		}
	}
	return r.Name(tool)
}

var punctuation = regexp.MustCompile(`\W`)

// Underscored returns s with every character but letters and digits as "_".
func Underscored(s string) string { return punctuation.ReplaceAllString(s, "_") }
