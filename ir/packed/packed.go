// Package packed stores some of a folder's files in the archives that they came in.
//
// An artifact holds each archive once, under its digest. A folder that uses any has a
// Layout, in which the compiler has written where each entry goes and what its digest
// is. Unpacking only follows that, so it needs to know no package manager's rules.
package packed

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// Layout says which files of a folder come from archives. Its JSON is part of the
// artifact's format.
type Layout struct {
	// Packages are in order. Of two that place one file, the later counts.
	Packages []Package `json:"packages"`
}

// Package is one archive at one place in a folder.
type Package struct {
	Archive string `json:"archive"` // its path in the artifact
	Dir     string `json:"dir"`     // relative to the folder
	// Environments are those in which it is unpacked; see ir.Packages. None stands for all.
	Environments []string `json:"environments,omitempty"`
	Files        []File   `json:"files"`
}

// File is what one entry of an archive becomes.
type File struct {
	Entry      int      `json:"entry"` // an Entry.Index
	Path       string   `json:"path"`  // relative to the package's Dir
	Digest     tree.Sum `json:"digest"`
	Executable bool     `json:"executable,omitempty"`
}

// Encode returns the artifact's file for the layout of the folder dir.
func (l Layout) Encode(dir string) tree.File {
	data, _ := json.Marshal(l) // These types always encode.
	return tree.NewFile(manifest.LayoutFile(dir), data, false)
}

// Stored returns the paths in the artifact of the layout of dir and of its archives.
func (l Layout) Stored(dir string) []string {
	paths := []string{manifest.LayoutFile(dir)}
	for _, p := range l.Packages {
		paths = append(paths, p.Archive)
	}
	return paths
}

// Files returns the files that the layout places, without contents.
func (l Layout) Files() tree.Tree {
	var files []tree.File
	for _, p := range l.Packages {
		for _, f := range p.Files {
			files = append(files, p.place(f))
		}
	}
	return tree.New(files...)
}

func (p Package) place(f File) tree.File {
	return tree.File{Path: p.Dir + "/" + f.Path, Sum: f.Digest, Executable: f.Executable}
}

// Unpack streams to write those files of the package that want has. The caller must
// compare the result with want, whose paths are relative to the folder.
func (p Package) Unpack(archive io.Reader, want tree.Tree, write func(tree.File, io.Reader) error) error {
	byEntry := make(map[int]tree.File)
	for _, f := range p.Files {
		if wanted, ok := want.Lookup(p.place(f).Path); ok {
			byEntry[f.Entry] = wanted
		}
	}
	if len(byEntry) == 0 {
		return nil
	}
	err := Walk(archive, func(entry Entry, contents io.Reader) error {
		if f, ok := byEntry[entry.Index]; ok {
			return write(f, contents)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("cannot unpack %s: %w", text.Line(p.Dir), err)
	}
	return nil
}

// Digest changes whenever the unpacked folder dir does. It needs no layout to be read.
func Digest(artifact tree.Tree, dir string) tree.Sum {
	return artifact.Under(dir).With(artifact.Only([]string{manifest.LayoutFile(dir)})...).Digest()
}
