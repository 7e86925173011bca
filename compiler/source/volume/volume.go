// Package volume turns the listing of a source into a bundle's tree.
//
// Folders, archives and commits differ only in how they implement Dir. What is
// left out, which links are followed and what is refused is decided here, once,
// which is why the same files have one digest wherever they come from.
package volume

import (
	"io/fs"
	"maps"
	"slices"
)

// Kind is the type of an entry.
type Kind int

// The kinds of entry.
const (
	File Kind = iota
	Folder
	Link
	Submodule
	Special // a device, socket or pipe
)

// KindOf returns the kind that a file mode describes.
func KindOf(mode fs.FileMode) Kind {
	switch mode.Type() {
	case 0:
		return File
	case fs.ModeDir:
		return Folder
	case fs.ModeSymlink:
		return Link
	}
	return Special
}

// Entry is one name in a folder.
type Entry struct {
	Name        string
	Kind        Kind
	Size        int64
	Executable  bool
	ModeUnknown bool // so Executable is false for want of an answer
	Ignored     bool // by the git work tree that holds it
	Personal    bool // on disk, with a name that by convention holds credentials or one person's settings
	Output      bool // of this build
}

// Dir is an open folder of a source. No method follows a link, and each is
// safe for concurrent use.
type Dir interface {
	// List returns the entries, sorted by name.
	List() ([]Entry, error)
	// Stat returns one entry, or an error that is fs.ErrNotExist.
	Stat(name string) (Entry, error)
	// Open opens an entry that is a folder.
	Open(name string) (Dir, error)
	// Read returns the contents of a file, or the target of a link.
	Read(Entry) ([]byte, error)
	Close() error
}

// Converter is a Dir whose files are not stored as a bundle gets them.
type Converter interface {
	// Convert returns a file that Read gave, with the line endings of a checkout.
	Convert(name string, data []byte) []byte
}

// Node is an entry of a source whose listing is in memory. The Node of a folder is a Dir.
type Node struct {
	Entry
	Children map[string]*Node
	Contents func() ([]byte, error)
}

// NewFolder returns an empty folder.
func NewFolder(name string) *Node {
	return &Node{Entry: Entry{Name: name, Kind: Folder}, Children: map[string]*Node{}}
}

// List implements Dir.
func (n *Node) List() ([]Entry, error) {
	entries := make([]Entry, 0, len(n.Children))
	for _, name := range slices.Sorted(maps.Keys(n.Children)) {
		entries = append(entries, n.Children[name].Entry)
	}
	return entries, nil
}

// Stat implements Dir.
func (n *Node) Stat(name string) (Entry, error) {
	if child, ok := n.Children[name]; ok {
		return child.Entry, nil
	}
	return Entry{}, fs.ErrNotExist
}

// Open implements Dir.
func (n *Node) Open(name string) (Dir, error) {
	if child, ok := n.Children[name]; ok {
		return child, nil
	}
	return nil, fs.ErrNotExist
}

// Read implements Dir.
func (n *Node) Read(e Entry) ([]byte, error) { return n.Children[e.Name].Contents() }

// Close implements Dir.
func (n *Node) Close() error { return nil }
