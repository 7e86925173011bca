package output

import (
	"os"
	"path/filepath"

	"github.com/bundlec/bundlec/compiler/internal/disk"
	"github.com/bundlec/bundlec/ir/tree"
)

// minSpare is how many unchanged files make a spare worth keeping.
const minSpare = 1000

// spare is where the folders of an artifact's previous build wait in the cache.
//
// An atomic swap needs a whole second tree, and making and removing its
// thousands of folders would be most of a small rebuild. So the tree that was
// swapped out is kept, less its outdated files. What remains are hard links to
// the current artifact's files, which take no more space, and the next build
// moves in each folder that is still just like the one it stands for.
//
// It is only a saving: nothing in it is used unchecked, and every failure here,
// such as a cache on another file system, leaves the work to be done in full.
type spare string

func (s *Stage) spare() spare {
	if s.Spares == "" {
		return ""
	}
	return spare(filepath.Join(s.Spares, tree.SumOf([]byte(s.old.dir)).Short()))
}

// claim moves the spare into temp, out of any other process's reach, and returns
// its path there, or "" if there is none.
func (s spare) claim(temp *tempDir) string {
	claimed := temp.path(".spare")
	if s == "" || os.Rename(string(s), claimed) != nil {
		return ""
	}
	return claimed
}

// keep makes the spare from the previous build, which is now in dir.
func (s spare) keep(dir string, previous *node) {
	if s == "" || previous == nil || previous.keptFiles() < minSpare {
		return
	}
	for i := range previous.children {
		child := &previous.children[i]
		if !child.Mode.IsDir() { // the manifest may hold credentials, which a cache must not
			child.kept = false
		}
	}
	if removeOutdated(dir, previous) == nil && os.MkdirAll(filepath.Dir(string(s)), 0o700) == nil {
		_ = os.Rename(dir, string(s))
	}
}

func (n *node) keptFiles() (count int) {
	if n.kept {
		return 1
	}
	for i := range n.children {
		count += n.children[i].keptFiles()
	}
	return count
}

func removeOutdated(path string, n *node) error {
	if n.intact() {
		return nil
	}
	if len(n.children) == 0 {
		return os.RemoveAll(path)
	}
	for i := range n.children {
		if err := removeOutdated(filepath.Join(path, n.children[i].Name), &n.children[i]); err != nil {
			return err
		}
	}
	return nil
}

// mirrors reports whether the folder at path has the same names and modes as
// folder, and hard links to its very files.
func mirrors(path string, folder *node) bool {
	info, err := os.Lstat(path)
	if err != nil || info.Mode() != folder.Mode {
		return false
	}
	dir, err := disk.Open(path)
	return err == nil && mirrorsOpened(dir, folder)
}

// mirrorsOpened closes dir.
func mirrorsOpened(dir disk.Dir, folder *node) bool {
	defer dir.Close()
	entries, err := dir.List()
	if err != nil || len(entries) != len(folder.children) {
		return false
	}
	for i, entry := range entries {
		child := &folder.children[i]
		same := entry.Name == child.Name && entry.Mode == child.Mode
		if same && entry.Mode.IsDir() {
			sub, err := dir.Open(entry.Name)
			same = err == nil && mirrorsOpened(sub, child)
		} else {
			same = same && disk.SameFile(entry, child.Entry)
		}
		if !same {
			return false
		}
	}
	return true
}
