package archive

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/source/volume"
	"github.com/bundlec/bundlec/ir/tree"
)

// Unpack returns every file of an archive under its own path, leaving nothing
// out. Links and other special entries are refused.
func Unpack(data []byte, limits Limits) (tree.Tree, error) {
	return (&builder{limits: limits}).unpack(data, func(name string, _ volume.Kind) (string, bool) { return name, true })
}

// UnpackPackage returns the files of an npm tarball as npm installs them:
// without the top folder, and without links.
func UnpackPackage(data []byte) (tree.Tree, error) {
	b := &builder{limits: BundleLimits(), laterWins: true}
	return b.unpack(data, func(name string, kind volume.Kind) (string, bool) {
		_, name, inside := strings.Cut(name, "/")
		return name, inside && kind == volume.File
	})
}

// unpack reads the entries that place keeps, under the paths that it gives them.
func (b *builder) unpack(data []byte, place func(name string, kind volume.Kind) (string, bool)) (tree.Tree, error) {
	root, err := b.open(data)
	if err != nil {
		return nil, err
	}
	var files []tree.File
	var walk func(name string, n *volume.Node) error
	walk = func(name string, n *volume.Node) error {
		for _, base := range slices.Sorted(maps.Keys(n.Children)) {
			if err := walk(path.Join(name, base), n.Children[base]); err != nil {
				return err
			}
		}
		target, keep := place(name, n.Kind)
		if !keep || n.Kind == volume.Folder {
			return nil
		}
		if n.Kind != volume.File {
			return entryError(name, errors.New("it is not a regular file"))
		}
		contents, err := n.Contents()
		if err := cmp.Or(err, tree.CheckPath(target)); err != nil {
			return entryError(name, err)
		}
		files = append(files, tree.NewFile(target, contents, n.Executable))
		return nil
	}
	if err := walk(".", root); err != nil {
		return nil, err
	}
	t := tree.New(files...)
	if first, second, found := t.Clash(); found {
		return nil, entryError(second, fmt.Errorf("it clashes with %q on a file system that ignores case or Unicode form", first))
	}
	return t, nil
}
