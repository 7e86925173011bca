package output

import (
	"bytes"
	"fmt"

	"github.com/aymanbagabas/go-udiff"

	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// Difference is one file that a build would change.
type Difference struct {
	Path     string
	Old, New *tree.File // nil if the file is added, or left over
}

// Unified returns the difference as a unified diff.
func (d Difference) Unified() string {
	header := fmt.Sprintf("diff a/%s b/%s\n", d.Path, d.Path)
	oldName, newName := "a/"+d.Path, "b/"+d.Path
	var before, after []byte
	switch {
	case d.Old == nil:
		header += "added file\n"
		oldName, after = "/dev/null", d.New.Data
	case d.New == nil:
		header += "left-over file\n"
		newName, before = "/dev/null", d.Old.Data
	default:
		before, after = d.Old.Data, d.New.Data
		if d.Old.Executable != d.New.Executable {
			header += fmt.Sprintf("old mode %o\nnew mode %o\n", d.Old.Mode(), d.New.Mode())
		}
	}
	if !bytes.Equal(before, after) && (text.IsBinary(before) || text.IsBinary(after)) {
		return header + fmt.Sprintf("Binary files %s and %s differ\n", oldName, newName)
	}
	return header + udiff.Unified(oldName, newName, string(before), string(after))
}
