// Package template holds strings whose references are resolved only when a
// server is launched, which is how secrets and machine paths stay out of the
// lock and the artifact.
//
// Frontends translate each vendor's placeholders into these typed parts. The
// text form, used in our own files, knows no vendor:
//
//	${bundle.root}  ${bundle.data}  ${packages}  ${workspace}  ${home}
//	${env.NAME}  ${env.NAME:-default}  ${option.NAME}
//
// In it "$$" is one dollar sign, and any other "$" stands for itself.
package template

import (
	"fmt"
	"slices"
	"strings"
)

// Kind says what a part stands for.
type Kind string

// The kinds of part.
const (
	Text      Kind = ""            // itself
	Root      Kind = "bundle.root" // the bundle's folder
	Data      Kind = "bundle.data" // a writable folder that survives updates
	Packages  Kind = "packages"    // the folder of the server's vendored packages
	Workspace Kind = "workspace"   // the gateway's working directory
	Home      Kind = "home"        // the user's home folder
	Env       Kind = "env"         // an environment variable
	Option    Kind = "option"      // a bundle option that the config has not set
)

// Part is a piece of text or one reference.
type Part struct {
	Kind Kind
	// Value is the text of a Text part, and the name of an Env or Option part.
	Value string
	// Default replaces an Env part whose variable is unset. One that is set but
	// empty stays empty.
	Default    string
	HasDefault bool
}

// Template is a sequence of parts. The zero value is the empty string.
type Template []Part

// Literal returns a template of text alone.
func Literal(s string) Template { return Join(Template{{Value: s}}) }

// Ref returns a template of one reference that takes no name, such as Root.
func Ref(kind Kind) Template { return Template{{Kind: kind}} }

// EnvRef returns a template of one required environment variable.
func EnvRef(name string) Template { return Template{{Kind: Env, Value: name}} }

// InBundle returns the template of a slash-separated path inside the bundle.
func InBundle(path string) Template {
	if path == "." {
		return Ref(Root)
	}
	return Join(Ref(Root), Literal("/"+path))
}

// Join concatenates templates. It merges neighbouring text, so that equal
// templates have equal parts.
func Join(templates ...Template) Template {
	var joined Template
	for _, part := range slices.Concat(templates...) {
		last := len(joined) - 1
		switch {
		case part.Kind == Text && part.Value == "":
		case part.Kind == Text && last >= 0 && joined[last].Kind == Text:
			joined[last].Value += part.Value
		default:
			joined = append(joined, part)
		}
	}
	return joined
}

// Scan splits s at each ${…}, in one pass. The function translates what is
// between the braces, or returns false to leave that placeholder as text.
func Scan(s string, translate func(inner string) (Template, bool)) Template {
	var pieces []Template
	textStart, open := 0, -1
	for i := range len(s) {
		switch {
		case strings.HasPrefix(s[i:], "${"):
			open = i
		case s[i] == '}' && open >= 0:
			if translated, ok := translate(s[open+2 : i]); ok {
				pieces = append(pieces, Literal(s[textStart:open]), translated)
				textStart = i + 1
			}
			open = -1
		}
	}
	return Join(append(pieces, Literal(s[textStart:]))...)
}

// ShellVariable translates "NAME" or "NAME:-default" into an Env part.
func ShellVariable(inner string) (Template, bool) {
	name, fallback, hasDefault := strings.Cut(inner, ":-")
	if !IsVariableName(name) {
		return nil, false
	}
	return Template{{Kind: Env, Value: name, Default: fallback, HasDefault: hasDefault}}, true
}

// IsVariableName reports whether s can name an environment variable.
func IsVariableName(s string) bool {
	for i, r := range s {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return s != ""
}

// Static returns the template's value if it holds no reference.
func (t Template) Static() (string, bool) {
	value, missing := t.Expand(func(Part) (string, bool) { return "", false })
	return value, len(missing) == 0 && !t.Uses(Env)
}

// Uses reports whether the template has a part of the given kind.
func (t Template) Uses(kind Kind) bool {
	return slices.ContainsFunc(t, func(p Part) bool { return p.Kind == kind })
}

// Replace returns the template with some references replaced by other
// templates. The replacements are not looked at again.
func (t Template) Replace(replacement func(Part) (Template, bool)) Template {
	pieces := make([]Template, len(t))
	for i, part := range t {
		pieces[i] = Template{part}
		if part.Kind == Text {
			continue
		}
		if replaced, ok := replacement(part); ok {
			pieces[i] = replaced
		}
	}
	return Join(pieces...)
}

// Expand returns the template's value, and the references that had neither a
// value nor a default.
func (t Template) Expand(lookup func(Part) (string, bool)) (value string, missing []Part) {
	var b strings.Builder
	for _, part := range t {
		if part.Kind == Text {
			b.WriteString(part.Value)
		} else if found, ok := lookup(part); ok {
			b.WriteString(found)
		} else if part.HasDefault {
			b.WriteString(part.Default)
		} else {
			missing = append(missing, part)
		}
	}
	return b.String(), missing
}

// Names returns the sorted names of the Env or Option parts of templates.
func Names(kind Kind, templates ...Template) []string {
	var names []string
	for _, part := range slices.Concat(templates...) {
		if part.Kind == kind {
			names = append(names, part.Value)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// String returns the text form of one reference, or the text of a Text part.
func (p Part) String() string {
	switch {
	case p.Kind == Text:
		return p.Value
	case p.HasDefault:
		return fmt.Sprintf("${%s.%s:-%s}", p.Kind, p.Value, p.Default)
	case p.Kind == Env || p.Kind == Option:
		return fmt.Sprintf("${%s.%s}", p.Kind, p.Value)
	}
	return fmt.Sprintf("${%s}", p.Kind)
}
