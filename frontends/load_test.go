package frontends_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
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
	"github.com/bundlec/bundlec/ir/template"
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

// FuzzLoad replaces one file of a sample bundle, and checks what the passes rely on.
func FuzzLoad(f *testing.F) {
	type target struct {
		in   frontends.Input
		path string
	}
	var targets []target
	for _, s := range samples(f) {
		for _, in := range s.inputs(bytes.Clone) {
			for _, file := range in.Files {
				f.Add(uint(len(targets)), file.Data)
				targets = append(targets, target{in, file.Path})
			}
		}
	}
	f.Fuzz(func(t *testing.T, n uint, data []byte) {
		target := targets[n%uint(len(targets))]
		in := target.in
		in.Files = in.Files.With(tree.NewFile(target.path, data, false))
		b, diags := frontends.Load(in)
		seen := make(map[string]bool)
		for _, c := range b.Components {
			if seen[c.ID()] || (c.Status == ir.Mapped) != (c.Reason == "") || c.Path != "." && !b.Files.Has(c.Path) {
				t.Errorf("unsound component: %+v", c)
			}
			seen[c.ID()] = true
			diags.Add(c.Diagnostics...)
		}
		for _, d := range diags {
			if d.Fix == "" {
				t.Errorf("no fix: %+v", d)
			}
		}
	})
}

// FuzzPlaceholders checks that each format leaves text without placeholders as
// it is, and makes only templates that survive being stored.
func FuzzPlaceholders(f *testing.F) {
	for _, seed := range []string{"$HOME $$ $", "${A:-${B}}", "${CLAUDE_PLUGIN_ROOT}/$${user_config.a}", "${env:A:-}${PLUGIN_DATA}}", "${bundle.root}", "${"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arg string) {
		arg = strings.ToValidUTF8(arg, "")
		quoted, _ := json.Marshal(arg)
		servers := fmt.Appendf(nil, `{"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json",
			"mcpServers": {"s": {"type": "stdio", "command": "x", "args": [%s]}}}`, quoted)
		files := tree.New(tree.NewFile(".mcp.json", servers, false), tree.NewFile("mcp.json", servers, false))
		for _, format := range frontends.Formats() {
			b, _ := frontends.Load(frontends.Input{Name: "b", Files: files, Format: format})
			got := b.Components[0].MCP.Args[0]
			if static, ok := got.Static(); (format == "codex" || !strings.Contains(arg, "${")) && (!ok || static != arg) {
				t.Errorf("%s changed the text to %q", format, got)
			}
			if stored, err := template.Parse(got.String()); err != nil || !slices.Equal(stored, got) {
				t.Errorf("%s: %#v comes back as %#v, %v", format, got, stored, err)
			}
		}
	})
}
