package supervise

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// LookPath finds a command as a child with this environment and working
// directory would. Relative entries of PATH are passed over, so that a file in
// the workspace never stands in for an installed program.
func (e Environ) LookPath(command, dir string) (string, error) {
	if filepath.Base(command) != command {
		if !filepath.IsAbs(command) {
			command = filepath.Join(dir, command)
		}
		return exec.LookPath(command)
	}
	search, _ := e.Lookup("PATH")
	for _, folder := range filepath.SplitList(search) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(folder, command)); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("the command %q was not found; install it, or add its folder to PATH", command)
}

// searchingFirst returns the environment with a folder at the front of PATH.
func (e Environ) searchingFirst(folder string) Environ {
	if search, _ := e.Lookup("PATH"); search != "" {
		folder += string(filepath.ListSeparator) + search
	}
	return append(e, "PATH="+folder)
}
