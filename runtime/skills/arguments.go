package skills

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// arguments is what a command was invoked with.
type arguments struct {
	all        string
	positional []string
	names      []string // of the first positions
}

// newArguments splits all into positions. A value given by name takes its position.
func newArguments(names []string, all string, byName map[string]string) *arguments {
	a := &arguments{all: all, positional: splitWords(all), names: names}
	for i, name := range names {
		if value := byName[name]; value != "" && name != allArguments {
			for len(a.positional) < i {
				a.positional = append(a.positional, "")
			}
			a.positional = slices.Insert(a.positional, i, value)
			a.all = strings.TrimSpace(strings.Join(a.positional, " "))
		}
	}
	return a
}

// splitWords splits at white space, but not inside quotes that start a word. A
// quote anywhere else is text, as in "don't".
func splitWords(s string) []string {
	var words []string
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		if s[0] == '"' || s[0] == '\'' {
			if quoted, rest, closed := strings.Cut(s[1:], s[:1]); closed {
				words, s = append(words, quoted), rest
				continue
			}
		}
		end := strings.IndexFunc(s+" ", unicode.IsSpace)
		words, s = append(words, s[:end]), s[end:]
	}
	return words
}

// pattern matches a reference to an argument, and a backslash that escapes it.
func (a *arguments) pattern() string {
	return `\\?\$(?:ARGUMENTS\[\d+\]|(?:` + alternatives(append([]string{"ARGUMENTS"}, a.names...)) + `|\d+)\b)`
}

// value returns what a reference stands for. A position that was not given is
// not one, so that "$100" stays a price.
func (a *arguments) value(reference string) (string, bool) {
	name := reference[len("$"):]
	if name == "ARGUMENTS" {
		return a.all, true
	}
	position, named := slices.Index(a.names, name), true
	if position < 0 {
		position, _ = strconv.Atoi(strings.Trim(strings.TrimPrefix(name, "ARGUMENTS"), "[]")) // too large is MaxInt
		named = false
	}
	if position < len(a.positional) {
		return a.positional[position], true
	}
	return "", named
}

// fill replaces placeholders and, unless args is nil, arguments. It makes one
// pass, so nothing that it puts in is read again. Arguments that the text has no
// place for follow it.
func fill(body string, placeholders map[string]string, args *arguments) string {
	var patterns []string
	if len(placeholders) > 0 {
		patterns = append(patterns, alternatives(slices.Collect(maps.Keys(placeholders))))
	}
	if args != nil {
		patterns = append(patterns, args.pattern())
	}
	if len(patterns) == 0 {
		return body
	}
	placed := false
	body = regexp.MustCompile(strings.Join(patterns, "|")).ReplaceAllStringFunc(body, func(match string) string {
		if value, ok := placeholders[match]; ok {
			return value
		}
		if literal, escaped := strings.CutPrefix(match, `\`); escaped {
			return literal
		}
		if value, ok := args.value(match); ok {
			placed = true
			return value
		}
		return match
	})
	if args != nil && args.all != "" && !placed {
		body = strings.TrimRight(body, "\r\n") + "\n\nARGUMENTS: " + args.all + "\n"
	}
	return body
}

// alternatives returns a pattern for any of the literals, the longest first.
func alternatives(literals []string) string {
	slices.SortFunc(literals, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	return strings.Join(literals, "|")
}
