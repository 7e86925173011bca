package state

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bundlec/bundlec/ir/disk"

	"github.com/gofrs/flock"
	"github.com/otiai10/copy"
)

// makeDir creates a folder that only this user can enter.
func makeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot write to the state folder: %w; set BUNDLEC_STATE to a writable one", err)
	}
	return nil
}

// lock waits until no other process or goroutine holds the lock file, and takes it.
func lock(ctx context.Context, file string) (unlock func(), err error) {
	held := flock.New(file)
	if err := disk.WaitForLock(ctx, "", held.TryLock); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", file, err)
	}
	return func() { held.Close() }, nil
}

// tempPrefix starts the name of a folder whose contents are incomplete.
const tempPrefix = "tmp-"

// copyAtomically copies a file or folder with its times, and leaves out sockets.
func copyAtomically(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(filepath.Dir(to), tempPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	staged := filepath.Join(temp, "copy")
	isSocket := func(info fs.FileInfo, _, _ string) (bool, error) { return info.Mode().Type() == fs.ModeSocket, nil }
	if err := copy.Copy(inRealFolder(from), staged, copy.Options{FS: unlinkedFS{}, PreserveTimes: true, Skip: isSocket}); err != nil {
		return err
	}
	return disk.Rename(staged, to)
}

// unlinkedFS reads files by their real paths; see openFile.
type unlinkedFS struct{}

func (unlinkedFS) Open(name string) (fs.File, error)     { return openFile(name) }
func (unlinkedFS) Stat(name string) (fs.FileInfo, error) { return os.Lstat(name) }

// inRealFolder resolves the links on the way to a name in a folder that no server can replace.
func inRealFolder(name string) string {
	return filepath.Join(disk.RealPath(filepath.Dir(name)), filepath.Base(name))
}

// symlink makes a relative link, which survives a move of the state folder.
func symlink(target, link string) error {
	relative, err := filepath.Rel(filepath.Dir(link), target)
	if err != nil {
		return err
	}
	return makeLink(relative, link)
}

// linksInto reports whether link is a relative link to something below dir.
func linksInto(link, dir string) bool {
	target, err := os.Readlink(link)
	return err == nil && !filepath.IsAbs(target) &&
		strings.HasPrefix(filepath.Join(filepath.Dir(link), target), dir+string(filepath.Separator))
}

// list returns the sorted names in a folder, and none if there is no such folder.
func list(dir string) []string {
	entries, _ := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// isDir reports whether name is a folder itself, and not a link to one.
func isDir(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

// glob returns the paths below dir that match pattern. Unlike filepath.Glob, it
// gives no meaning to the characters of dir.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern) // Our patterns are well formed.
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}
