// Package cache keeps what was fetched, by content, for every project of a user.
//
// An entry is one file that appears by a rename and never changes, so readers
// take no lock. Nothing in it is trusted: each read is checked against the pin
// that names it.
package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/tree"
)

// The reasons why an entry is not available.
var (
	ErrMissing    = errors.New("it is not in the cache")
	ErrDamaged    = errors.New("its copy in the cache is damaged")
	ErrMismatch   = errors.New("it does not match its pin")
	ErrBadPin     = errors.New("its pin is malformed")
	ErrUnwritable = errors.New("the cache cannot be written")
)

// storeDir holds every entry. BUNDLEC_CACHE may name a folder with other files in it,
// so Clean removes nothing but this one.
const storeDir = "store-v1"

// workMutexes has a mutex for each subject of Work. Goroutines wait on that first, so a
// wait for the lock file, which the user is told of, is always for another command.
var workMutexes sync.Map

// Cache is the cache in one folder, which need not exist yet.
type Cache struct {
	Dir string
}

// Path returns the path of an entry.
func (c Cache) Path(elem ...string) string {
	return filepath.Join(append([]string{c.Dir, storeDir}, elem...)...)
}

// Key returns a file name that stands for s without revealing it.
func Key(s string) string { return tree.SumOf([]byte(s)).Hex()[:32] }

// Work runs do with an empty folder from which entries can be published. Work
// on one subject is never done twice at once, by any process, so do should
// first check whether another has just done it.
func (c Cache) Work(ctx context.Context, subject string, do func(scratch string) error) error {
	dir := c.Path("work", Key(subject))
	stored, _ := workMutexes.LoadOrStore(dir, new(sync.Mutex))
	mu := stored.(*sync.Mutex)
	mu.Lock()
	defer mu.Unlock()

	cacheLock, err := acquire(ctx, c.Path()+".lock", "bundlec cache clean to finish", (*flock.Flock).TryRLock)
	if err != nil {
		return err
	}
	defer cacheLock.Close()
	subjectLock, err := acquire(ctx, dir+".lock", "another bundlec command that is fetching the same source", (*flock.Flock).TryLock)
	if err != nil {
		return err
	}
	defer subjectLock.Close()

	// This also removes what a killed build left. That build's git may still be
	// running, so the scratch folder has a new name.
	defer os.RemoveAll(dir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return unwritable(err)
	}
	scratch, err := os.MkdirTemp(dir, "")
	if err != nil {
		return unwritable(err)
	}
	return do(scratch)
}

// Publish moves a finished file from a scratch folder to path, where it is an entry.
func Publish(file, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return unwritable(err)
	}
	return disk.Rename(file, path)
}

// Mark makes an empty entry at path. Like every write it is done as Work, or else
// Clean could remove the folder under it.
func (c Cache) Mark(ctx context.Context, path string) error {
	return c.Work(ctx, path, func(scratch string) error {
		file := filepath.Join(scratch, "mark")
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			return unwritable(err)
		}
		return Publish(file, path)
	})
}

// Clean removes every entry, once no fetch is under way, and returns their size.
func (c Cache) Clean(ctx context.Context) (freed int64, err error) {
	if _, err := os.Lstat(c.Path()); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	lock, err := acquire(ctx, c.Path()+".lock", "another bundlec command that is using the cache", (*flock.Flock).TryLock)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	// The size is only reported, so what cannot be measured is skipped.
	_ = filepath.Walk(c.Path(), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			freed += info.Size()
		}
		return nil
	})
	return freed, os.RemoveAll(c.Path())
}

// RemoveObsolete removes the copies of artifacts that earlier releases kept, which
// can hold a credential that a config wrote out. A read-only cache must still serve
// a build, so a failure is not reported.
func (c Cache) RemoveObsolete() { _ = os.RemoveAll(c.Path("spares")) }

func acquire(ctx context.Context, path, reason string, tryLock func(*flock.Flock) (bool, error)) (*flock.Flock, error) {
	// The folder is private, since the cache holds what the user's credentials fetched.
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, unwritable(err)
	}
	lock := flock.New(path)
	if err := disk.WaitForLock(ctx, reason, func() (bool, error) { return tryLock(lock) }); err != nil {
		return nil, cmp.Or(ctx.Err(), unwritable(err))
	}
	return lock, nil
}

func unwritable(err error) error { return fmt.Errorf("%w: %w", ErrUnwritable, err) }
