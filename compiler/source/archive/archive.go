// Package archive reads tar, tgz and zip archives, in memory.
package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/bundlec/bundlec/compiler/source/volume"
	"github.com/bundlec/bundlec/ir/tree"
)

// Any archive may expand to expansionFloor, and past that to maxExpansion times
// its size. Text compresses to about a tenth, so real files stay far below that.
const (
	expansionFloor = 64 << 20
	maxExpansion   = 100
)

// limits bounds what an archive holds.
type limits struct {
	entries             int
	fileSize, totalSize int64
}

// bundleLimits are those of an archive that holds one bundle.
var bundleLimits = limits{tree.MaxFiles, tree.MaxFileSize, tree.MaxTreeSize}

// Open returns the listing of an archive, whose format it detects from the data.
// It refuses entries that could not be unpacked safely, naming the first.
func Open(data []byte) (*volume.Node, error) {
	root, err := (&builder{limits: bundleLimits}).open(data)
	if err == nil {
		markSubmodules(root)
	}
	return root, err
}

// markSubmodules finds the empty folders that an exported repository has in
// place of its submodules.
func markSubmodules(dir *volume.Node) {
	for name, child := range dir.Children {
		markSubmodules(child)
		if name != volume.SubmoduleFile || child.Kind != volume.File {
			continue
		}
		data, _ := child.Contents() // A damaged file is reported if a bundle takes it.
		for p := range volume.Submodules(data) {
			if n := lookUp(dir, p); n != nil && n.Kind == volume.Folder && len(n.Children) == 0 {
				n.Kind = volume.Submodule
			}
		}
	}
}

// builder makes a listing from an archive's entries.
type builder struct {
	limits limits

	root    *volume.Node
	entries int
	size    int64
}

func (b *builder) open(data []byte) (*volume.Node, error) {
	b.root = volume.NewFolder("")
	b.limits.totalSize = min(b.limits.totalSize, max(expansionFloor, maxExpansion*int64(len(data))))
	read := b.readTar
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("PK\x05\x06")) {
		read = b.readZip
	}
	if err := read(data); err != nil {
		return nil, err
	}
	return b.root, nil
}

func entryError(name string, err error) error {
	return fmt.Errorf("the entry %.200q is refused: %w", name, err)
}

// count checks an entry against the limits, before its contents are read.
func (b *builder) count(size int64) error {
	b.entries++
	b.size += size
	switch {
	case b.entries > b.limits.entries:
		return fmt.Errorf("the archive has more than the limit of %d entries", b.limits.entries)
	case size < 0 || size > b.limits.fileSize:
		return fmt.Errorf("it is larger than the limit of %d MiB", b.limits.fileSize>>20)
	case b.size > b.limits.totalSize:
		return fmt.Errorf("it expands the archive past the limit of %d MiB", b.limits.totalSize>>20)
	}
	return nil
}

// add puts n into the listing, with the folders above it.
func (b *builder) add(name string, n *volume.Node) error {
	name, err := tree.EntryPath(name)
	if err != nil || name == "." && n.Kind == volume.Folder {
		return err
	}
	parent := b.root
	segments := strings.Split(name, "/")
	for i, segment := range segments[:len(segments)-1] {
		if parent.Children[segment] == nil {
			if err := b.count(0); err != nil {
				return err
			}
			parent.Children[segment] = volume.NewFolder(segment)
		}
		parent = parent.Children[segment]
		if parent.Kind != volume.Folder {
			return fmt.Errorf("it lies under %q, which is a link or a file", path.Join(segments[:i+1]...))
		}
	}
	n.Name = path.Base(name)
	switch earlier := parent.Children[n.Name]; {
	case name == ".":
		return errors.New("it has no name")
	case earlier == nil:
		parent.Children[n.Name] = n
	case !sameEntry(earlier, n):
		return errors.New("the archive holds two different entries of that name")
	}
	return nil
}

// sameEntry reports whether a repeated entry is harmless. Unpackers disagree on which
// of two different ones counts, so a reviewer might see the other.
func sameEntry(a, b *volume.Node) bool {
	if a.Entry != b.Entry || a.Kind == volume.Folder {
		return a.Entry == b.Entry
	}
	first, errA := a.Contents()
	second, errB := b.Contents()
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

// readExactly returns the size bytes that r should hold. It reads on to the
// end, which is where checksums are verified.
func readExactly(r io.Reader, size int64) ([]byte, error) {
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	_, err := io.Copy(io.Discard, r)
	return data, err
}

// lookUp returns the entry at a clean path, or nil. It follows no links.
func lookUp(n *volume.Node, name string) *volume.Node {
	for segment := range strings.SplitSeq(name, "/") {
		if n = n.Children[segment]; n == nil {
			break
		}
	}
	return n
}
