// Package indexes reads where the user has told uv, pip and npm to find packages. The compiler
// fetches from there, and the runtime points the launchers that are not pinned there.
package indexes

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
)

// User says where one user's settings are.
type User struct {
	Getenv func(name string) string
	// Etc stands for /etc unless it is empty, so that tests can hide this machine's settings.
	Etc string
}

func (u User) etc() string { return cmp.Or(u.Etc, "/etc") }

func (u User) home() string {
	if runtime.GOOS == "windows" {
		return u.Getenv("USERPROFILE")
	}
	return u.Getenv("HOME")
}

// configDirs returns the folders in which both uv and pip look for the user's and the system's files.
func (u User) configDirs() (user string, system []string) {
	if runtime.GOOS == "windows" {
		return u.Getenv("APPDATA"), []string{u.Getenv("PROGRAMDATA")}
	}
	return cmp.Or(u.Getenv("XDG_CONFIG_HOME"), filepath.Join(u.home(), ".config")),
		append(filepath.SplitList(cmp.Or(u.Getenv("XDG_CONFIG_DIRS"), u.etc()+"/xdg")), u.etc())
}

// InHome returns the path of a file in the home folder, or "" if there is none.
func (u User) InHome(name string) string { return cmp.Or(existing([]string{u.home()}, name)...) }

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
