package passes

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bundlec/bundlec/ir/text"
)

// maxHiddenKinds is how many distinct characters a description names.
const maxHiddenKinds = 4

// findHiddenText records which of the files that a model may read hold
// characters that a reviewer cannot see: all Markdown, and a document's own files.
func findHiddenText(b *bundleState) {
	owned := make(map[string]bool)
	for c := range b.WithAlternates() {
		if c.Document != nil && c.Active() {
			owned[c.Path] = true
			for _, f := range b.Files.Under(c.Owns) {
				owned[f.Path] = true
			}
		}
	}
	b.HiddenText = make(map[string]string)
	for _, f := range b.Files {
		if path.Ext(f.Path) == ".md" || owned[f.Path] && !text.IsBinary(f.Data) {
			if description := describeHidden(f.Data); description != "" {
				b.HiddenText[f.Path] = description
			}
		}
	}
}

func describeHidden(data []byte) string {
	data = text.Decode(data)
	var kinds []string
	count, first, visibleEnd := 0, 0, -1
	for i := skipASCII(data, 0); i < len(data); i = skipASCII(data, i) {
		r, size := utf8.DecodeRune(data[i:])
		// Emoji, and Persian and Indic words, have joiners between their characters.
		joins := (r == '\u200c' || r == '\u200d') && i == visibleEnd
		if !text.Hidden(r) {
			visibleEnd = i + size
		} else if !joins {
			count++
			if count == 1 {
				first = i
			}
			kind := fmt.Sprintf("%U", r)
			if len(kinds) < maxHiddenKinds && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
		i += size
	}
	if count == 0 {
		return ""
	}
	line := bytes.Count(data[:first], []byte("\n")) + 1
	return fmt.Sprintf("%s from line %d: %s", text.Count(count, "hidden character"), line, strings.Join(kinds, " "))
}

// skipASCII returns the index of the next byte that is not ASCII. It takes eight
// at a time, since nearly all of every build's text passes through it.
func skipASCII(data []byte, i int) int {
	for i+8 <= len(data) && binary.LittleEndian.Uint64(data[i:])&0x8080808080808080 == 0 {
		i += 8
	}
	for i < len(data) && data[i] < utf8.RuneSelf {
		i++
	}
	return i
}
