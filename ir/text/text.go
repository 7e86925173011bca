// Package text decodes text, formats it for messages, and escapes text that we did
// not write so that it is safe to show.
package text

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as UTF-8, honouring and dropping a byte-order mark. Without
// one, the result shares data's bytes.
func Decode(data []byte) []byte {
	if len(data) > 0 && data[0] < 0xEF { // No mark starts with such a byte.
		return slices.Clip(data)
	}
	decoded, _, _ := transform.Bytes(textunicode.BOMOverride(transform.Nop), data) // Neither decoder can fail.
	return decoded
}

// WithLF returns s with LF in place of each CRLF and each lone CR.
func WithLF(s string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s) }

// IsBinary reports whether the start of a file has a zero byte, which is how git decides.
func IsBinary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 }

// Hidden reports whether r is invisible or changes the direction of text, so
// that a reviewer and a model would read different things.
func Hidden(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point) ||
		r >= 0xE0100 && r <= 0xE01EF // variation selectors that no emoji uses, and that can spell out bytes
}

// Line returns s as one line that cannot drive a terminal: control and hidden
// characters are written as escapes.
func Line(s string) string { return escape(s, "") }

// Block is like Line but keeps line feeds and tabs.
func Block(s string) string { return escape(s, "\n\t") }

// Summary returns s on one line, cut to at most length characters.
func Summary(s string, length int) string {
	var line []rune
	for word := range strings.FieldsSeq(s) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		line = append(line, []rune(word)...)
		if len(line) > length {
			return string(line[:length-1]) + "…"
		}
	}
	return string(line)
}

func escape(s, keep string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case !unicode.IsControl(r) && !Hidden(r) || strings.ContainsRune(keep, r):
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		case r > 0xFFFF:
			fmt.Fprintf(&b, `\U%08x`, r)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}

// Count returns a number with its noun, such as "1 skill" or "2 skills".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// JoinFirst lists at most limit items and counts the rest, as in "a, b and 3 more".
func JoinFirst(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// OneOf returns a test for membership in a space-separated list.
func OneOf(list string) func(string) bool {
	members := strings.Fields(list)
	return func(s string) bool { return slices.Contains(members, s) }
}
