package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/tree"
)

// A project's part of the state folder:
//
//	projects/<id>/data/<bundle>/
//	projects/<id>/copies.lock                  held to begin using a copy, or to remove one
//	projects/<id>/copies/<name>/use.lock       shared by the copy's users
//	projects/<id>/copies/<name>/restore.lock   held to check and mend it
//	projects/<id>/copies/<name>/files/
const (
	useLock     = "use.lock"
	restoreLock = "restore.lock"
)

// keepOrphans is how long after its last use the copy of a removed bundle stays.
const keepOrphans = 30 * 24 * time.Hour

// projectDir keeps apart projects that give one label to different bundles.
func (a *Artifact) projectDir(state string) (string, error) {
	if state == "" {
		return "", errors.New("there is no state folder; set BUNDLEC_STATE")
	}
	project, _ := filepath.EvalSymlinks(a.Project)
	id := tree.SumOf([]byte(cmp.Or(project, a.Project) + "\x00" + a.Name))
	return filepath.Abs(filepath.Join(state, "projects", id.Short()))
}

// DataDir creates and returns a bundle's writable folder, which stays the same
// from build to build. The empty name stands for the project's own servers.
func (a *Artifact) DataDir(state, bundle string) (string, error) {
	project, err := a.projectDir(state)
	if err != nil {
		return "", err
	}
	name := cmp.Or(bundle, ".project")
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q cannot name a bundle", bundle)
	}
	dir := filepath.Join(project, "data", name)
	return dir, makeStateDir(dir)
}

func makeStateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot write to the state folder: %w; set BUNDLEC_STATE to a writable one", err)
	}
	return nil
}

// Copy is a working copy in use. No process removes it before it is released.
type Copy struct {
	Dir string
	use *flock.Flock
}

// Release ends this use of the copy, which stays on disk for the next.
func (c *Copy) Release() { _ = c.use.Unlock() } // the lock goes with the descriptor in any case

// WorkingCopy returns a writable copy of one folder of the artifact, such as a
// bundle's. Every file that the manifest lists has just matched its digest, in
// the copy and in the artifact. Files that earlier users added are kept for as
// long as the folder's contents stay the same.
func (a *Artifact) WorkingCopy(ctx context.Context, state, dir string) (*Copy, error) {
	files, err := a.Files()
	if err != nil {
		return nil, err
	}
	project, err := a.projectDir(state)
	if err != nil {
		return nil, err
	}
	home := filepath.Join(project, "copies", copyName(files, dir))
	use, err := a.claim(ctx, files, home)
	if err != nil {
		return nil, err
	}
	c := &Copy{Dir: filepath.Join(home, "files"), use: use}
	err = locked(ctx, filepath.Join(home, restoreLock), func() error { return a.restore(ctx, files, dir, c.Dir) })
	if err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

// copyName returns a name such as "bundles.review.0123456789ab".
func copyName(files tree.Tree, dir string) string {
	return strings.ReplaceAll(dir, "/", ".") + "." + files.Under(dir).Digest().Short()
}

func sameFolder(a, b string) bool {
	return strings.TrimSuffix(a, path.Ext(a)) == strings.TrimSuffix(b, path.Ext(b))
}

// claim marks a copy as in use. A new copy is the sign of a new build, so that
// is when the copies of old builds go.
func (a *Artifact) claim(ctx context.Context, files tree.Tree, home string) (*flock.Flock, error) {
	copies := filepath.Dir(home)
	if err := makeStateDir(copies); err != nil {
		return nil, err
	}
	use := flock.New(filepath.Join(home, useLock))
	return use, locked(ctx, copies+".lock", func() error {
		if err := os.Mkdir(home, 0o700); err == nil {
			defer prune(home, a.copyNames(files))
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
		return errors.Join(os.Chtimes(home, time.Time{}, time.Now()), use.RLock())
	})
}

// copyNames returns the names of the copies that this build can ask for.
func (a *Artifact) copyNames(files tree.Tree) map[string]bool {
	current := make(map[string]bool)
	for _, b := range a.Bundles {
		current[copyName(files, manifest.BundleDir(b.Name))] = true
	}
	for _, s := range a.MCPServers {
		current[copyName(files, s.Packages)] = true
	}
	for _, s := range a.LSPServers {
		current[copyName(files, s.Packages)] = true
	}
	return current
}

// prune removes the unused copies that a new one supersedes. Those of folders
// that this build lacks get longer: another artifact beside it may have them.
// What cannot be removed waits for the next time.
func prune(newest string, current map[string]bool) {
	copies, name := filepath.Split(newest)
	entries, _ := os.ReadDir(copies)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || current[entry.Name()] || !sameFolder(entry.Name(), name) && time.Since(info.ModTime()) < keepOrphans {
			continue
		}
		home := filepath.Join(copies, entry.Name())
		use := flock.New(filepath.Join(home, useLock))
		if unused, _ := use.TryLock(); unused && use.Unlock() == nil {
			_ = os.RemoveAll(home)
		}
	}
}

// locked runs f while no other process or goroutine holds the lock file.
func locked(ctx context.Context, file string, f func() error) error {
	lock := flock.New(file)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w", file, err)
	}
	defer lock.Close()
	return f()
}
