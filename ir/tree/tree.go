// Package tree is a set of files as a value, and its digest.
//
// A tree has only regular files: no links, no empty folders, no times and no
// owner, and of the mode only the executable bit. That is what makes one plugin
// the same tree whether it came from a folder, an archive or git.
package tree

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// File is one regular file.
type File struct {
	Path       string // slash-separated and relative; see CheckPath
	Executable bool
	Sum        Sum
	Data       []byte // nil once dropped by WithoutData; never modified
	// Open stands in for Data in a package's archive, which may be too large to hold. See Stream.
	Open func() (io.ReadCloser, error)
}

// NewFile returns a file with its sum computed.
func NewFile(path string, data []byte, executable bool) File {
	return File{Path: path, Executable: executable, Sum: SumOf(data), Data: data}
}

// Mode returns the permissions that the file has wherever we write it.
func (f File) Mode() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// IsExecutable reports whether a mode counts as executable. Like git, it asks
// the owner's bit alone, which no usual umask clears.
func IsExecutable(mode fs.FileMode) bool { return mode&0o100 != 0 }

// Tree is a list of files sorted by path. Methods never modify their receiver.
type Tree []File

// New returns the tree of files. Of two with one path, the later wins.
func New(files ...File) Tree {
	// A stable sort would move these large values far more often than sorting their indexes.
	order := make([]int, len(files))
	for i := range order {
		order[i] = i
	}
	byPathThenLatest := func(a, b int) int { return cmp.Or(strings.Compare(files[a].Path, files[b].Path), b-a) }
	slices.SortFunc(order, byPathThenLatest)
	order = slices.CompactFunc(order, func(a, b int) bool { return files[a].Path == files[b].Path })
	t := slices.Grow(Tree(nil), len(order))
	for _, i := range order {
		t = append(t, files[i])
	}
	return t
}

// With returns t with files added, replacing any of the same path.
func (t Tree) With(files ...File) Tree {
	if len(files) == 0 {
		return t
	}
	return New(slices.Concat(t, files)...)
}

// Lookup returns the file at path.
func (t Tree) Lookup(path string) (File, bool) {
	if i, ok := t.search(path); ok {
		return t[i], true
	}
	return File{}, false
}

// Has reports whether path is a file.
func (t Tree) Has(path string) bool {
	_, ok := t.search(path)
	return ok
}

// IsDir reports whether any file lies under dir.
func (t Tree) IsDir(dir string) bool { return len(t.Under(dir)) > 0 }

// Under returns the files below dir, with their paths unchanged. The root is ".".
func (t Tree) Under(dir string) Tree {
	if dir == "." {
		return t
	}
	start, _ := t.search(dir + "/")
	end, _ := t.search(dir + "0") // '0' is the byte after '/'.
	return t[start:end:end]
}

// Sub returns the files below dir, with paths relative to it.
func (t Tree) Sub(dir string) Tree {
	if dir == "." {
		return t
	}
	return t.Under(dir).mapped(func(f *File) { f.Path = f.Path[len(dir)+1:] })
}

// Prefixed returns the tree moved into dir.
func (t Tree) Prefixed(dir string) Tree {
	if dir == "." {
		return t
	}
	return t.mapped(func(f *File) { f.Path = dir + "/" + f.Path })
}

// Only returns the files at these paths, and ignores a path that is no file.
func (t Tree) Only(paths []string) Tree {
	var files []File
	for _, path := range paths {
		if f, ok := t.Lookup(path); ok {
			files = append(files, f)
		}
	}
	return New(files...)
}

// Without returns the files for which drop is false.
func (t Tree) Without(drop func(File) bool) Tree { return slices.DeleteFunc(slices.Clone(t), drop) }

// WithoutData returns the tree with paths and sums only, so that the contents
// can be collected.
func (t Tree) WithoutData() Tree { return t.mapped(func(f *File) { f.Data = nil }) }

// Digest returns the SHA-256 of one line per file, in order of path:
//
//	<octal mode> <sha256 in hex> <path>\n
//
// Paths cannot hold a line feed, so two trees never share a listing.
func (t Tree) Digest() Sum {
	h := sha256.New()
	var line []byte
	for _, f := range t {
		line = append(strconv.AppendUint(line[:0], uint64(f.Mode()), 8), ' ')
		line = append(hex.AppendEncode(line, f.Sum[:]), ' ')
		line = append(append(line, f.Path...), '\n')
		h.Write(line)
	}
	return Sum(h.Sum(nil))
}

// Within reports whether path is dir or lies below it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/')
}

func (t Tree) search(path string) (int, bool) {
	return slices.BinarySearchFunc(t, path, func(f File, path string) int { return cmp.Compare(f.Path, path) })
}

func (t Tree) mapped(change func(*File)) Tree {
	changed := slices.Clone(t)
	for i := range changed {
		change(&changed[i])
	}
	return changed
}
