package output

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/tree"
)

// pathLock returns a lock that stands for path. Windows cannot lock a folder, and
// takes a path in any case.
func pathLock(path string) *flock.Flock {
	name := tree.SumOf([]byte(strings.ToLower(disk.RealPath(path)))).Short()
	return flock.New(filepath.Join(os.TempDir(), "bundlec-"+name+".lock"))
}

// release ends the use of a temporary path's lock, and removes its file.
func release(lock *flock.Flock) {
	lock.Close()
	_ = os.Remove(lock.Path()) // This fails, as it should, while another command has the file open.
}

// copyOwner does nothing: a new file takes its access rules from its folder.
func copyOwner(*os.File, fs.FileInfo) {}
