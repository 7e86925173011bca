package git

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/bundlec/bundlec/compiler/cache"
	"github.com/bundlec/bundlec/compiler/source/volume"
	"github.com/bundlec/bundlec/ir/tree"
)

const (
	maxSnapshotSize int64 = 4 << 30
	// maxNesting keeps a chain of trees from exhausting the stack.
	maxNesting = 1024
)

// Snapshot is the files of one commit.
//
// In the cache it is the commit's objects as `git cat-file --batch` prints
// them. Every object is named by its hash and the commit names the rest, so the
// commit id verifies the whole, and reading needs no git.
type Snapshot struct {
	*volume.Node
	file    *os.File
	objects map[string]object // by id, as bytes
	folders map[string]map[string]*volume.Node
}

type object struct {
	kind         string
	offset, size int64
}

// Close implements volume.Dir.
func (s *Snapshot) Close() error { return s.file.Close() }

func openSnapshot(path, commit string) (*Snapshot, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, cache.ErrMissing
	}
	if err != nil {
		return nil, cache.ErrDamaged
	}
	s := &Snapshot{Node: volume.NewFolder(""), file: f, objects: map[string]object{}, folders: map[string]map[string]*volume.Node{}}
	if err := s.load(commit); err != nil {
		f.Close()
		return nil, err
	}
	return s, nil
}

func (s *Snapshot) load(commit string) (err error) {
	h := sha1.New()
	if len(commit) == hex.EncodedLen(sha256.Size) {
		h = sha256.New()
	}
	if s.index(h) != nil {
		return cache.ErrDamaged
	}
	// The first line of a tag names its commit, and that of a commit its tree.
	id := binaryID(commit)
	for s.objects[id].kind == "tag" || s.objects[id].kind == "commit" {
		data, err := s.read(id, s.objects[id].kind)
		if err != nil {
			return err
		}
		line, _, _ := bytes.Cut(data, []byte("\n"))
		_, next, _ := strings.Cut(string(line), " ")
		id = binaryID(next)
	}
	s.Children, err = s.folder(id, 0)
	return err
}

// binaryID returns an object id as trees hold it. A malformed one names no object.
func binaryID(digits string) string {
	id, _ := hex.DecodeString(digits)
	return string(id)
}

// index finds each object and checks it against its id.
func (s *Snapshot) index(h hash.Hash) error {
	r := bufio.NewReaderSize(s.file, 256<<10)
	buf := make([]byte, 32<<10)
	for offset := int64(0); ; {
		line, err := r.ReadSlice('\n')
		if len(line) == 0 && errors.Is(err, io.EOF) {
			return nil
		}
		id, header, _ := strings.Cut(strings.TrimSuffix(string(line), "\n"), " ")
		kind, digits, _ := strings.Cut(header, " ")
		size, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return err
		}
		offset += int64(len(line))
		h.Reset()
		h.Write([]byte(header + "\x00"))
		if _, err := io.CopyBuffer(h, io.LimitReader(r, size), buf); err != nil {
			return err
		}
		if end, _ := r.ReadByte(); end != '\n' || string(h.Sum(nil)) != binaryID(id) {
			return cache.ErrDamaged
		}
		s.objects[binaryID(id)] = object{kind, offset, size}
		offset += size + 1
	}
}

func (s *Snapshot) read(id, kind string) ([]byte, error) {
	o := s.objects[id]
	if o.kind != kind {
		return nil, cache.ErrDamaged
	}
	if o.size > tree.MaxFileSize {
		return nil, fmt.Errorf("a %s object is larger than the limit of %d MiB", kind, tree.MaxFileSize>>20)
	}
	data := make([]byte, o.size)
	_, err := s.file.ReadAt(data, o.offset)
	return data, err
}

// folder returns the entries of a tree object. A tree that occurs many times is
// read once, so a small repository cannot expand into a huge listing.
func (s *Snapshot) folder(id string, depth int) (map[string]*volume.Node, error) {
	if children, ok := s.folders[id]; ok {
		return children, nil
	}
	if depth > maxNesting {
		return nil, fmt.Errorf("its folders are nested deeper than the limit of %d levels", maxNesting)
	}
	data, err := s.read(id, "tree")
	if err != nil {
		return nil, err
	}
	children := map[string]*volume.Node{}
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		digits, name, _ := strings.Cut(string(head), " ")
		mode, err := strconv.ParseUint(digits, 8, 32)
		if err != nil || len(rest) < len(id) || children[name] != nil || strings.Contains(name, "/") || len(name) > tree.MaxPath {
			return nil, fmt.Errorf("the commit has a malformed entry %.100q", name)
		}
		if children[name], err = s.node(name, mode, string(rest[:len(id)]), depth); err != nil {
			return nil, err
		}
		data = rest[len(id):]
	}
	s.folders[id] = children
	return children, nil
}

func (s *Snapshot) node(name string, mode uint64, id string, depth int) (n *volume.Node, err error) {
	const permissions, modeTree, modeGitlink, modeSymlink = 0o7777, 0o040000, 0o160000, 0o120000
	n = &volume.Node{Entry: volume.Entry{Name: name}}
	switch mode &^ permissions {
	case modeTree:
		n.Kind = volume.Folder
		n.Children, err = s.folder(id, depth+1)
		return n, err
	case modeGitlink:
		n.Kind = volume.Submodule
		n.Contents = func() ([]byte, error) { return hex.AppendEncode(nil, []byte(id)), nil } // its commit
		return n, nil
	case modeSymlink:
		n.Kind = volume.Link
	}
	if s.objects[id].kind != "blob" {
		return nil, cache.ErrDamaged
	}
	n.Size, n.Executable = s.objects[id].size, tree.IsExecutable(fs.FileMode(mode))
	n.Contents = func() ([]byte, error) { return s.read(id, "blob") }
	return n, nil
}
