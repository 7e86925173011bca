package text

import (
	"bytes"
	"encoding/json"
)

// JSON encodes v the way every file and report of ours is written: indented,
// with map keys sorted, no HTML escapes and a final line feed.
func JSON(v any) ([]byte, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(v)
	return buf.Bytes(), err
}
