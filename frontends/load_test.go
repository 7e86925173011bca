package frontends_test

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/bundlec/bundlec/frontends"
	"github.com/bundlec/bundlec/frontends/marketplace"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/tree"
)

var update = flag.Bool("update", false, "rewrite the expected results")

// A sample is a file of testdata/. Each top-level folder in it is a bundle, which
// a suffix such as "@codex" gives a format, and its last file, "want", describes
// them all. A bundle that has a catalogue is reached through its first entry.
type sample struct {
	path    string
	archive *txtar.Archive
}

func samples(t testing.TB) []sample {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no samples")
	}
	var all []sample
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, sample{path, archive})
	}
	return all
}

func (s sample) want() *txtar.File { return &s.archive.Files[len(s.archive.Files)-1] }

// inputs returns the sample's bundles, with each file as save returns it.
func (s sample) inputs(save func([]byte) []byte) []frontends.Input {
	var files []tree.File
	var folders []string
	for _, f := range s.archive.Files[:len(s.archive.Files)-1] {
		files = append(files, tree.NewFile(f.Name, save(f.Data), false))
		folder, _, _ := strings.Cut(f.Name, "/")
		folders = append(folders, folder)
	}
	var inputs []frontends.Input
	for _, folder := range slices.Compact(folders) {
		name, format, _ := strings.Cut(folder, "@")
		in := frontends.Input{Name: name, Format: ir.Format(format), Files: tree.New(files...).Sub(folder)}
		catalog, _ := marketplace.Read(func(path string) ([]byte, error) {
			if f, ok := in.Files.Lookup(path); ok {
				return f.Data, nil
			}
			return nil, fs.ErrNotExist
		}, "", "")
		if catalog != nil && len(catalog.Entries) > 0 {
			in.Entry = catalog.Entries[0]
			in.Files = in.Files.Sub(in.Entry.Location.Subdir)
		}
		inputs = append(inputs, in)
	}
	return inputs
}

func (s sample) describe(save func([]byte) []byte) string {
	var out strings.Builder
	for _, in := range s.inputs(save) {
		b, diags := frontends.Load(in)
		for _, f := range in.Files {
			clear(f.Data) // the driver drops the contents, so nothing may still refer to them
		}
		describeBundle(&out, b, diags)
	}
	return out.String()
}

func TestLoad(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			got := s.describe(bytes.Clone)
			if *update {
				s.want().Data = []byte(got)
				if err := os.WriteFile(s.path, txtar.Format(s.archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(s.want().Data), got); diff != "" {
				t.Errorf("results differ; if they are right, run with -update (-want +got):\n%s", diff)
			}
		})
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	crlf := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) }
	saves := map[string]func([]byte) []byte{
		"UTF-8": func(data []byte) []byte { return append([]byte("\uFEFF"), crlf(data)...) },
		"UTF-16": func(data []byte) []byte {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf(data))
			return encoded
		},
	}
	for _, s := range samples(t) {
		for name, save := range saves {
			if diff := cmp.Diff(string(s.want().Data), s.describe(save)); diff != "" {
				t.Errorf("%s in %s (-want +got):\n%s", s.path, name, diff)
			}
		}
	}
}
