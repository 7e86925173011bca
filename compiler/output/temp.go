package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/bundlec/bundlec/ir/tree"
)

// tempPrefix returns how the temporary siblings of a file or folder are named.
func tempPrefix(target string) string { return "." + filepath.Base(target) + ".bundlec-tmp-" }

func tempName(target string) string {
	return filepath.Join(filepath.Dir(target), tempPrefix(target)+rand.Text()[:10])
}

// removeStaleTemps removes the temporary files that killed commands left beside target.
// A running command keeps its own locked. Failures are left for the next command.
func removeStaleTemps(target string) {
	siblings, _ := os.ReadDir(filepath.Dir(target))
	for _, sibling := range siblings {
		if !strings.HasPrefix(sibling.Name(), tempPrefix(target)) {
			continue
		}
		temp := filepath.Join(filepath.Dir(target), sibling.Name())
		lock := pathLock(temp)
		if stale, _ := lock.TryLock(); stale {
			removeTree(temp)
		}
		release(lock)
	}
}

// tempDir is a folder under construction, whose modes do not depend on the umask.
type tempDir struct {
	dir  string
	lock *flock.Flock
	dirs sync.Map // the set of folders made so far
}

func newTempDir(target string) (*tempDir, error) {
	dir := tempName(target)
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return nil, err
	}
	t := &tempDir{dir: dir, lock: pathLock(dir)}
	// Chmod also clears an inherited setgid bit, which would spread to every folder.
	return t, errors.Join(t.lock.Lock(), os.Chmod(dir, dirMode))
}

func (t *tempDir) path(name string) string { return filepath.Join(t.dir, filepath.FromSlash(name)) }

// mkdir makes a folder and those above it, unless they have been made already.
func (t *tempDir) mkdir(name string) error {
	if _, made := t.dirs.Load(name); made || name == "." {
		return nil
	}
	if err := t.mkdir(path.Dir(name)); err != nil {
		return err
	}
	err := os.Mkdir(t.path(name), dirMode)
	if err == nil {
		err = os.Chmod(t.path(name), dirMode)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	t.dirs.Store(name, nil)
	return nil
}

func (t *tempDir) write(f tree.File) error {
	if !filepath.IsLocal(filepath.FromSlash(f.Path)) {
		return errors.New(f.Path + " is not a path inside the artifact")
	}
	if err := t.mkdir(path.Dir(f.Path)); err != nil {
		return err
	}
	file, err := os.OpenFile(t.path(f.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.Mode())
	if err != nil {
		return err
	}
	err = f.Stream(func(contents io.Reader) error { return tree.Copy(file, contents) })
	return cmp.Or(err, file.Chmod(f.Mode()), file.Close())
}

// link adds the file f, whose contents are at the path from and no longer in memory.
func (t *tempDir) link(from string, f tree.File) error {
	if err := t.mkdir(path.Dir(f.Path)); err != nil {
		return err
	}
	if os.Link(from, t.path(f.Path)) == nil {
		return nil
	}
	return t.copy(from, f) // Some file systems have no hard links.
}

func (t *tempDir) copy(from string, f tree.File) (err error) {
	if f.Data, err = os.ReadFile(from); err != nil {
		return err
	}
	if tree.SumOf(f.Data) != f.Sum {
		return fmt.Errorf("%s changed during the build", f.Path)
	}
	return t.write(f)
}

func (t *tempDir) remove() {
	removeTree(t.dir)
	release(t.lock)
}

// removeTree removes as much as it can, even from an artifact that was made
// read-only. The next build tries again to remove the rest.
func removeTree(root string) {
	if os.RemoveAll(root) == nil {
		return
	}
	var names []string
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		names = append(names, name)
		if err == nil && entry.IsDir() {
			err = os.Chmod(name, dirMode)
		}
		return err
	})
	for _, name := range slices.Backward(names) {
		_ = os.Remove(name)
	}
}
