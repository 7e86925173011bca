package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON encodes v the way every file and report of ours is written: indented,
// with map keys sorted, no HTML escapes and a final line feed. Hidden and control
// characters are escaped, so that a terminal or a pull request shows them.
func JSON(v any) ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	// The encoder has escaped the controls below the space; the rest can only be in strings.
	var escaped []byte
	rest := buf.Bytes()
	for i := indexInvisible(rest); i >= 0; i = indexInvisible(rest) {
		r, size := utf8.DecodeRune(rest[i:])
		escaped = append(escaped, rest[:i]...)
		rest = rest[i+size:]
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	if escaped == nil {
		return rest, nil
	}
	return append(escaped, rest...), nil
}

// indexInvisible returns where the first control or hidden character above '~' starts, or -1.
func indexInvisible(data []byte) int {
	for i, b := range data {
		if b <= '~' {
			continue
		}
		if r, _ := utf8.DecodeRune(data[i:]); unicode.IsControl(r) || Hidden(r) {
			return i
		}
	}
	return -1
}

// DecodeJSON decodes a value of any type, and keeps its numbers as they are written.
func DecodeJSON(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}
