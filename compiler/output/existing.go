package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/tree"
)

const dirMode fs.FileMode = 0o755

// existing is the folder that a build would replace. Its files are compared
// byte for byte: sizes, times and its own manifest could all be wrong.
type existing struct {
	dir   string
	empty bool // or absent
	// inventory returns the mode of each folder in it, and the type of all else.
	inventory func() (map[string]fs.FileMode, error)
}

// openExisting refuses a folder that holds anything but an artifact.
func openExisting(dir string) (*existing, error) {
	e := &existing{dir: dir}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot use %s for the artifact: %w", dir, err)
	}
	if e.empty = len(entries) == 0; !e.empty && !manifest.IsArtifact(os.DirFS(dir)) {
		return nil, fmt.Errorf("%s holds files that bundlec did not write, and would be replaced whole; empty it, or choose another folder with -o", dir)
	}
	e.inventory = sync.OnceValues(func() (map[string]fs.FileMode, error) {
		found := make(map[string]fs.FileMode)
		if e.empty {
			return found, nil
		}
		return found, e.list(".", found)
	})
	return e, nil
}

func (e *existing) path(name string) string { return filepath.Join(e.dir, filepath.FromSlash(name)) }

func (e *existing) list(name string, found map[string]fs.FileMode) error {
	dir, err := os.OpenFile(e.path(name), os.O_RDONLY|openFlags, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	info, err := dir.Stat()
	if err != nil {
		return err
	}
	found[name] = info.Mode()
	entries, err := dir.ReadDir(-1)
	for _, entry := range entries {
		child := entry.Name()
		if name != "." {
			child = name + "/" + child
		}
		if entry.IsDir() {
			err = errors.Join(err, e.list(child, found))
		} else {
			found[child] = entry.Type()
		}
	}
	return err
}

var compareBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// holds reports whether the folder has a regular file with f's path and
// contents, and if so its mode.
func (e *existing) holds(f tree.File) (fs.FileMode, bool) {
	if e.empty {
		return 0, false
	}
	file, err := os.OpenFile(e.path(f.Path), os.O_RDONLY|openFlags, 0)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(f.Data)) {
		return 0, false
	}
	buffer := compareBuffers.Get().(*[128 << 10]byte)
	defer compareBuffers.Put(buffer)
	for rest := f.Data; len(rest) > 0; {
		chunk := buffer[:min(len(buffer), len(rest))]
		if _, err := io.ReadFull(file, chunk); err != nil || !bytes.HasPrefix(rest, chunk) {
			return 0, false
		}
		rest = rest[len(chunk):]
	}
	return info.Mode(), true
}
