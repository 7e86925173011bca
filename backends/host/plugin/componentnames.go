package plugin

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ComponentNames is what "plugin:name" means in the text of one bundle.
type ComponentNames struct {
	own *namespace
	all Namespaces
}

// A mention is "plugin:name" in a text, or "plugin:" where that stands for any of a plugin's components.
type mention struct {
	start, end int
	to         *referent // nil for a whole plugin
	hostName   string
}

// A syntax reports whether "plugin:", between the given texts, stands for a plugin although
// no component's name follows. Plugins are named after programs, so "redis:*" seldom does.
type syntax func(before, after string) bool

var (
	invocation = regexp.MustCompile("(\\^\\(?|\\b(Skill|Agent|Task|Workflow)\\(/?|(^|[\\s`(])/)$")
	wildcard   = regexp.MustCompile(`^(\.[*+]|\*[^*]|\()`)
)

// inProse accepts "/plugin:<name>", "Skill(plugin:*)" and "^plugin:.*".
func inProse(before, after string) bool {
	const longestInvocation = len(" Workflow(/")
	return startsWithAny(after, "*.<{[(") && invocation.MatchString(before[max(len(before)-longestInvocation, 0):])
}

// inScript also accepts a pattern, and a string that holds the prefix alone.
func inScript(before, after string) bool {
	quoted := startsWithAny(after, `"'`) && strings.HasSuffix(before, after[:1])
	return inProse(before, after) || quoted || wildcard.MatchString(after) && !strings.HasSuffix(before, "Bash(")
}

func startsWithAny(s, chars string) bool { return s != "" && strings.Contains(chars, s[:1]) }

// inMatcher accepts all, since a matcher holds only names.
func inMatcher(_, _ string) bool { return true }

// mentions yields the references to components in a text.
func (c ComponentNames) mentions(s string, wholePlugin syntax) iter.Seq[mention] {
	return func(yield func(mention) bool) {
		for from := 0; ; {
			colon := strings.IndexByte(s[from:], ':')
			if colon < 0 {
				return
			}
			colon += from
			start := from + wordStart(s[from:colon])
			from = colon + 1
			insideLongerName := strings.HasSuffix(s[:start], ":") && !strings.HasSuffix(s[:start], "(?:")
			if start == colon || insideLongerName {
				continue
			}
			if m, ok := c.mentionAt(s, start, colon, wholePlugin); ok {
				if !yield(m) {
					return
				}
				from = m.end
			}
		}
	}
}

func (c ComponentNames) mentionAt(s string, start, colon int, wholePlugin syntax) (mention, bool) {
	candidates, rest := c.all[s[start:colon]], s[colon+1:]
	if slices.Contains(candidates, c.own) {
		candidates = append([]*namespace{c.own}, candidates...)
	}
	for _, n := range candidates {
		if name, to := n.memberAt(rest); to != nil {
			return mention{start: start, end: colon + 1 + len(name), to: to, hostName: n.prefix + to.hostName}, true
		}
	}
	if len(candidates) == 0 || candidates[0].prefix == "" || !wholePlugin(s[:start], rest) {
		return mention{}, false
	}
	return mention{start: start, end: colon + 1, hostName: candidates[0].prefix}, true
}

// wordStart returns where the plugin's name that s may end with starts.
func wordStart(s string) int {
	start := len(strings.TrimRightFunc(s, func(r rune) bool { return r == '.' || continuesName(r) }))
	if strings.HasSuffix(s[:start], `\`) && start < len(s) {
		start++ // the letter of an escape, such as "\n" in a string
	}
	return len(s) - len(strings.TrimLeft(s[start:], ".-"))
}

// continuesName reports whether r is part of a name that it stands next to. Letters of other
// scripts are not, since some of those put no space between words.
func continuesName(r rune) bool {
	if r < utf8.RuneSelf { // This needs no search of a table.
		return r == '-' || r == '_' || unicode.IsDigit(r) || unicode.IsLetter(r)
	}
	return unicode.IsDigit(r) || unicode.Is(unicode.Latin, r)
}

// endsName reports whether a name is complete when rest follows it.
func endsName(rest string) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(rest, ":"))
	return !continuesName(next)
}

func (c ComponentNames) rewrite(s string, wholePlugin syntax) string {
	var b strings.Builder
	end := 0
	for m := range c.mentions(s, wholePlugin) {
		b.WriteString(s[end:m.start] + m.hostName)
		end = m.end
	}
	if end == 0 {
		return s
	}
	return b.String() + s[end:]
}

// matcher rewrites the names that a pattern spells out. A component that the pattern
// selected in some other way, and would now miss, is added as an alternative.
func (c ComponentNames) matcher(pattern string) string {
	rewritten := c.rewrite(pattern, inMatcher)
	before, err := regexp.Compile(pattern)
	after, afterErr := regexp.Compile(rewritten)
	if err != nil || afterErr != nil || listOfNames.MatchString(pattern) {
		return rewritten
	}
	for _, authored := range slices.Sorted(maps.Keys(c.all)) {
		for _, name := range c.all.members(authored) {
			if hostName := c.rewrite(name, inMatcher); before.MatchString(name) && !after.MatchString(hostName) {
				rewritten += fmt.Sprintf("|^%s$", regexp.QuoteMeta(hostName))
			}
		}
	}
	return rewritten
}

// listOfNames matches a matcher that hosts compare as whole names, and not as a regular expression.
var listOfNames = regexp.MustCompile(`^[\w|, -]*$`)
