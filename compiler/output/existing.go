package output

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bundlec/bundlec/compiler/internal/disk"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/tree"
)

const dirMode fs.FileMode = 0o755

// existing is the folder that a build would replace. Its files are compared
// byte for byte: sizes, times and its own manifest could all be wrong.
type existing struct {
	dir  string
	root *node // nil if the folder is absent or empty
	// sameMode says whether a file's mode will do.
	sameMode func(got, want fs.FileMode) bool
}

// node is one entry of the existing folder, and what the build made of it.
type node struct {
	disk.Entry

	// Of a file:
	kept bool // the build has the very same
	sum  tree.Sum

	// Of a folder:
	list     sync.Once
	children []node      // sorted; empty until the build puts something in the folder
	gained   atomic.Bool // the build has a file below it that it lacks
}

// openExisting refuses a folder that holds anything but an artifact.
func openExisting(dir string, sameMode func(got, want fs.FileMode) bool) (*existing, error) {
	e := &existing{dir: dir, sameMode: sameMode}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return e, nil
	}
	info, statErr := os.Stat(dir)
	if err := cmp.Or(err, statErr); err != nil {
		return nil, fmt.Errorf("cannot use %s for the artifact: %w", dir, err)
	}
	if !manifest.IsArtifact(os.DirFS(dir)) && !hasOurLayout(entries) {
		return nil, fmt.Errorf("%s holds files that bundlec did not write, and would be replaced whole; empty it, or choose another folder with -o", dir)
	}
	e.root = &node{Entry: disk.Entry{Mode: info.Mode()}}
	return e, nil
}

// hasOurLayout recognizes an artifact whose manifest is lost or destroyed, by
// its other fixed files and by its having nothing else.
func hasOurLayout(entries []fs.DirEntry) bool {
	fixed := 0
	for _, entry := range entries {
		switch entry.Name() {
		case lockfile.FileName, manifest.SettingsFile:
			fixed++
		case manifest.FileName, manifest.BundlesDir, manifest.PackagesDir, manifest.TargetsDir:
		default:
			return false
		}
	}
	return fixed == 2
}

func (e *existing) path(name string) string { return filepath.Join(e.dir, filepath.FromSlash(name)) }

// compare marks the files that the folder already has, and returns the others.
// Whatever cannot be read counts as different.
func (e *existing) compare(files tree.Tree) (different tree.Tree) {
	if e.root == nil {
		return files
	}
	dir, err := disk.Open(e.dir)
	if err != nil {
		return files
	}
	defer dir.Close()
	return e.compareFolder(dir, e.root, "", files)
}

// compareFolder is compare for files whose paths all start with prefix.
func (e *existing) compareFolder(dir disk.Dir, folder *node, prefix string, files tree.Tree) (different tree.Tree) {
	folder.list.Do(func() {
		entries, _ := dir.List()
		folder.children = make([]node, len(entries))
		for i, entry := range entries {
			folder.children[i].Entry = entry
		}
	})
	for len(files) > 0 {
		name, _, nested := strings.Cut(files[0].Path[len(prefix):], "/")
		child, taken := folder.child(name), files[:1]
		if nested {
			taken = files.Under(prefix + name)
			different = append(different, e.compareSubfolder(dir, child, prefix+name+"/", taken)...)
		} else if f := files[0]; child != nil && e.sameMode(child.Mode, f.Mode()) && holds(dir, child.Entry, f.Data) {
			child.kept, child.sum = true, f.Sum
		} else {
			different = append(different, f)
		}
		files = files[len(taken):]
	}
	if len(different) > 0 {
		folder.gained.Store(true)
	}
	return different
}

func (e *existing) compareSubfolder(parent disk.Dir, folder *node, prefix string, files tree.Tree) (different tree.Tree) {
	if folder == nil || !folder.Mode.IsDir() {
		return files
	}
	dir, err := parent.Open(folder.Name)
	if err != nil {
		return files
	}
	defer dir.Close()
	return e.compareFolder(dir, folder, prefix, files)
}

func (n *node) child(name string) *node {
	i := sort.Search(len(n.children), func(i int) bool { return n.children[i].Name >= name })
	if i < len(n.children) && n.children[i].Name == name {
		return &n.children[i]
	}
	return nil
}

// intact reports whether a file or folder is just what the build would put in
// its place. It must not be asked until all files have been compared.
func (n *node) intact() bool {
	if !n.Mode.IsDir() {
		return n.kept
	}
	if len(n.children) == 0 || n.gained.Load() || !exactMode(n.Mode&^fs.ModeDir, dirMode) {
		return false
	}
	for i := range n.children {
		if !n.children[i].intact() {
			return false
		}
	}
	return true
}

var compareBuffers = sync.Pool{New: func() any { return new([]byte) }}

func holds(dir disk.Dir, entry disk.Entry, data []byte) bool {
	if !entry.Mode.IsRegular() || entry.Size != int64(len(data)) {
		return false
	}
	buffer := compareBuffers.Get().(*[]byte)
	defer compareBuffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], len(data)+1)[:len(data)+1]
	n, err := dir.Read(entry.Name, *buffer, len(data))
	return err == nil && bytes.Equal((*buffer)[:n], data)
}

// exactMode compares permissions, on the systems that have them.
func exactMode(got, want fs.FileMode) bool { return got == want || runtime.GOOS == "windows" }
