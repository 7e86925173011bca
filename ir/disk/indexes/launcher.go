package indexes

import (
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/text"
)

var (
	registryKey = text.LazyRegexp(`^(@[^=:]+:)?registry$`)
	// An address may hold a credential as its login or in its query.
	loginOrQuery = text.LazyRegexp(`(://)[^/\s]*@|\?\S*`)
)

func withoutLogins(addresses string) string { return loginOrQuery().ReplaceAllString(addresses, "$1") }

// Launcher is a process that may download packages, and that does not inherit the user's environment.
type Launcher struct {
	User
	// Variables are the names of all that the user has set.
	Variables []string
	// Finds reports whether it can itself read one of the user's files, where it would look for it.
	Finds func(file string) bool
}

// Environ returns the variables with which the launcher asks the user's indexes. Without them it
// would ask a public one for a private name, and run a stranger's package. They hold no
// login, so an index that needs one refuses.
func (l Launcher) Environ() map[string]string {
	env := make(map[string]string)
	for _, name := range l.Variables {
		key, isNPM := strings.CutPrefix(strings.ToLower(name), "npm_config_")
		if value := l.Getenv(name); value != "" && (isNPM && registryKey().MatchString(key) || slices.Contains(manifest.IndexVariables(), strings.ToUpper(name))) {
			env[name] = value
		}
	}
	// A variable that names a file is of no use to a launcher that cannot read it.
	for name, file := range env {
		if strings.HasSuffix(name, "_FILE") || strings.HasSuffix(strings.ToUpper(name), "CONFIG") {
			if !l.Finds(file) {
				delete(env, name)
			}
		}
	}
	l.addUV(env)
	l.addPip(env)
	for name, value := range env {
		env[name] = withoutLogins(value)
	}
	return env
}

// addUV adds those of the compiler's indexes that uv would miss. It uses the variables that
// count least, so that an index which a project or an option names still comes first.
func (l Launcher) addUV(env map[string]string) {
	python, err := l.Python()
	if err != nil && slices.ContainsFunc(l.uvFiles(), func(file string) bool { return !l.Finds(file) }) {
		env["UV_OFFLINE"] = "1" // No variable can say what the file does, and it may rule out the public index.
	}
	isMissed := func(index Index) bool {
		return index.onlyForPip || index.Address != "" && env[index.Origin] == "" && !l.Finds(index.Origin)
	}
	if isMissed(python.Default) {
		env["UV_INDEX_URL"] = python.Default.Address
	}
	for _, index := range python.Extra {
		if isMissed(index) {
			env["UV_EXTRA_INDEX_URL"] = strings.TrimSpace(env["UV_EXTRA_INDEX_URL"] + " " + index.Address)
		}
	}
}

func (l Launcher) addPip(env map[string]string) {
	for name, option := range l.pipOptions() {
		variable := pipVariable(name)
		if env[variable] == "" && slices.Contains(manifest.IndexVariables(), variable) && !l.Finds(option.origin) {
			env[variable] = option.value
		}
	}
}
