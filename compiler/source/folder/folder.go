// Package folder presents folders on disk as sources.
package folder

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/bundlec/bundlec/compiler/source/volume"
	"github.com/bundlec/bundlec/ir/tree"
)

// readFlags keep a file that has become a pipe from blocking the build, and
// save the system calls with which package os would set the mode itself.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// dir is one open folder. Each has an os.Root of its own, so that a file costs
// one openat however deep it lies.
type dir struct {
	disk     *Disk
	root     *os.Root
	path     string   // absolute, and free of links
	workTree workTree // that holds the folder, if one does
}

func (d *dir) List() ([]volume.Entry, error) {
	f, err := d.root.OpenFile(".", readFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	infos, err := f.Readdir(-1)
	if err != nil {
		return nil, err
	}
	entries := make([]volume.Entry, len(infos))
	for i, info := range infos {
		entries[i] = d.entry(info)
	}
	slices.SortFunc(entries, func(a, b volume.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries, nil
}

func (d *dir) Stat(name string) (volume.Entry, error) {
	info, err := d.root.Lstat(name)
	if err != nil {
		return volume.Entry{}, err
	}
	return d.entry(info), nil
}

func (d *dir) entry(info fs.FileInfo) volume.Entry {
	at := nameInDir{d.path, info.Name()}
	e := volume.Entry{
		Name: info.Name(), Kind: volume.KindOf(info.Mode()), Size: info.Size(), Executable: tree.IsExecutable(info.Mode()),
		Ignored: d.workTree.ignored[at], Output: d.disk.outputs[at],
	}
	if d.workTree.hollow[at] {
		e.Kind = volume.Submodule
	}
	return e
}

func (d *dir) Open(name string) (volume.Dir, error) {
	root, err := d.root.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	sub := &dir{disk: d.disk, root: root, path: filepath.Join(d.path, name), workTree: d.workTree}
	if _, err := root.Lstat(".git"); err == nil { // a clone or submodule has rules of its own
		if sub.workTree, err = d.disk.workTree(sub.path, true); err != nil {
			root.Close()
			return nil, err
		}
	}
	return sub, nil
}

func (d *dir) Read(e volume.Entry) ([]byte, error) {
	if e.Kind == volume.Link {
		target, err := d.root.Readlink(e.Name)
		return []byte(filepath.ToSlash(target)), err
	}
	f, err := d.root.OpenFile(e.Name, readFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	// Asking for one byte too many shows in a single read that the file ends where it did.
	data := make([]byte, e.Size+1)
	n, err := io.ReadAtLeast(f, data, max(int(e.Size), 1))
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if int64(n) != e.Size {
		return nil, volume.ErrChanged
	}
	return data[:n:n], nil
}

func (d *dir) Close() error { return d.root.Close() }
