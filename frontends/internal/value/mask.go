package value

import (
	"strings"
	"unicode"
)

// firstSecret returns where JSON text first ends a key under which people put
// credentials, or -1.
func firstSecret(text string) int {
	for offset := 0; ; offset++ {
		length := strings.IndexAny(text[offset:], `"'`)
		if length < 0 {
			return -1
		}
		offset += length
		for _, key := range [...]string{"env", "headers", "auth", "token", "secret", "password", "key"} {
			if offset >= len(key) && strings.EqualFold(text[offset-len(key):offset], key) {
				return offset
			}
		}
	}
}

// maskFrom hides the letters and digits of a line from an offset on, if that is
// not negative. Columns and punctuation stay, so a caret still makes sense.
func maskFrom(line string, offset int) string {
	if offset < 0 {
		return line
	}
	return line[:offset] + strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return '*'
		}
		return r
	}, line[offset:])
}
