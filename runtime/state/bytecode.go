package state

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/tree"
	"github.com/bundlec/bundlec/runtime/artifact"
)

// Interpreter is what runs a copy whose packages depend on it.
//
// It loads bytecode in place of a verified source, so bytecode must be as sure as that. It
// is compiled before any server can reach the copy, and its digests are recorded where a
// confined one cannot write. Any other bytecode is removed at each start.
type Interpreter struct {
	Environment string // see packed.Package
	// Compile writes bytecode for the files of a folder, and runs none of them.
	Compile func(ctx context.Context, dir string, files tree.Tree)
}

const bytecodeListName = "bytecode.json"

// compile gives a staged copy its bytecode, and records it.
func (c *checkout) compile(ctx context.Context, staged workingCopy) error {
	c.interpreter.Compile(ctx, staged.files(), c.want)
	if err := ctx.Err(); err != nil {
		return err
	}
	var compiled []tree.File
	files := os.DirFS(staged.files())
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || c.want.Has(name) {
			return err
		}
		data, err := fs.ReadFile(files, name)
		compiled = append(compiled, tree.File{Path: name, Sum: tree.SumOf(data)})
		return err
	})
	if err != nil {
		return err
	}
	return staged.record(bytecodeListName, tree.New(compiled...))
}

// restoreBytecode removes from a copy the bytecode that was not compiled for it, and reports
// whether just that remains. If not, it takes a new copy to compile it safely.
func (c *checkout) restoreBytecode(ctx context.Context, target workingCopy) bool {
	compiled, err := manifest.ReadFiles(os.DirFS(string(target)), bytecodeListName)
	if err != nil {
		return false
	}
	found, err := target.compareNames(c.want)
	if err != nil || target.removeBytecode(found, compiled) != nil || c.setAsideCode(target, found) != nil {
		return false
	}
	problems, _, err := artifact.CompareFolder(ctx, target.files(), compiled)
	return err == nil && !slices.ContainsFunc(problems, func(p artifact.Problem) bool { return p.Fault != artifact.ModeChanged })
}

// setAsideCode takes out of a copy the added files that Python may run in place of shipped
// ones, or unasked. Those in a folder that is no package are only data to it.
func (c *checkout) setAsideCode(target workingCopy, found changes) error {
	if !tree.Within(c.source.Dir, manifest.PackagesDir) { // In its bundle a server may store anything.
		return nil
	}
	isData := func(name string) bool {
		isCode := slices.Contains([]string{".py", ".pyw", ".pth", ".so", ".pyd"}, strings.ToLower(path.Ext(name)))
		return !isCode && len(glob(target.path(name), "__init__.*")) == 0
	}
	return c.setAside("code was added to pinned packages, and is set aside", target.files(), slices.DeleteFunc(found.added, isData))
}

// removeBytecode removes the interpreter's caches, apart from the files to keep.
func (c workingCopy) removeBytecode(found changes, keep tree.Tree) error {
	root, err := os.OpenRoot(c.files()) // A running server could put a link in a folder's place.
	if err != nil {
		return err
	}
	defer root.Close()
	inUse := c.inUse()
	var errs []error
	for _, cache := range found.regenerable {
		switch {
		case !tree.IsInterpreterLitter(path.Base(cache)):
		case !isDir(c.path(cache)):
			errs = append(errs, root.Remove(cache))
		default:
			entries, err := fs.ReadDir(root.FS(), cache)
			errs = append(errs, err)
			for _, entry := range entries {
				// A folder in a cache holds no module's bytecode, and a running server may need it.
				if name := path.Join(cache, entry.Name()); !keep.Has(name) && (!inUse || !entry.IsDir()) {
					errs = append(errs, root.RemoveAll(name))
				}
			}
		}
	}
	return errors.Join(errs...)
}
