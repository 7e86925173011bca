// Package artifact reads a built artifact, trusting no file until it has matched
// its digest.
package artifact

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/tree"
	"github.com/bundlec/bundlec/ir/trust"
)

// ErrReplaced says that a file is gone because a newer build took the place of
// the one that was opened.
var ErrReplaced = errors.New("the artifact was rebuilt since it was opened; try again")

// Artifact is one build. A rebuild at the same path never mixes two builds: from the new
// one it reads only files that are the same in both. It is safe for concurrent use.
type Artifact struct {
	*manifest.Manifest
	// Dir is the absolute path that was opened.
	Dir string
	// Trust is the policy that accepted the artifact.
	Trust trust.Policy

	origin  origin
	encoded []byte      // the manifest as it was read
	opened  fs.FileInfo // of the manifest
	folders sync.Map    // each *packed.Folder that has been asked for, by its Dir
}

// Open reads the manifest in dir, and no other file. The error matches
// fs.ErrNotExist if there is no artifact.
func Open(dir string) (*Artifact, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for {
		a, err := open(dir)
		switch {
		case errors.Is(err, ErrReplaced): // A build finished meanwhile, so try again.
		case errors.Is(err, fs.ErrNotExist):
			return nil, absentError(dir)
		case errors.Is(err, manifest.ErrAltered):
			return nil, fmt.Errorf("cannot use %s: %w; %s", filepath.Join(dir, manifest.FileName), err, restoreAdvice)
		case err != nil:
			return nil, fmt.Errorf("cannot use %s: %w", filepath.Join(dir, manifest.FileName), err)
		default:
			return a, nil
		}
	}
}

type absentError string

func (dir absentError) Error() string {
	return fmt.Sprintf("no artifact in %s: it has no %s; run `bundlec build`", string(dir), manifest.FileName)
}

func (absentError) Unwrap() error { return fs.ErrNotExist }

func open(dir string) (*Artifact, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	a := &Artifact{Dir: dir}
	if a.origin, err = originOf(root); err != nil {
		return nil, err
	}
	a.encoded, a.opened, err = read(root, manifest.FileName, manifest.MaxSize)
	if err == nil {
		a.Manifest, err = manifest.Decode(a.encoded)
	}
	if err != nil {
		defer a.Close()
		if a.origin.moved() {
			return nil, ErrReplaced
		}
		return nil, err
	}
	return a, nil
}

// Close closes the folder. Working copies stay usable.
func (a *Artifact) Close() error { return a.origin.close() }

// Replaced reports whether Dir now has another manifest than the one that was
// read, or none. It is cheap enough to poll.
func (a *Artifact) Replaced() bool {
	now, err := os.Stat(filepath.Join(a.Dir, manifest.FileName))
	return err != nil || a.origin.moved() ||
		!os.SameFile(now, a.opened) || now.Size() != a.opened.Size() || !now.ModTime().Equal(a.opened.ModTime())
}

// ReadFile returns a file that the manifest lists, if it matches its digest, or
// the manifest itself as it was opened.
func (a *Artifact) ReadFile(path string) ([]byte, error) {
	if path == manifest.FileName {
		return bytes.Clone(a.encoded), nil
	}
	files, err := a.Files()
	if err != nil {
		return nil, err
	}
	want, listed := files.Lookup(path)
	if !listed {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	var data []byte
	err = a.withRoot(func(from *os.Root) (err error) {
		data, err = readVerified(from, want)
		return err
	})
	return data, err
}

// withRoot passes the artifact's folder to a function that verifies what it reads. If a
// rebuild has removed the files it tries the new folder, so that a gateway
// that has refused the new build loses only what that build changed.
func (a *Artifact) withRoot(verified func(from *os.Root) error) error {
	err := a.origin.use(verified)
	if err == nil || !a.Replaced() {
		return err
	}
	rebuilt, err := os.OpenRoot(a.Dir)
	if err != nil {
		return ErrReplaced
	}
	defer rebuilt.Close()
	if verified(rebuilt) != nil {
		return ErrReplaced
	}
	return nil
}

func readVerified(root *os.Root, want tree.File) ([]byte, error) {
	data, _, err := read(root, want.Path, manifest.MaxFileSize)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, Problems{{want.Path, Missing}}
	case errors.Is(err, errIrregular), err == nil && tree.SumOf(data) != want.Sum:
		return nil, Problems{{want.Path, Changed}}
	case err != nil:
		return nil, err
	}
	return data, nil
}

var errIrregular = errors.New("it is not a regular file")

// openRegular does not block on a named pipe that was left in a file's place.
func openRegular(root *os.Root, path string) (*os.File, fs.FileInfo, error) {
	f, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errIrregular
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

func read(root *os.Root, path string, limit int64) ([]byte, fs.FileInfo, error) {
	f, info, err := openRegular(root, path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	if info.Size() > limit {
		return nil, nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = buf.ReadFrom(io.LimitReader(f, limit))
	return buf.Bytes(), info, err
}
