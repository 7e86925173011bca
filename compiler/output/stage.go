package output

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/tree"
	"github.com/bundlec/bundlec/ir/trust"
)

// ErrReplaced says that another command replaced the folder while a Stage was open.
// The folder holds that command's artifact, whole.
var ErrReplaced = errors.New("another command replaced the artifact meanwhile; run this one again")

// Stage is a Sink that replaces a folder atomically. It assembles the new folder
// beside the old one, from new files and hard links to unchanged ones, and swaps the
// two. If nothing differs it writes nothing at all.
type Stage struct {
	old *existing
	// makeNext returns the new folder, which it makes when it is first called.
	makeNext func() (*tempDir, error)
	next     atomic.Pointer[tempDir] // nil until then
	signed   atomic.Bool             // a signature was put
}

// NewStage prepares to replace dir, which must be absent, empty or an artifact.
// The caller must Close the stage.
func NewStage(dir string) (*Stage, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	dir = disk.RealPath(dir) // The folder is replaced, not a link to it.
	restoreBackup(dir)
	old, err := openExisting(dir, exactMode)
	if err != nil {
		return nil, err
	}
	removeStaleTemps(dir)
	s := &Stage{old: old}
	s.makeNext = sync.OnceValues(func() (*tempDir, error) {
		next, err := newTempDir(dir)
		s.next.Store(next)
		return next, err
	})
	return s, nil
}

// Put implements Sink. It writes only the files that differ from the old folder's.
func (s *Stage) Put(files tree.Tree) error {
	if files.Has(manifest.SignatureFile) {
		s.signed.Store(true)
	}
	for _, f := range s.old.compare(files) {
		next, err := s.makeNext()
		if err == nil {
			err = next.write(f)
		}
		if err != nil {
			return writeError(s.old.dir, err)
		}
	}
	return nil
}

// Read implements Sink.
func (s *Stage) Read(name string) ([]byte, error) {
	if next := s.next.Load(); next != nil {
		if data, err := os.ReadFile(next.path(name)); !errors.Is(err, fs.ErrNotExist) {
			return data, err
		}
	}
	return os.ReadFile(s.old.path(name))
}

// Commit puts the files in place, and reports whether that changed anything. It
// refuses if that would delete a file that the old manifest does not list.
// No call to Put may be in progress or follow.
func (s *Stage) Commit() (changed bool, err error) {
	next, err := s.complete()
	// The comparison holds only if the old artifact is still there. After this check
	// the new folder no longer depends on it, so whichever command swaps last leaves a
	// whole artifact.
	if s.old.replaced() {
		return false, ErrReplaced
	}
	if err != nil || next == nil {
		return false, err
	}
	err = swap(next.dir, s.old.dir)
	if err != nil && s.old.replaced() {
		return false, ErrReplaced
	}
	return err == nil, writeError(s.old.dir, err)
}

// complete adds the unchanged files to the new folder and returns it. It returns nil
// if the old folder is already right.
func (s *Stage) complete() (*tempDir, error) {
	if err := s.keepSignature(); err != nil {
		return nil, err
	}
	unchanged := s.old.files(func(e *entry) bool { return e.unchanged })
	if s.next.Load() == nil && s.old.holdsOnly(unchanged) {
		return nil, nil
	}
	next, err := s.makeNext()
	if err != nil {
		return nil, writeError(s.old.dir, err)
	}
	for _, f := range unchanged {
		if err := next.link(s.old.path(f.Path), f); err != nil {
			return nil, writeError(s.old.dir, err)
		}
	}
	return next, s.old.refuseForeign()
}

// keepSignature carries the old folder's signature over if it is for the new manifest,
// and no other was put.
func (s *Stage) keepSignature() error {
	info := s.old.lstat(manifest.SignatureFile)
	if s.signed.Load() || info == nil || !info.Mode().IsRegular() || info.Size() > trust.MaxSignatureSize {
		return nil
	}
	signature, signatureErr := os.ReadFile(s.old.path(manifest.SignatureFile))
	encoded, manifestErr := s.Read(manifest.FileName)
	if err := cmp.Or(signatureErr, manifestErr); err != nil || !trust.IsSignatureOf(signature, encoded) {
		return err
	}
	return s.Put(tree.Tree{tree.NewFile(manifest.SignatureFile, signature, false)})
}

// Close removes the old folder after a Commit, and the new one otherwise.
func (s *Stage) Close() {
	if next := s.next.Load(); next != nil {
		next.remove()
	}
}

// swap moves the folder next to the place of dir. What was there ends up under
// next's old name.
func swap(next, dir string) error {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return disk.Rename(next, dir)
	}
	if err := exchange(next, dir); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	// Without an exchange there is a moment with no folder, but never a mixed one.
	backup := backupName(dir)
	if err := disk.Rename(dir, backup); err != nil {
		return err
	}
	if err := disk.Rename(next, dir); err != nil {
		return errors.Join(err, disk.Rename(backup, dir))
	}
	_ = os.Rename(backup, next) // If this fails, the next build removes the backup.
	return nil
}

// backupName returns where the old folder is between the two renames of a swap.
func backupName(dir string) string {
	return filepath.Join(filepath.Dir(dir), tempPrefix(dir)+"previous")
}

// restoreBackup puts back the old folder of a command that was killed between the two
// renames. It would otherwise be removed as stale by this command, which may yet fail.
func restoreBackup(dir string) {
	backup, err := os.Lstat(backupName(dir))
	if err == nil && backup.IsDir() {
		_ = os.Rename(backupName(dir), dir) // This fails, as it should, if dir exists.
	}
}
