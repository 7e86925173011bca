package folder

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/bundlec/bundlec/compiler/internal/disk"
	"github.com/bundlec/bundlec/compiler/source/internal/once"
	"github.com/bundlec/bundlec/compiler/source/volume"
)

type nameInDir struct{ dir, name string }

// nameSet is a set of absolute paths that can be asked without joining one.
type nameSet map[nameInDir]bool

func (s nameSet) add(path string) { s[nameInDir{filepath.Dir(path), filepath.Base(path)}] = true }

// Disk opens the folders of one build. It asks git once per work tree what is
// ignored, however many bundles lie in it.
type Disk struct {
	outputs nameSet
	sources map[string]bool
	// workTree searches the whole work tree, or just the parts that hold sources.
	workTree func(top string, whole bool) (workTree, error)
}

// NewDisk returns a Disk that expects to open the folders of sources, and that
// marks the entries at the paths of outputs. Paths are absolute.
func NewDisk(ctx context.Context, sources, outputs []string) *Disk {
	d := &Disk{outputs: nameSet{}, sources: map[string]bool{}}
	for _, path := range sources {
		d.sources[path] = true
	}
	for _, path := range outputs {
		d.outputs.add(resolved(path))
		d.outputs.add(filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path)))
	}
	type search struct {
		top   string
		whole bool
	}
	var searches once.Map[search, workTree]
	scopes := sync.OnceValue(func() map[string][]string { return scopesOf(sources) })
	d.workTree = func(top string, whole bool) (workTree, error) {
		return searches.Do(search{top, whole}, func() (workTree, error) {
			if whole {
				return readWorkTree(ctx, top, nil)
			}
			return readWorkTree(ctx, top, scopes()[top])
		})
	}
	return d
}

// Open opens a folder as a source.
func (d *Disk) Open(path string) (volume.Dir, error) {
	handle, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	source := &dir{disk: d, handle: handle, path: resolved(path)}
	if top := workTreeOf(source.path); top != "" {
		if source.workTree, err = d.workTree(top, !d.sources[path]); err != nil {
			handle.Close()
			return nil, err
		}
	}
	return source, nil
}

// resolved returns path without links, or as it is if it does not exist.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
