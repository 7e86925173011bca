package output

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bundlec/bundlec/ir/disk"
)

// LockProject waits until no other build is writing in the project at dir. The
// system releases the lock if the process dies.
func LockProject(ctx context.Context, dir string) (unlock func(), err error) {
	lock := pathLock(dir)
	if err := disk.WaitForLock(ctx, "another bundlec command in this project to finish", lock.TryLock); err != nil {
		return nil, fmt.Errorf("cannot lock the project against other builds: %w", err)
	}
	return func() { lock.Close() }, nil
}

// PendingFile is a file's next contents, written but not yet in place. Once it
// exists, a full disk or a missing permission can no longer stop the change. It has
// the mode and owner of the file that it will replace.
type PendingFile struct {
	target string
	temp   string // empty if there is nothing to do
}

// PrepareFile gets ready to replace the file at path with data. The caller must
// hold the project's lock, and Close the result.
func PrepareFile(path string, data []byte) (*PendingFile, error) {
	p := newPendingFile(path)
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, data) {
		return p, nil
	}
	return p, p.write(func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// ReplaceFile replaces the file at path with what fill writes, once that is whole.
func ReplaceFile(path string, fill func(io.Writer) error) error {
	p := newPendingFile(path)
	defer p.Close()
	err := p.write(fill)
	if err == nil {
		_, err = p.Commit()
	}
	return err
}

func newPendingFile(path string) *PendingFile {
	path = disk.RealPath(path)
	removeStaleTemps(path)
	return &PendingFile{target: path}
}

func (p *PendingFile) write(fill func(io.Writer) error) error {
	p.temp = tempName(p.target)
	if err := os.MkdirAll(filepath.Dir(p.temp), dirMode); err != nil {
		return writeError(p.target, err)
	}
	// The file starts private, in case the one that it replaces is.
	file, err := os.OpenFile(p.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return writeError(p.target, err)
	}
	buffered := bufio.NewWriter(file)
	err = cmp.Or(fill(buffered), buffered.Flush(), copyPermissions(file, p.target), file.Sync(), file.Close())
	if err != nil {
		p.Close()
	}
	return writeError(p.target, err)
}

// copyPermissions gives file the owner and mode of the one at path, if there is one.
func copyPermissions(file *os.File, path string) error {
	replaced, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file.Chmod(0o644)
	}
	if err != nil {
		return err
	}
	copyOwner(file, replaced)
	return file.Chmod(replaced.Mode().Perm())
}

// Commit puts the file in place, and reports whether that changed anything.
// After a power cut the file is whole, and it is the new one if Commit returned.
func (p *PendingFile) Commit() (changed bool, err error) {
	if p.temp == "" {
		return false, nil
	}
	if err := disk.Rename(p.temp, p.target); err != nil {
		return false, writeError(p.target, err)
	}
	syncDir(filepath.Dir(p.target))
	return true, nil
}

// syncDir makes a rename in dir durable. Windows and some file systems cannot sync a
// folder, and the rename has happened either way, so a failure is not reported.
func syncDir(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}

// Close abandons the change unless it was committed.
func (p *PendingFile) Close() {
	if p.temp != "" {
		os.Remove(p.temp)
	}
}
