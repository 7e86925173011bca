package folder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bundlec/bundlec/compiler/source/git"
	"github.com/bundlec/bundlec/compiler/source/volume"
)

// ErrWorkTree reports that git could not list a work tree. Going on without the
// list could ship the secrets that it keeps out.
var ErrWorkTree = errors.New("cannot learn what its git work tree ignores")

// maxScope keeps git's command line short. Past it, git searches the whole work tree.
const maxScope = 200

// workTree is what git knows of some folders that their listings do not show.
type workTree struct {
	ignored nameSet
	hollow  nameSet // submodules that were never checked out
}

func readWorkTree(ctx context.Context, top string, scope []string) (workTree, error) {
	if len(scope) > maxScope {
		scope = nil
	}
	ignored, err := git.Ignored(ctx, top, scope)
	if err != nil {
		return workTree{}, fmt.Errorf("%w: %w", ErrWorkTree, err)
	}
	w := workTree{nameSet{}, nameSet{}}
	for _, path := range ignored {
		w.ignored.add(filepath.Join(top, path))
	}
	file := filepath.Join(top, volume.SubmoduleFile)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return w, nil
	}
	data, err := os.ReadFile(file)
	for _, path := range volume.SubmodulePaths(data) {
		if entries, err := os.ReadDir(filepath.Join(top, path)); err == nil && len(entries) == 0 {
			w.hollow.add(filepath.Join(top, path))
		}
	}
	return w, err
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
