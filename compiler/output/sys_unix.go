//go:build unix

package output

import (
	"os"
	"syscall"

	"github.com/gofrs/flock"
)

// openFlags keep an open from following a link or waiting on a pipe. O_NONBLOCK
// also spares package os four system calls a file.
const openFlags = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

// pathLock returns a lock on a folder or file itself, which leaves no lock file.
func pathLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }
