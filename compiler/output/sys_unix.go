//go:build unix

package output

import (
	"io/fs"
	"os"
	"syscall"

	"github.com/gofrs/flock"
)

// pathLock returns a lock on a folder or file itself, which leaves no lock file.
func pathLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

// release ends the use of a temporary path's lock.
func release(lock *flock.Flock) { lock.Close() }

// copyOwner gives file the group and the owner of another, as far as the system
// allows: only root can give a file away, while any member can keep its group.
func copyOwner(file *os.File, from fs.FileInfo) {
	const unchanged = -1
	stat := from.Sys().(*syscall.Stat_t)
	_ = file.Chown(unchanged, int(stat.Gid))
	_ = file.Chown(int(stat.Uid), unchanged)
}
