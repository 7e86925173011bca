package output

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bundlec/bundlec/ir/tree"
)

func TestCompareReadsALargeFileToItsLastByte(t *testing.T) {
	want := bytes.Repeat([]byte("0123456789"), 20_000)
	dir := t.TempDir()
	var files []tree.File
	for name, old := range map[string][]byte{
		"same":    want,
		"longer":  slices.Concat(want, []byte("x")),
		"shorter": want[:len(want)-1],
		"changed": slices.Concat(want[:len(want)-1], []byte("x")),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), old, 0o644); err != nil {
			t.Fatal(err)
		}
		files = append(files, tree.NewFile(name, want, false))
	}
	e := &existing{dir: dir, entries: map[string]*entry{}, sameMode: sameExecutableBit}
	e.list()
	if different := e.compare(tree.New(files...)); len(different) != 3 || different.Has("same") {
		t.Errorf("%d files differ, want all but the one that is the same", len(different))
	}
}
