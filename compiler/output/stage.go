package output

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/ir/tree"
)

// Stage is a Sink that replaces a folder atomically. It assembles the new one
// beside the old, from new files and hard links to unchanged ones, and swaps the
// two. If nothing differs it writes nothing at all.
type Stage struct {
	old *existing
	// temp returns the new folder, which is made when it is first needed.
	temp func() (*tempDir, error)

	mu      sync.Mutex
	made    *tempDir
	kept    tree.Tree // already right in the old folder; without contents
	written map[string]bool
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
	old, err := openExisting(dir)
	if err != nil {
		return nil, err
	}
	removeLitter(dir)
	s := &Stage{old: old, written: make(map[string]bool)}
	s.temp = sync.OnceValues(func() (*tempDir, error) {
		temp, err := newTempDir(dir)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.made = temp
		return temp, err
	})
	go old.inventory() //nolint:errcheck // started early to overlap with the build; Commit reads the result
	return s, nil
}

// Put implements Sink.
func (s *Stage) Put(files tree.Tree) error {
	var kept, changed tree.Tree
	for _, f := range files {
		if mode, same := s.old.holds(f); same && sameMode(mode, f.Mode()) {
			f.Data = nil
			kept = append(kept, f)
		} else {
			changed = append(changed, f)
		}
	}
	s.mu.Lock()
	s.kept = append(s.kept, kept...)
	for _, f := range changed {
		s.written[f.Path] = true
	}
	s.mu.Unlock()

	for _, f := range changed {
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
	s.mu.Lock()
	where := s.old.path(name)
	if s.written[name] {
		where = s.made.path(name)
	}
	s.mu.Unlock()
	return os.ReadFile(where)
}

// Commit puts the files in place, and reports whether that changed anything.
// No call to Put may be in progress or follow.
func (s *Stage) Commit() (changed bool, err error) {
	inventory, err := s.old.inventory()
	if err == nil && len(s.written) == 0 && holdsOnly(inventory, s.kept) {
		return false, nil
	}
	temp, err := s.temp()
	if err == nil {
		err = s.carryOver(temp, inventory)
	}
	if err == nil {
		err = replaceDir(temp.dir, s.old.dir)
	}
	return true, leftAsItWas(s.old.dir, err)
}

// Close removes the old folder after Commit, and the new one otherwise.
func (s *Stage) Close() {
	if s.made != nil {
		s.made.remove()
	}
}

// carryOver gives the new folder the files that did not change.
func (s *Stage) carryOver(temp *tempDir, inventory map[string]fs.FileMode) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for chunk := range slices.Chunk(s.kept, 256) {
		group.Go(func() error {
			for _, f := range chunk {
				// A file that was reached through a linked folder is not ours to share.
				if _, listed := inventory[f.Path]; listed && temp.link(s.old.path(f.Path), f.Path) == nil {
					continue
				}
				if err := s.copyOver(temp, f); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *Stage) copyOver(temp *tempDir, f tree.File) (err error) {
	if f.Data, err = os.ReadFile(s.old.path(f.Path)); err != nil {
		return err
	}
	if tree.SumOf(f.Data) != f.Sum {
		return fmt.Errorf("%s changed during the build", f.Path)
	}
	return temp.write(f)
}

// holdsOnly reports whether an inventory lists files, their folders with the
// mode that we give folders, and nothing else.
func holdsOnly(inventory map[string]fs.FileMode, files tree.Tree) bool {
	dirs := map[string]bool{".": true}
	for _, f := range files {
		for dir := path.Dir(f.Path); !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	for dir := range dirs {
		if mode := inventory[dir]; !mode.IsDir() || !sameMode(mode&^fs.ModeDir, dirMode) {
			return false
		}
	}
	return len(inventory) == len(files)+len(dirs)
}

// sameMode compares permissions on the systems that have them.
func sameMode(got, want fs.FileMode) bool { return got == want || runtime.GOOS == "windows" }
