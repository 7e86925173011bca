package folder

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/bundlec/bundlec/compiler/source/git"
	"github.com/bundlec/bundlec/compiler/source/internal/once"
	"github.com/bundlec/bundlec/compiler/source/volume"
)

// maxScope keeps git's command line short. Past it, git searches the whole work tree.
const maxScope = 200

type nameInDir struct{ dir, name string }

// nameSet is a set of absolute paths that can be asked without joining one.
type nameSet map[nameInDir]bool

func (s nameSet) add(path string) { s[nameInDir{filepath.Dir(path), filepath.Base(path)}] = true }

// Disk opens the folders of one build. It asks git once per work tree what is
// ignored, however many bundles lie in it.
type Disk struct {
	outputs nameSet
	sources map[string]bool
	// ignoredBy searches the whole work tree, or just the parts that hold sources.
	ignoredBy func(top string, whole bool) (nameSet, error)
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
	var searches once.Map[search, nameSet]
	scopes := sync.OnceValue(func() map[string][]string { return scopesOf(sources) })
	d.ignoredBy = func(top string, whole bool) (nameSet, error) {
		return searches.Do(search{top, whole}, func() (nameSet, error) {
			if whole {
				return listIgnored(ctx, top, nil)
			}
			return listIgnored(ctx, top, scopes()[top])
		})
	}
	return d
}

// Open opens a folder as a source.
func (d *Disk) Open(path string) (volume.Dir, error) {
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	source := &dir{disk: d, root: root, path: resolved(path)}
	if top := workTreeOf(source.path); top != "" {
		if source.ignored, err = d.ignoredBy(top, !d.sources[path]); err != nil {
			root.Close()
			return nil, err
		}
	}
	return source, nil
}

func listIgnored(ctx context.Context, top string, scope []string) (nameSet, error) {
	if len(scope) > maxScope {
		scope = nil
	}
	paths, err := git.Ignored(ctx, top, scope)
	if err != nil {
		return nil, fmt.Errorf("cannot learn what its git work tree ignores: %w", err)
	}
	set := nameSet{}
	for _, path := range paths {
		set.add(filepath.Join(top, path))
	}
	return set, nil
}

// scopesOf groups sources by work tree, so that git need not search the rest of
// a large one.
func scopesOf(sources []string) map[string][]string {
	scopes := map[string][]string{}
	for _, source := range sources {
		source = resolved(source)
		top := workTreeOf(source)
		if rel, err := filepath.Rel(top, source); top != "" && err == nil {
			scopes[top] = append(scopes[top], filepath.ToSlash(rel))
		}
	}
	return scopes
}

// workTreeOf returns the top of the git work tree that holds dir, or "".
func workTreeOf(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// resolved returns path without links, or as it is if it does not exist.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
