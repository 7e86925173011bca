package folder

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/bundlec/bundlec/compiler/source/volume"
	"github.com/bundlec/bundlec/ir/diag"
)

// changing is a folder that changes between its listing and its reading.
type changing struct {
	volume.Dir
	change func() error
}

func (c changing) List() ([]volume.Entry, error) {
	entries, err := c.Dir.List()
	return entries, errors.Join(err, c.change())
}

func TestSourceChangingUnderTheBuild(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside")
	if err := os.WriteFile(outside, []byte("SECRET"), 0o644); err != nil {
		t.Fatal(err)
	}
	tests := map[string]struct {
		change func(file string) error
		want   diag.Code
	}{
		"grows":    {func(file string) error { return os.WriteFile(file, []byte("much longer"), 0o644) }, "source-changed"},
		"shrinks":  {func(file string) error { return os.Truncate(file, 0) }, "source-changed"},
		"vanishes": {os.Remove, "source-changed"},
		"becomes a link to the outside": {
			func(file string) error { return errors.Join(os.Remove(file), os.Symlink(outside, file)) }, "unreadable-file",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "file")
			if err := os.WriteFile(file, []byte("before"), 0o644); err != nil {
				t.Fatal(err)
			}
			dir, err := NewDisk(t.Context(), nil, nil).Open(filepath.Dir(file))
			if err != nil {
				t.Fatal(err)
			}
			defer dir.Close()
			result, diags := volume.Collect(changing{dir, func() error { return test.change(file) }}, volume.Request{})
			if len(result.Files) != 0 || len(diags) != 1 || diags[0].Code != test.want {
				t.Errorf("got files %v and %v, want none and %s", result.Files, diags, test.want)
			}
		})
	}
}
