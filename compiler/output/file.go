package output

import (
	"bytes"
	"context"
	"fmt"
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
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	removeLitter(path)
	p := &PendingFile{target: path}
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, data) {
		return p, nil
	}
	p.temp = tempName(path)
	if err := os.WriteFile(p.temp, data, 0o644); err != nil {
		p.Close()
		return nil, leftAsItWas(path, err)
	}
	return p, os.Chmod(p.temp, 0o644)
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
