package frontmatter

import (
	"strings"
	"unicode"

	"github.com/bundlec/bundlec/frontends/internal/value"
)

// flat reads the commonest frontmatter, in which every line is "key: text",
// without the YAML parser, which would take half of a frontend's time. It
// declines anything that YAML might read another way; a fuzz test holds it to that.
func (p *parser) flat(b block) (members []*value.Value, ok bool) {
	for line := range strings.Lines(b.text) {
		key, written, _ := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), ": ")
		text, ok := flatText(strings.Trim(written, " "))
		if !ok || !isFlatKey(key) {
			return nil, false
		}
		members = append(members, &value.Value{Kind: value.String, Key: key, Text: text, Place: p.place(b.line+len(members), 1)})
	}
	return members, true
}

func isFlatKey(key string) bool {
	const maxLength = 100 // YAML limits a key's length, though not so tightly
	return key != "" && len(key) <= maxLength && isLetter(rune(key[0])) &&
		!strings.ContainsFunc(key, func(r rune) bool { return !isLetter(r) && r != '-' && r != '_' })
}

func flatText(written string) (string, bool) {
	if written == "" || strings.ContainsFunc(written, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "", false
	}
	if inner := unquote(written); inner != written {
		return inner, !strings.Contains(inner, written[:1]) && !strings.Contains(inner, `\`)
	}
	for _, keyword := range [...]string{"true", "false", "null"} {
		if strings.EqualFold(written, keyword) {
			return "", false
		}
	}
	plain := !strings.Contains(written, ": ") && !strings.Contains(written, " #") && !strings.HasSuffix(written, ":")
	return written, plain && isLetter(rune(written[0]))
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
