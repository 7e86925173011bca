package pyindex

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
)

// etcDir is a variable so that tests can hide this machine's configuration.
var etcDir = "/etc"

// configDirs returns the folders in which both uv and pip look for the user's and the system's files.
func configDirs() (user string, system []string) {
	if runtime.GOOS == "windows" {
		return os.Getenv("APPDATA"), []string{os.Getenv("PROGRAMDATA")}
	}
	home, _ := os.UserHomeDir() // Without a home folder there is no such file.
	return cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")),
		append(filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), etcDir+"/xdg")), etcDir)
}

// existing returns the path of a file in each folder that has it. A relative folder, which
// comes of an unset variable, is skipped, since it would be one of the project's.
func existing(dirs []string, elem ...string) (paths []string) {
	for _, dir := range dirs {
		path := filepath.Join(dir, filepath.Join(elem...))
		if _, err := os.Stat(path); filepath.IsAbs(dir) && err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
