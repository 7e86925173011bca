package packed

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/bundlec/bundlec/ir/tree"
)

// Entry is a regular file in an archive.
type Entry struct {
	// Index is its position among all entries. Unlike a name, it cannot occur twice.
	Index      int
	Name       string // clean, and inside the archive
	Size       int64
	Executable bool
}

// Walk streams each regular file of a tar, tgz or zip archive to visit. It stops at an entry
// that is unsafe or past the limits, before it reads that entry's contents. A zip is
// held in memory meanwhile, unless archive also has the methods ReadAt and Size.
func Walk(archive io.Reader, visit func(Entry, io.Reader) error) error {
	w := &walker{visit: visit, room: tree.MaxTreeSize}
	buffered := bufio.NewReaderSize(archive, 32<<10)
	magic, _ := buffered.Peek(4) // A failure shows at the next read.
	if string(magic) != zipMagic {
		return w.walkTar(buffered, strings.HasPrefix(string(magic), gzipMagic))
	}
	if whole, ok := archive.(sizedReaderAt); ok {
		return w.walkZip(whole)
	}
	data, err := io.ReadAll(buffered)
	if err != nil {
		return err
	}
	return w.walkZip(bytes.NewReader(data))
}

// walker applies the rules that hold for the entries of every format.
type walker struct {
	visit func(Entry, io.Reader) error
	index int   // of the next entry
	room  int64 // what the archive may still expand to
}

// header is what an archive says of an entry.
type header struct {
	name       string
	size       int64
	regular    bool
	executable bool
	// target is where a link leads, from the top of the archive, and link is how that was written.
	target, link string
}

// asSymlink returns the header of a symbolic link.
func (h header) asSymlink(link string) header {
	h.link = link
	if h.target, _ = tree.CleanPath(link); !path.IsAbs(h.target) {
		name, _ := tree.CleanPath(h.name)
		h.target = path.Dir(name) + "/" + h.target
	}
	return h
}

// next judges an entry, and visits it if it is a regular file.
func (w *walker) next(h header, contents io.Reader) error {
	if w.index == tree.MaxFiles {
		return fmt.Errorf("the archive has more than the limit of %d entries", tree.MaxFiles)
	}
	name, err := w.check(h)
	if err != nil {
		return refused(h.name, err)
	}
	entry := Entry{w.index, name, h.size, h.executable}
	w.index++
	w.room -= h.size
	if !h.regular {
		return nil
	}
	if err = w.visit(entry, contents); errors.Is(err, io.ErrUnexpectedEOF) {
		return damaged(err)
	}
	return err
}

// check returns an entry's clean name, or why it is refused. No link is ever made, but a
// package with one that leads elsewhere means harm.
func (w *walker) check(h header) (string, error) {
	if h.size < 0 || h.size > w.room {
		return "", fmt.Errorf("it expands the archive past the limit of %d MiB", tree.MaxTreeSize>>20)
	}
	name, err := tree.EntryPath(h.name)
	top, _, _ := strings.Cut(name, "/")
	if target, inside := tree.CleanPath(h.target); err == nil && h.link != "" && (!inside || !tree.Within(target, top)) {
		return "", fmt.Errorf("it is a link to %.200q, which is outside the package", h.link)
	}
	return name, err
}

func refused(name string, err error) error {
	return fmt.Errorf("the entry %.200q is refused: %w", name, err)
}

func damaged(err error) error {
	return fmt.Errorf("the archive is damaged or cut short: %w", err)
}
