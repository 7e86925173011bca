package report

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/text"
)

// annotations renders GitHub Actions workflow commands, one line each.
func (r Renderer) annotations(list diag.List) []byte {
	escapeData := strings.NewReplacer("%", "%25", "\n", "%0A")
	escapeProperty := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")

	var out bytes.Buffer
	for _, d := range list {
		message := text.Line(d.Message)
		pos, ok := r.onDisk(d.Pos)
		if !ok { // a fetched file is not in the pull request, but its declaration is
			message = r.where(d.Pos) + message
			pos = r.Bundles[d.Bundle].Declared
		}
		for _, note := range d.Notes {
			message += "\n" + r.where(note.Pos) + text.Line(note.Message)
		}
		if d.Fix != "" {
			message += "\nfix: " + text.Block(d.Fix)
		}
		fmt.Fprintf(&out, "::%s ", d.Severity)
		if pos.File != "" {
			fmt.Fprintf(&out, "file=%s,", escapeProperty.Replace(text.Line(path.Join(r.RepoPrefix, pos.File))))
		}
		if pos.Line > 0 {
			fmt.Fprintf(&out, "line=%d,col=%d,", pos.Line, max(pos.Column, 1))
		}
		fmt.Fprintf(&out, "title=%s::%s\n", d.Code, escapeData.Replace(message))
	}
	return out.Bytes()
}
