package harness

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/bundlec/bundlec/ir/tree"
)

// ReadFile returns a file's contents.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Snapshot maps everything in and under root to its mode and, for a file, its
// digest. Two folders are byte-identical if their snapshots are equal.
func Snapshot(t testing.TB, root string) map[string]string {
	t.Helper()
	snapshot := make(map[string]string)
	walk(t, root, func(name string, info fs.FileInfo) {
		snapshot[name] = info.Mode().String()
		if info.Mode().IsRegular() {
			snapshot[name] += " " + tree.SumOf([]byte(ReadFile(t, filepath.Join(root, name)))).String()
		}
	})
	return snapshot
}

// Files maps each regular file under root to its contents.
func Files(t testing.TB, root string) map[string]string {
	t.Helper()
	files := make(map[string]string)
	walk(t, root, func(name string, info fs.FileInfo) {
		if info.Mode().IsRegular() {
			files[name] = ReadFile(t, filepath.Join(root, name))
		}
	})
	return files
}

func walk(t testing.TB, root string, visit func(name string, info fs.FileInfo)) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			visit(name, info)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
