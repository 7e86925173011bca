package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/tree"
)

// existing is the folder that a build would replace. Its files are compared
// byte for byte: sizes, times and its own manifest could all be wrong.
type existing struct {
	dir string
	// entries has all that the artifact holds, by path, and "." for the folder itself.
	// It is empty if there is no artifact yet.
	entries map[string]*entry
	// manifest is the manifest's file as it was at first, or nil if there was none.
	manifest fs.FileInfo
	// sameMode reports whether a file's mode counts as unchanged.
	sameMode func(got, want fs.FileMode) bool
}

// entry is one file or folder of the existing artifact. A path is put only once, so
// concurrent calls of Put never write to the same entry.
type entry struct {
	// mode has a file's permissions only once the file has been compared. Asking for
	// them while listing would cost a system call for each file.
	mode fs.FileMode

	wanted    bool     // the new artifact has a file at this path
	unchanged bool     // and that file has the same mode and contents
	sum       tree.Sum // of that file
}

// openExisting lists an artifact. It refuses a folder that holds files and is no artifact.
func openExisting(dir string, sameMode func(got, want fs.FileMode) bool) (*existing, error) {
	e := &existing{dir: dir, entries: map[string]*entry{}, sameMode: sameMode}
	e.manifest = e.lstat(manifest.FileName)
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return e, nil
	case err != nil:
		return nil, fmt.Errorf("cannot use %s for the artifact: %w", dir, err)
	case !info.IsDir():
		return nil, fmt.Errorf("cannot use %s for the artifact: it is not a directory; choose another with -o", dir)
	case !e.isArtifact():
		return e, e.refuseForeign()
	}
	e.list()
	return e, nil
}

// isArtifact also recognizes an artifact whose manifest is lost or destroyed, by
// the two other files that every artifact has.
func (e *existing) isArtifact() bool {
	return manifest.IsArtifact(os.DirFS(e.dir)) || e.lstat(lockfile.FileName) != nil && e.lstat(manifest.SettingsFile) != nil
}

// list records all that the folder holds, following no link. What cannot be listed
// counts as missing, and refuseForeign reports it before anything is replaced.
func (e *existing) list() {
	var mu sync.Mutex
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var listFolder func(name string)
	listFolder = func(name string) {
		folder, info, err := e.open(name)
		if err != nil {
			return
		}
		children, _ := folder.ReadDir(-1)
		folder.Close()
		mu.Lock()
		e.entries[name] = &entry{mode: info.Mode()}
		for _, child := range children {
			e.entries[path.Join(name, child.Name())] = &entry{mode: child.Type()}
		}
		mu.Unlock()
		for _, child := range children {
			below := path.Join(name, child.Name())
			if child.IsDir() && !workers.TryGo(func() error { listFolder(below); return nil }) {
				listFolder(below)
			}
		}
	}
	listFolder(".")
	_ = workers.Wait() // No worker fails.
}

// open does not wait for a writer if the file has been replaced by a pipe.
func (e *existing) open(name string) (*os.File, fs.FileInfo, error) {
	file, err := os.OpenFile(e.path(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func (e *existing) path(name string) string { return filepath.Join(e.dir, filepath.FromSlash(name)) }

// lstat describes a file as it is now, or returns nil if there is none.
func (e *existing) lstat(name string) fs.FileInfo {
	info, err := os.Lstat(e.path(name))
	if err != nil {
		return nil
	}
	return info
}

// replaced reports whether another command has put its artifact in the folder since
// it was opened. A new file can reuse an old one's inode, so the time is compared too.
func (e *existing) replaced() bool {
	now := e.lstat(manifest.FileName)
	if now == nil || e.manifest == nil {
		return now != e.manifest
	}
	return !os.SameFile(now, e.manifest) || !now.ModTime().Equal(e.manifest.ModTime())
}

// compare marks the files that the folder already has, and returns the others.
// A file that cannot be read counts as different.
func (e *existing) compare(files tree.Tree) (different tree.Tree) {
	for _, f := range files {
		old := e.entries[f.Path]
		if old != nil {
			old.wanted, old.sum = true, f.Sum
			old.unchanged = old.mode.IsRegular() && e.matches(old, f)
		}
		if old == nil || !old.unchanged {
			different = append(different, f)
		}
	}
	return different
}

// matches reads the old file, and reports whether it is the same as f.
func (e *existing) matches(old *entry, f tree.File) bool {
	file, info, err := e.open(f.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	old.mode = info.Mode()
	switch {
	case !e.sameMode(old.mode, f.Mode()):
		return false
	case f.Open != nil:
		sum, err := tree.ReadSum(file)
		return err == nil && sum == f.Sum
	case info.Size() != int64(len(f.Data)):
		return false
	}
	rest := expected(f.Data)
	// The limit saves the read that would find the end.
	return tree.Copy(&rest, io.LimitReader(file, info.Size())) == nil && len(rest) == 0
}

// expected is the bytes that have yet to be written to it. Any others are an error.
type expected []byte

func (e *expected) Write(p []byte) (int, error) {
	rest, ok := bytes.CutPrefix(*e, p)
	if !ok {
		return 0, errors.New("the contents differ")
	}
	*e = rest
	return len(p), nil
}

// files returns the entries that match, without their contents.
func (e *existing) files(match func(*entry) bool) tree.Tree {
	var files []tree.File
	for name, old := range e.entries {
		if match(old) {
			files = append(files, tree.File{Path: name, Executable: tree.IsExecutable(old.mode), Sum: old.sum})
		}
	}
	return tree.New(files...)
}

// holdsOnly reports whether the folder is an artifact that has nothing but the
// unchanged files, their folders with the right mode, and OS litter.
func (e *existing) holdsOnly(unchanged tree.Tree) bool {
	for name, old := range e.entries {
		isRight := old.unchanged || exactMode(old.mode, fs.ModeDir|dirMode) && unchanged.IsDir(name)
		if !isRight && !slices.ContainsFunc(strings.Split(name, "/"), tree.IsOSLitter) {
			return false
		}
	}
	return len(e.entries) > 0
}

// exactMode compares permissions, on the systems that have them.
func exactMode(got, want fs.FileMode) bool { return got == want || runtime.GOOS == "windows" }
