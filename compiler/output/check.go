package output

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// Check is a Sink that compares the files with a folder and writes nothing. It
// keeps in memory the files that differ.
type Check struct {
	old *existing

	mu      sync.Mutex
	put     map[string]bool
	differs map[string]tree.File
}

// NewCheck returns a Check against dir, which must be absent, empty or an artifact.
func NewCheck(dir string) (*Check, error) {
	old, err := openExisting(dir)
	return &Check{old: old, put: make(map[string]bool), differs: make(map[string]tree.File)}, err
}

// Memory returns a Sink that keeps every file in memory.
func Memory() Sink {
	return &Check{old: &existing{empty: true}, put: make(map[string]bool), differs: make(map[string]tree.File)}
}

// Put implements Sink. Of the mode it compares only the executable bit, which
// is all that survives a commit and a checkout.
func (c *Check) Put(files tree.Tree) error {
	for _, f := range files {
		mode, same := c.old.holds(f)
		same = same && (tree.IsExecutable(mode) == f.Executable || runtime.GOOS == "windows")
		c.mu.Lock()
		if c.put[f.Path] = true; !same {
			c.differs[f.Path] = f
		}
		c.mu.Unlock()
	}
	return nil
}

// Read implements Sink.
func (c *Check) Read(name string) ([]byte, error) {
	c.mu.Lock()
	f, differs := c.differs[name]
	c.mu.Unlock()
	if differs {
		return f.Data, nil
	}
	return os.ReadFile(c.old.path(name))
}

// Differences returns the changed, added and left-over files in order of path,
// each path joined to shownAs.
func (c *Check) Differences(shownAs string) ([]Difference, error) {
	inventory, err := c.old.inventory()
	if err != nil {
		return nil, err
	}
	names := slices.Collect(maps.Keys(c.differs))
	for name, mode := range inventory {
		if !mode.IsDir() && !c.put[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)

	differences := make([]Difference, len(names))
	for i, name := range names {
		differences[i].Path = path.Join(shownAs, name)
		if f, ok := c.differs[name]; ok {
			differences[i].New = &f
		}
		if mode, ok := inventory[name]; ok && !mode.IsDir() {
			if differences[i].Old, err = readOld(c.old.path(name), mode); err != nil {
				return nil, err
			}
		}
	}
	return differences, nil
}

func readOld(name string, kind fs.FileMode) (*tree.File, error) {
	if !kind.IsRegular() { // following a link could print a file from anywhere
		return &tree.File{Data: []byte("(not a regular file)\n")}, nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(name)
	return &tree.File{Data: data, Executable: tree.IsExecutable(info.Mode())}, err
}

// Difference is one file that a build would change.
type Difference struct {
	Path     string
	Old, New *tree.File // nil if the file is added, or left over
}

// Unified returns the difference as a unified diff.
func (d Difference) Unified() string {
	header := fmt.Sprintf("diff a/%s b/%s\n", d.Path, d.Path)
	oldName, newName := "a/"+d.Path, "b/"+d.Path
	var before, after []byte
	switch {
	case d.Old == nil:
		header += "added file\n"
		oldName, after = "/dev/null", d.New.Data
	case d.New == nil:
		header += "left-over file\n"
		newName, before = "/dev/null", d.Old.Data
	default:
		before, after = d.Old.Data, d.New.Data
		if d.Old.Executable != d.New.Executable {
			header += fmt.Sprintf("old mode %o\nnew mode %o\n", d.Old.Mode(), d.New.Mode())
		}
	}
	if !bytes.Equal(before, after) && (text.IsBinary(before) || text.IsBinary(after)) {
		return header + fmt.Sprintf("Binary files %s and %s differ\n", oldName, newName)
	}
	return header + udiff.Unified(oldName, newName, string(before), string(after))
}
