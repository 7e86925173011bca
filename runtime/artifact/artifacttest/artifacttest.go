// Package artifacttest makes artifacts for tests of the runtime, which cannot
// import the compiler.
package artifacttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
	"github.com/bundlec/bundlec/runtime/artifact"
)

// Files maps paths to contents. A file that starts with "#!" is executable.
type Files map[string]string

// Write builds an artifact in dir. As the compiler does, it moves an existing
// one aside and then deletes it.
func Write(t testing.TB, dir string, m *manifest.Manifest, files Files) {
	t.Helper()
	var list []tree.File
	for path, data := range files {
		list = append(list, tree.NewFile(path, []byte(data), strings.HasPrefix(data, "#!")))
	}
	encoded, err := m.Encode(tree.New(list...))
	check(t, err)
	for _, f := range append(list, tree.NewFile(manifest.FileName, encoded, false)) {
		path := filepath.Join(dir+".new", f.Path)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, f.Data, f.Mode()))
	}
	if _, err := os.Stat(dir); err == nil {
		check(t, os.Rename(dir, dir+".old"))
	}
	check(t, os.Rename(dir+".new", dir))
	check(t, os.RemoveAll(dir+".old"))
}

// Open opens the artifact in dir until the test ends.
func Open(t testing.TB, dir string) *artifact.Artifact {
	t.Helper()
	a, err := artifact.Open(dir)
	check(t, err)
	t.Cleanup(func() { a.Close() })
	return a
}

// New writes an artifact in a temporary folder and opens it.
func New(t testing.TB, m *manifest.Manifest, files Files) *artifact.Artifact {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "dist")
	Write(t, dir, m, files)
	return Open(t, dir)
}

// Template parses the text form of a template.
func Template(t testing.TB, s string) template.Template {
	t.Helper()
	parsed, err := template.Parse(s)
	check(t, err)
	return parsed
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
