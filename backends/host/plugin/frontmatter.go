package plugin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/text"
)

// Frontmatter is a document's keys, in order.
type Frontmatter []ir.Setting

// Has reports whether the key is present.
func (f Frontmatter) Has(key string) bool { return f.index(key) >= 0 }

// Set gives a key a value, in its old place if it has one.
func (f *Frontmatter) Set(key string, value any) {
	setting := ir.Setting{Key: key, Value: encode(value)}
	if i := f.index(key); i >= 0 {
		(*f)[i] = setting
	} else {
		*f = append(*f, setting)
	}
}

// Delete takes out a key, if it is present.
func (f *Frontmatter) Delete(key string) {
	*f = slices.DeleteFunc(*f, func(s ir.Setting) bool { return s.Key == key })
}

func (f Frontmatter) index(key string) int {
	return slices.IndexFunc(f, func(s ir.Setting) bool { return s.Key == key })
}

func (f Frontmatter) equal(other Frontmatter) bool {
	return len(f) == len(other) && !slices.ContainsFunc(f, func(s ir.Setting) bool {
		i := other.index(s.Key)
		return i < 0 || !sameValue(s.Value, other[i].Value)
	})
}

// sameValue compares two JSON values. Most are written alike, and need not be decoded.
func sameValue(a, b []byte) bool {
	return bytes.Equal(bytes.TrimSpace(a), bytes.TrimSpace(b)) || oneLine(a) == oneLine(b)
}

// String returns the block with its fences. Each value is JSON on one line, which
// is YAML, and which the line-by-line parsers that hosts fall back on read too.
// An empty block has fences as well, or the text after it could pass for frontmatter.
func (f Frontmatter) String() string {
	var b strings.Builder
	for _, s := range f {
		fmt.Fprintf(&b, "%s: %s\n", unquoted(oneLine(encode(s.Key))), unquoted(oneLine(s.Value)))
	}
	return "---\n" + b.String() + "---\n"
}

var (
	plainString = regexp.MustCompile(`^"[A-Za-z][\w ,.()/-]*"$`)
	yamlKeyword = regexp.MustCompile(`(?i)^"(true|false|null|yes|no|on|off|y|n)"$`)
)

// unquoted drops the quotes of a JSON string that means the same in YAML without.
func unquoted(value string) string {
	if plainString.MatchString(value) && !yamlKeyword.MatchString(value) {
		return strings.Trim(value, `"`)
	}
	return value
}

// oneLine returns a JSON value in a canonical form, on one line, that is also YAML.
func oneLine(raw []byte) string {
	value, _ := text.DecodeJSON(raw) // the IR holds only valid JSON
	if s, ok := value.(string); ok {
		value = strings.TrimSpace(s) // a block scalar ends with a line feed that means nothing
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, encode(value))

	var b strings.Builder
	for _, r := range compact.String() {
		if unicode.IsControl(r) || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF' { // JSON allows these, and YAML does not
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	// Some hosts end the frontmatter at any three dashes. In JSON they can only be in a string.
	return strings.ReplaceAll(b.String(), "---", `--\u002d`)
}
