package artifact

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/otiai10/copy"

	"github.com/bundlec/bundlec/ir/tree"
)

// restore makes target hold the artifact's files below dir. They reach it only
// by way of a fresh folder in which they were verified.
func (a *Artifact) restore(ctx context.Context, files tree.Tree, dir, target string) error {
	want, stage := files.Sub(dir), target+".new"
	fill := func(want tree.Tree) error {
		return a.take(func(from *os.Root) error { return stageFiles(ctx, from, dir, want, stage) })
	}
	if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
		if err := fill(want); err != nil {
			return err
		}
		return os.Rename(stage, target)
	}

	// A sound copy would hide damage to the artifact, here but on no other machine.
	problems, err := compare(ctx, a.root, dir, files.Under(dir), listedOnly)
	problems = slices.DeleteFunc(problems, func(p Problem) bool { return p.Fault == ModeChanged })
	if err == nil && len(problems) > 0 {
		err = problems
	}
	if err != nil && !a.Replaced() {
		return err
	}

	if problems, err = compareFolder(ctx, target, want); err != nil || len(problems) == 0 {
		return err
	}
	damaged := make(tree.Tree, len(problems))
	for i, p := range problems {
		damaged[i], _ = want.Lookup(p.Path)
	}
	if err := fill(damaged); err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	for _, f := range damaged {
		if err := replace(stage, target, f.Path); err != nil {
			return fmt.Errorf("cannot mend the working copy: %w", err)
		}
	}
	return nil
}

func compareFolder(ctx context.Context, dir string, want tree.Tree) (Problems, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return compare(ctx, root, ".", want, listedOnly)
}

// stageFiles copies some of the files below dir to a fresh folder, and verifies the
// result: the library passes over files that vanish.
func stageFiles(ctx context.Context, from *os.Root, dir string, want tree.Tree, stage string) (err error) {
	if err := errors.Join(os.RemoveAll(stage), os.Mkdir(stage, 0o700)); err != nil || len(want) == 0 {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(stage) // or the next attempt will
		}
	}()
	if err := copy.Copy(dir, stage, copyOptions(ctx, from, want, stage)); err != nil {
		return fmt.Errorf("cannot make a working copy of %s: %w", dir, err)
	}
	problems, err := compareFolder(ctx, stage, want)
	if err != nil || len(problems) == 0 {
		return err
	}
	for i, p := range problems {
		problems[i].Path = path.Join(dir, p.Path)
	}
	return problems
}

// copyOptions takes nothing from the disk but the contents of listed regular
// files: no links, no pipes, and no modes, which may be read-only or setuid.
func copyOptions(ctx context.Context, from *os.Root, want tree.Tree, stage string) copy.Options {
	relative := func(dest string) string {
		rel, _ := filepath.Rel(stage, dest) // dest was made by joining to stage
		return filepath.ToSlash(rel)
	}
	return copy.Options{
		FS:        slashFS{from.FS()},
		OnSymlink: func(string) copy.SymlinkAction { return copy.Skip },
		Skip: func(info fs.FileInfo, _, dest string) (bool, error) {
			name := relative(dest)
			listed := info.IsDir() && want.IsDir(name) || info.Mode().IsRegular() && want.Has(name)
			return !listed, ctx.Err()
		},
		PermissionControl: func(info fs.FileInfo, dest string) (func(*error), error) {
			if info.IsDir() {
				return func(*error) {}, os.MkdirAll(dest, 0o755)
			}
			f, _ := want.Lookup(relative(dest))
			return func(*error) {}, os.Chmod(dest, f.Mode())
		},
	}
}

// slashFS accepts the paths that the copy library joins with the system's separator.
type slashFS struct{ fs.FS }

func (s slashFS) Open(name string) (fs.File, error) { return s.FS.Open(filepath.ToSlash(name)) }

// replace moves one file from stage to target, past whatever is in its way.
func replace(stage, target, name string) error {
	if err := makeFolders(target, path.Dir(name)); err != nil {
		return err
	}
	dest := filepath.Join(target, name)
	if info, err := os.Lstat(dest); err == nil && info.IsDir() {
		if err := os.RemoveAll(dest); err != nil {
			return err
		}
	}
	return os.Rename(filepath.Join(stage, name), dest)
}

// makeFolders is like os.MkdirAll, but replaces links and does not follow them.
func makeFolders(target, dir string) error {
	if dir == "." {
		return nil
	}
	if err := makeFolders(target, path.Dir(dir)); err != nil {
		return err
	}
	folder := filepath.Join(target, dir)
	if info, err := os.Lstat(folder); err == nil && info.IsDir() {
		return nil
	}
	return errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o755))
}
