package python

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// installedByUV returns the interpreters of a version that uv has downloaded. They are seldom
// on the PATH, and may be the only ones that the user of a launcher has.
func (s Search) installedByUV(version string) (programs []string) {
	data, pattern := cmp.Or(s.Getenv("XDG_DATA_HOME"), filepath.Join(s.Getenv("HOME"), ".local", "share")), "bin/python3"
	if runtime.GOOS == "windows" {
		data, pattern = s.Getenv("APPDATA"), "python.exe"
	}
	dir := cmp.Or(s.Getenv("UV_PYTHON_INSTALL_DIR"), filepath.Join(data, "uv", "python"))
	if !filepath.IsAbs(dir) { // It would be one of the workspace's.
		return nil
	}
	found, _ := fs.Glob(os.DirFS(dir), "cpython-"+version+".*/"+pattern) // A malformed version matches nothing.
	for _, name := range found {
		programs = append(programs, filepath.Join(dir, name))
	}
	return programs
}
