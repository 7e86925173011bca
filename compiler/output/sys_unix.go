//go:build unix

package output

import (
	"os"
	"syscall"

	"github.com/gofrs/flock"
)

// openFlags spare package os the four system calls a file with which it would set
// this mode and then clear it.
const openFlags = syscall.O_NONBLOCK

// pathLock returns a lock on a folder or file itself, which leaves no lock file.
func pathLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }
