package artifact

import (
	"io/fs"
	"os"
	"runtime"
)

// origin is the folder that an artifact was opened from, whatever its path names later.
//
// It is kept open, so that it stays readable if it is moved aside. But Windows lets no
// build replace a folder while anything in it is open, so there it is opened for each use.
type origin struct {
	path     string
	identity fs.FileInfo
	held     *os.Root // nil on Windows
}

// originOf returns the origin that root is. The caller closes both.
func originOf(root *os.Root) (o origin, err error) {
	o.path = root.Name()
	if o.identity, err = root.Stat("."); err == nil && runtime.GOOS != "windows" {
		o.held, err = root.OpenRoot(".")
	}
	return o, err
}

// use passes the folder to read, or returns ErrReplaced if it can no longer be reached.
func (o origin) use(read func(*os.Root) error) error {
	if o.held != nil {
		return read(o.held)
	}
	root, err := os.OpenRoot(o.path)
	if err != nil {
		if o.moved() {
			return ErrReplaced
		}
		return err
	}
	defer root.Close()
	if !o.is(root.Stat(".")) {
		return ErrReplaced
	}
	return read(root)
}

// moved reports whether the path no longer names the folder.
func (o origin) moved() bool { return !o.is(os.Stat(o.path)) }

func (o origin) is(folder fs.FileInfo, err error) bool {
	return err == nil && os.SameFile(o.identity, folder)
}

func (o origin) close() error {
	if o.held == nil {
		return nil
	}
	return o.held.Close()
}
