package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/bundlec/bundlec/ir/tree"
)

// Stage is a Sink that replaces a folder atomically. It assembles the new one
// beside the old, from new files and hard links to unchanged ones, and swaps the
// two. If nothing differs it writes nothing at all.
type Stage struct {
	// Spares, unless empty, is a folder of the cache in which to keep a spare.
	Spares string

	old *existing
	// temp returns the new folder, which is made when it is first needed.
	temp func() (*tempDir, error)
	made atomic.Pointer[tempDir] // nil until then
}

// NewStage prepares to replace dir, which must be absent, empty or an artifact.
// The caller must Close the stage.
func NewStage(dir string) (*Stage, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil { // replace the folder, not a link to it
		dir = target
	}
	old, err := openExisting(dir, exactMode)
	if err != nil {
		return nil, err
	}
	removeLitter(dir)
	s := &Stage{old: old}
	s.temp = sync.OnceValues(func() (*tempDir, error) {
		temp, err := newTempDir(dir)
		s.made.Store(temp)
		return temp, err
	})
	return s, nil
}

// Put implements Sink.
func (s *Stage) Put(files tree.Tree) error {
	for _, f := range s.old.compare(files) {
		temp, err := s.temp()
		if err == nil {
			err = temp.write(f)
		}
		if err != nil {
			return leftAsItWas(s.old.dir, err)
		}
	}
	return nil
}

// Read implements Sink.
func (s *Stage) Read(name string) ([]byte, error) {
	if temp := s.made.Load(); temp != nil {
		if data, err := os.ReadFile(temp.path(name)); !errors.Is(err, fs.ErrNotExist) {
			return data, err
		}
	}
	return os.ReadFile(s.old.path(name))
}

// Commit puts the files in place, and reports whether that changed anything.
// No call to Put may be in progress or follow.
func (s *Stage) Commit() (changed bool, err error) {
	if s.made.Load() == nil && s.old.root != nil && s.old.root.intact() {
		return false, nil
	}
	temp, err := s.temp()
	if err == nil && s.old.root != nil {
		err = s.carryOver(temp)
	}
	if err == nil {
		err = replaceDir(temp.dir, s.old.dir)
	}
	if err != nil {
		return false, leftAsItWas(s.old.dir, err)
	}
	s.spare().keep(temp.dir, s.old.root)
	return true, nil
}

// Close removes what is left of the old folder after Commit, and the new one otherwise.
func (s *Stage) Close() {
	if temp := s.made.Load(); temp != nil {
		temp.remove()
	}
}
