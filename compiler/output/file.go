package output

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// LockProject waits until no other build is writing in the project at dir. The
// system releases the lock if the process dies.
func LockProject(ctx context.Context, dir string) (unlock func(), err error) {
	lock := pathLock(dir)
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock the project against other builds: %w", err)
	}
	return func() { lock.Close() }, nil
}

// PendingFile is a file's next contents, written but not yet in place. Once it
// exists, a full disk or a missing permission can no longer stop the change.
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
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	removeLitter(path)
	return &PendingFile{target: path}
}

func (p *PendingFile) write(fill func(io.Writer) error) error {
	p.temp = tempName(p.target)
	if err := os.MkdirAll(filepath.Dir(p.temp), dirMode); err != nil {
		return leftAsItWas(p.target, err)
	}
	file, err := os.Create(p.temp)
	if err != nil {
		return leftAsItWas(p.target, err)
	}
	buffered := bufio.NewWriter(file)
	if err = cmp.Or(fill(buffered), buffered.Flush(), file.Chmod(0o644), file.Close()); err != nil {
		p.Close()
	}
	return leftAsItWas(p.target, err)
}

// Commit puts the file in place, and reports whether that changed anything.
func (p *PendingFile) Commit() (changed bool, err error) {
	if p.temp == "" {
		return false, nil
	}
	return true, leftAsItWas(p.target, os.Rename(p.temp, p.target))
}

// Close abandons the change unless it was committed.
func (p *PendingFile) Close() {
	if p.temp != "" {
		os.Remove(p.temp)
	}
}
