package folder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bundlec/bundlec/compiler/source/git"
	"github.com/bundlec/bundlec/compiler/source/volume"
	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/tree"
)

// ErrWorkTree reports that git could not list a work tree. Going on without the
// list could ship the secrets that it keeps out.
var ErrWorkTree = errors.New("cannot learn what its git work tree ignores")

// maxScope keeps git's command line short. Past it, git searches the whole work tree.
const maxScope = 200

// workTree is what git knows about the files of a work tree, and a listing does not show.
type workTree struct {
	ignored         pathSet
	emptySubmodules pathSet // never checked out
	// executable has each tracked file's bit in the index, which a checkout on another
	// system would give it. It is empty where files have a bit of their own.
	executable map[string]bool
}

// workTreeQuery names a work tree by its top folder. Unless whole is set, only the
// folders that hold declared sources are searched.
type workTreeQuery struct {
	top   string
	whole bool
}

func (o *Opener) workTree(query workTreeQuery) (workTree, error) {
	return o.workTrees.Do(query, func() (workTree, error) {
		scope := o.scopes()[query.top]
		if query.whole || len(scope) > maxScope {
			scope = nil
		}
		return readWorkTree(o.ctx, query.top, scope)
	})
}

func readWorkTree(ctx context.Context, top string, scope []string) (workTree, error) {
	ignored, err := git.Ignored(ctx, top, scope)
	if err != nil {
		return workTree{}, fmt.Errorf("%w: %w", ErrWorkTree, err)
	}
	w := workTree{pathSet{}, pathSet{}, map[string]bool{}}
	for _, path := range ignored {
		w.ignored[filepath.Join(top, path)] = true
	}
	if !hasExecutableBit {
		modes, err := git.IndexModes(ctx, top, scope)
		if err != nil {
			return workTree{}, fmt.Errorf("%w: %w", ErrWorkTree, err)
		}
		for path, mode := range modes {
			w.executable[filepath.Join(top, path)] = tree.IsExecutable(mode)
		}
	}
	file := filepath.Join(top, volume.SubmoduleFile)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return w, nil
	}
	data, err := os.ReadFile(file)
	for path := range volume.Submodules(data) {
		if entries, err := os.ReadDir(filepath.Join(top, path)); err == nil && len(entries) == 0 {
			w.emptySubmodules[filepath.Join(top, path)] = true
		}
	}
	return w, err
}

// scopesOf groups sources by work tree, so that git need not search the rest of
// a large one.
func scopesOf(sources []string) map[string][]string {
	scopes := map[string][]string{}
	for _, source := range sources {
		source = disk.RealPath(source)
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
