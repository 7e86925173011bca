package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
)

// Folder describes the folder dir, such as a bundle's, as it is once unpacked.
func (a *Artifact) Folder(dir string) (*packed.Folder, error) {
	if known, ok := a.folders.Load(dir); ok {
		return known.(*packed.Folder), nil
	}
	files, err := a.Files()
	if err != nil {
		return nil, err
	}
	folder, err := packed.Open(files, dir, a.ReadFile)
	if err == nil {
		a.folders.Store(dir, folder)
	}
	return folder, err
}

// VerifyFolder returns an error if a file that a folder is made from has changed or is
// missing. A folder that a newer build has replaced passes, since nothing reads it any more.
func (a *Artifact) VerifyFolder(ctx context.Context, folder *packed.Folder) error {
	err := a.origin.use(func(root *os.Root) error { return verifyStored(ctx, root, folder) })
	if err != nil && !a.Replaced() {
		return err
	}
	return nil
}

func verifyStored(ctx context.Context, root *os.Root, folder *packed.Folder) error {
	problems, _, err := compare(ctx, root, folder.Stored, listedOnly)
	// Extract takes no mode from the disk, so a mode that was lost does no harm.
	problems = slices.DeleteFunc(problems, func(p Problem) bool { return p.Fault == ModeChanged })
	if err != nil || len(problems) == 0 {
		return err
	}
	return problems
}

// CompareFolder returns those files of want that the folder dir lacks or holds in
// another form. Of other files and folders it reports only whether there are any.
func CompareFolder(ctx context.Context, dir string, want tree.Tree) (_ Problems, hasOthers bool, _ error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, false, err
	}
	defer root.Close()
	return compare(ctx, root, want, listedOnly)
}

// Extract makes target a new folder that holds want, which is some of a folder's Files.
// Each has matched its digest there. After a failure there is no such folder.
func (a *Artifact) Extract(ctx context.Context, folder *packed.Folder, want tree.Tree, target string) error {
	return a.withRoot(func(from *os.Root) error {
		err := extract(ctx, from, folder, want, target)
		if err != nil {
			_ = os.RemoveAll(target) // If this fails, the next attempt removes it.
		}
		return err
	})
}

// extract verifies twice: the artifact, so that no unknown archive is opened, and then the
// copy, since the artifact can change meanwhile.
func extract(ctx context.Context, from *os.Root, folder *packed.Folder, want tree.Tree, target string) error {
	if err := verifyStored(ctx, from, folder); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(target), os.Mkdir(target, 0o700)); err != nil {
		return err
	}
	to, err := os.OpenRoot(target)
	if err != nil {
		return err
	}
	defer to.Close()
	if err := fill(ctx, from, folder, want, to); err != nil {
		return fmt.Errorf("cannot make a working copy of %s: %w", folder.Dir, err)
	}
	problems, _, err := compare(ctx, to, want, listedOnly)
	if err != nil || len(problems) == 0 {
		return err
	}
	for i, p := range problems {
		problems[i].Path = path.Join(folder.Dir, p.Path)
	}
	return problems
}

// fill copies the wanted files that are loose, and unpacks the others.
func fill(ctx context.Context, from *os.Root, folder *packed.Folder, want tree.Tree, to *os.Root) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	write := func(f tree.File, contents io.Reader) error { return cmp.Or(ctx.Err(), create(to, f, contents)) }
	readFrom := func(stored string, use func(io.Reader) error) {
		workers.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			file, info, err := openRegular(from, stored)
			if err != nil {
				return err
			}
			defer file.Close()
			return use(io.NewSectionReader(file, 0, info.Size()))
		})
	}
	for _, f := range want {
		if stored := folder.Dir + "/" + f.Path; folder.Stored.Has(stored) {
			readFrom(stored, func(contents io.Reader) error { return write(f, contents) })
		}
	}
	for _, p := range folder.Packages {
		readFrom(p.Archive, func(archive io.Reader) error { return p.Unpack(archive, want, write) })
	}
	return workers.Wait()
}

// create writes a new file, whose mode does not depend on the umask.
func create(root *os.Root, f tree.File, contents io.Reader) error {
	open := func() (*os.File, error) { return root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.Mode()) }
	file, err := open()
	if errors.Is(err, os.ErrNotExist) {
		if err = root.MkdirAll(path.Dir(f.Path), 0o755); err == nil {
			file, err = open()
		}
	}
	if err != nil {
		return err
	}
	return cmp.Or(tree.Copy(file, contents), file.Chmod(f.Mode()), file.Close())
}
