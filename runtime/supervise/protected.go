package supervise

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/lockfile"
)

// exposedBy returns a place that decides what runs and that a write grant would reach, if there is one.
func (p *places) exposedBy(grant string) string {
	for _, place := range p.protected {
		// A place can also be changed by replacing a link on the way to it.
		for at := place; at != filepath.Dir(at); at = filepath.Dir(at) {
			if ir.Covers(grant, filepath.Join(disk.RealPath(filepath.Dir(at)), filepath.Base(at))) {
				return place
			}
		}
		if ir.Exposes(grant, disk.RealPath(place)) {
			return place
		}
	}
	return ""
}

// protected returns the manifest's protected places, and those that only a launch can know.
func (l *Launcher) protected() []string {
	// The manifest puts the config in the workspace, but the gateway may be run anywhere.
	projects := []string{l.Workspace}
	for dir := l.Artifact.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(dir), lockfile.FileName)); err == nil {
			projects = append(projects, filepath.Dir(dir))
		}
	}
	var protected []string
	for _, project := range projects {
		for _, t := range l.Artifact.Protected {
			path, _ := l.grantedPath(t, project) // a variable may name no place here
			protected = append(protected, path)
		}
	}
	if !l.Artifact.Trust.Tied() {
		protected = append(protected, l.Artifact.Dir, l.TemporaryFor)
	}
	for _, key := range l.Artifact.Trust.Keys {
		protected = append(protected, key.File)
	}
	program, _ := os.Executable() // it fails only without /proc, and then so does the sandbox
	return slices.DeleteFunc(append(protected, l.State, program), func(path string) bool { return path == "" })
}
