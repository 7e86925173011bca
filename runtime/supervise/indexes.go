package supervise

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/disk/indexes"
)

// indexEnviron points a floating server at the user's package indexes. No other server is told
// of them, since an address may have a token in its path.
func (l *Launch) indexEnviron() (env Environ) {
	if !l.server.Floats {
		return nil
	}
	launcher := indexes.Launcher{Finds: l.finds}
	launcher.Getenv = l.environ.get
	for _, entry := range l.environ {
		name, _, _ := strings.Cut(entry, "=")
		launcher.Variables = append(launcher.Variables, name)
	}
	passed := slices.DeleteFunc(slices.Clone(l.server.PassEnv), func(name string) bool { return l.environ.get(name) == "" })
	own := slices.AppendSeq(passed, maps.Keys(l.server.Env))
	variables := launcher.Environ()
	if l.confined != nil {
		maps.Copy(variables, l.confined.npmFiles)
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if !slices.ContainsFunc(own, func(declared string) bool { return indexSetting(declared) == indexSetting(name) }) {
			env = append(env, name+"="+variables[name])
		}
	}
	return env
}

// copyRegistries gives a confined, floating server the registries of each .npmrc that it cannot read. They
// go in files, since a shell drops a variable that is named after a scope, and since a
// variable would outrank the .npmrc of the folder that the server starts in.
func (l *Launch) copyRegistries() error {
	if !l.server.Floats {
		return nil
	}
	node, _ := l.environ.LookPath("node", "") // Without it there is no npx either.
	user, global := indexes.User{Getenv: l.environ.get}.NPMFiles(node)
	l.confined.npmFiles = make(map[string]string)
	for variable, file := range map[string]string{"npm_config_userconfig": user, "npm_config_globalconfig": global} {
		lines := indexes.NPMRegistries(file)
		resolved, _ := filepath.EvalSymlinks(file) // A missing file has no lines.
		if lines == nil || l.finds(file) || variable == "npm_config_globalconfig" && l.MayRead(resolved) {
			continue
		}
		copied, err := os.CreateTemp(l.confined.home.Temp, "npmrc-")
		if err != nil {
			return err
		}
		_, err = copied.Write(lines)
		if err := errors.Join(err, copied.Close()); err != nil {
			return err
		}
		l.confined.npmFiles[variable] = copied.Name()
	}
	return nil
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
