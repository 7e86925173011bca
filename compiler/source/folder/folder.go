// Package folder presents folders on disk as sources.
//
// Each folder is opened through its parent with os.Root, so nothing outside a source
// can be reached, even if a file is replaced by a link during the build.
package folder

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/bundlec/bundlec/compiler/cache"
	"github.com/bundlec/bundlec/compiler/source/volume"
	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/tree"
)

// hasExecutableBit says whether this system's files have one.
const hasExecutableBit = runtime.GOOS != "windows"

// pathSet is a set of absolute paths.
type pathSet map[string]bool

// Opener opens the folders of one build. It asks git once per work tree what is
// ignored, however many bundles lie in it.
type Opener struct {
	ctx       context.Context
	sources   []string
	outputs   pathSet
	scopes    func() map[string][]string // the sources in each work tree
	workTrees cache.Memo[workTreeQuery, workTree]
}

// NewOpener returns an Opener that expects to open the folders of sources, and that
// marks the entries at the paths of outputs. Paths are absolute.
func NewOpener(ctx context.Context, sources, outputs []string) *Opener {
	o := &Opener{ctx: ctx, sources: sources, outputs: pathSet{}}
	o.scopes = sync.OnceValue(func() map[string][]string { return scopesOf(sources) })
	for _, path := range outputs {
		// If an output is a link, both the link and its target are marked.
		o.outputs[disk.RealPath(path)] = true
		o.outputs[filepath.Join(disk.RealPath(filepath.Dir(path)), filepath.Base(path))] = true
	}
	return o
}

// Open opens a folder as a source.
func (o *Opener) Open(path string) (volume.Dir, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	source := &dir{opener: o, root: root, path: disk.RealPath(path)}
	if top := workTreeOf(source.path); top != "" {
		query := workTreeQuery{top: top, whole: !slices.Contains(o.sources, path)}
		if source.workTree, err = o.workTree(query); err != nil {
			root.Close()
			return nil, err
		}
	}
	return source, nil
}

// dir is one open folder.
type dir struct {
	opener   *Opener
	root     *os.Root
	path     string   // absolute, and free of links
	workTree workTree // the one that holds the folder, if any does
}

func (d *dir) List() ([]volume.Entry, error) {
	folder, err := d.open(".")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	infos, err := folder.Readdir(-1)
	entries := make([]volume.Entry, len(infos))
	for i, info := range infos {
		entries[i] = d.entry(info)
	}
	slices.SortFunc(entries, func(a, b volume.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

func (d *dir) Stat(name string) (volume.Entry, error) {
	info, err := d.root.Lstat(name)
	if err != nil {
		return volume.Entry{}, err
	}
	return d.entry(info), nil
}

func (d *dir) entry(info fs.FileInfo) volume.Entry {
	path := filepath.Join(d.path, info.Name())
	e := volume.Entry{
		Name:       info.Name(),
		Kind:       volume.KindOf(info.Mode()),
		Size:       info.Size(),
		Executable: tree.IsExecutable(info.Mode()),
		Ignored:    d.workTree.ignored[path],
		Output:     d.opener.outputs[path],
		Personal:   volume.IsPersonal(filepath.Base(d.path), info.Name()),
	}
	if !hasExecutableBit {
		executable, tracked := d.workTree.executable[path]
		e.Executable, e.ModeUnknown = executable, !tracked
	}
	if d.workTree.emptySubmodules[path] {
		e.Kind = volume.Submodule
	}
	return e
}

func (d *dir) Open(name string) (volume.Dir, error) {
	root, err := d.root.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	sub := &dir{opener: d.opener, root: root, path: filepath.Join(d.path, name), workTree: d.workTree}
	// A clone or a submodule has ignore rules of its own.
	if _, err := root.Lstat(".git"); err == nil {
		if sub.workTree, err = d.opener.workTree(workTreeQuery{top: sub.path, whole: true}); err != nil {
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
	file, err := d.open(e.Name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// The extra byte is filled only if the file has grown since it was listed.
	data := make([]byte, e.Size+1)
	n, err := io.ReadAtLeast(file, data, int(e.Size))
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if int64(n) != e.Size {
		return nil, volume.ErrChanged
	}
	return data[:n:n], nil
}

// open does not wait for a writer if the file has been replaced by a pipe.
func (d *dir) open(name string) (*os.File, error) {
	return d.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (d *dir) Close() error { return d.root.Close() }
