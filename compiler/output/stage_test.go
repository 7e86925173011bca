//go:build unix

package output

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/tree"
)

// contents maps the path of each file to its contents.
type contents map[string]string

func large() contents {
	files := contents{manifest.FileName: `{"format_version": 1, "digest": ""}`}
	for i := range minSpare + 100 {
		files[fmt.Sprintf("bundles/b%d/d%d/f%d", i%5, i%7, i)] = fmt.Sprint(i)
	}
	return files
}

func commit(t *testing.T, dir, spares string, files contents) {
	t.Helper()
	stage, err := NewStage(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer stage.Close()
	stage.Spares = spares
	var list []tree.File
	for name, data := range files {
		list = append(list, tree.NewFile(name, []byte(data), false))
	}
	if err = stage.Put(tree.New(list...)); err == nil {
		_, err = stage.Commit()
	}
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir string) contents {
	t.Helper()
	files := make(contents)
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, name))
			files[name] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestNothingDoneToTheSpareReachesTheArtifact(t *testing.T) {
	dir, spares := filepath.Join(t.TempDir(), "dist"), t.TempDir()
	files, random := large(), rand.New(rand.NewPCG(1, 2))
	anyOf := func(files contents) string {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == manifest.FileName })
		return names[random.IntN(len(names))]
	}
	commit(t, dir, spares, files)
	for round, damage := range []func(name string) error{
		func(string) error { return nil },
		os.Remove,
		func(name string) error { return os.WriteFile(name+".added", nil, 0o644) },
		func(name string) error { return os.WriteFile(name, []byte("in place"), 0o644) },
		func(name string) error {
			return errors.Join(os.Remove(name), os.WriteFile(name, []byte("other"), 0o644))
		},
		func(name string) error { return errors.Join(os.Remove(name), os.Symlink("/dev/null", name)) },
		func(string) error { return nil },
	} {
		delete(files, anyOf(files))
		files[anyOf(files)] = fmt.Sprint("round ", round)
		commit(t, dir, spares, files)
		if diff := cmp.Diff(files, read(t, dir)); diff != "" {
			t.Fatalf("round %d:\n%s", round, diff)
		}
		spare := read(t, spares)
		for name, data := range spare {
			if inArtifact := name[len(tree.Sum{}.Short())+1:]; files[inArtifact] != data || inArtifact == manifest.FileName {
				t.Fatalf("round %d: the spare holds on to %s", round, name)
			}
		}
		if err := damage(filepath.Join(spares, anyOf(spare))); err != nil {
			t.Fatal(err)
		}
	}
}

func TestUnchangedFoldersComeFromTheSpare(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("files are told apart by inode on Linux alone")
	}
	dir, spares := filepath.Join(t.TempDir(), "dist"), t.TempDir()
	files := large()
	var folders []fs.FileInfo
	for round := range 3 {
		files["bundles/b0/changing"] = fmt.Sprint(round)
		commit(t, dir, spares, files)
		folder, err := os.Open(filepath.Join(dir, "bundles", "b1")) // held open, so that its inode is not given to another
		if err != nil {
			t.Fatal(err)
		}
		defer folder.Close()
		info, _ := folder.Stat()
		folders = append(folders, info)
	}
	if !os.SameFile(folders[0], folders[2]) {
		t.Error("the third build made the folder anew")
	}
}
