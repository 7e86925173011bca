package ship

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir/tree"
)

func TestAWheelThatWasEditedAfterItsRecordStillInstalls(t *testing.T) {
	t.Parallel()
	const name, edited = "notes-1.0.dist-info/RECORD", "VERSION = 2"
	original := notesWheel(map[string]string{"notes.py": "VERSION = 1"}).Bytes(t)
	entries, err := zip.NewReader(bytes.NewReader(original), int64(len(original)))
	if err != nil {
		t.Fatal(err)
	}
	record, err := fs.ReadFile(entries, name)
	if err != nil {
		t.Fatal(err)
	}
	p, _ := newWheelProject(t, notesWheel(map[string]string{"notes.py": edited, name: string(record)}))
	for range 2 {
		p.MustRun("build")
		harness.WantIn(t, fmt.Sprint(harness.Files(t, p.Path("dist/layouts"))), tree.SumOf([]byte(edited)).Hex())
	}
}
