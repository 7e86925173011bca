package supervise

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/disk/indexes"
)

// indexEnviron points a server at the user's package indexes, unless its packages are vendored.
// Any other may be a launcher, or a script that runs one.
func (l *Launch) indexEnviron() (env Environ) {
	if l.server.PackagesDir != "" {
		return nil
	}
	launcher := indexes.Launcher{Finds: l.finds, ProjectNPMRC: l.projectNPMRC()}
	launcher.Getenv = l.environ.get
	launcher.Node, _ = l.environ.LookPath("node", "") // Without it there is no npx either.
	for _, entry := range l.environ {
		name, _, _ := strings.Cut(entry, "=")
		launcher.Variables = append(launcher.Variables, name)
	}
	passed := slices.DeleteFunc(slices.Clone(l.server.PassEnv), func(name string) bool { return l.environ.get(name) == "" })
	own := slices.AppendSeq(passed, maps.Keys(l.server.Env))
	variables := launcher.Environ()
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if !slices.ContainsFunc(own, func(declared string) bool { return indexSetting(declared) == indexSetting(name) }) {
			env = append(env, name+"="+variables[name])
		}
	}
	return env
}

// indexSetting gives the variables for one setting one name, so that the user's cannot outrank a server's own.
func indexSetting(variable string) string {
	return strings.Replace(strings.ToUpper(variable), "UV_DEFAULT_INDEX", "UV_INDEX_URL", 1)
}

// finds reports whether the server can read a file of the user's where its programs look for it.
// A confined one does only if a grant has put it in the private home.
func (l *Launch) finds(file string) bool {
	if l.confined == nil {
		return true
	}
	name, _ := filepath.Rel(l.environ.get("HOME"), file)
	original, _ := os.Stat(file) // A missing file is the same as no other.
	linked, _ := os.Stat(filepath.Join(l.confined.home.Dir, name))
	return filepath.IsLocal(name) && os.SameFile(original, linked)
}

// projectNPMRC returns the .npmrc of the nearest package, or else of the working directory,
// if the server can read it.
func (l *Launch) projectNPMRC() string {
	project := l.Path(l.server.Cwd)
	for dir := project; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if disk.Exists(filepath.Join(dir, "package.json")) || isDir(filepath.Join(dir, "node_modules")) {
			project = dir
			break
		}
	}
	file, _ := filepath.EvalSymlinks(filepath.Join(project, ".npmrc"))
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || !l.MayRead(file) {
		return ""
	}
	return file
}

func (e Environ) get(name string) string {
	value, _ := e.Lookup(name)
	return value
}
