package supervise

import (
	"fmt"
	"iter"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/template"
)

// Environ is an environment in the form of os.Environ.
type Environ []string

// Lookup returns the value of a variable. Of several entries the last counts.
func (e Environ) Lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(e) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// get is Lookup for callers to which an unset variable is the same as an empty one.
func (e Environ) get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// narrow returns the base variables and the named ones.
func (e Environ) narrow(pass []string) Environ {
	kept := Environ{} // never nil, which os/exec reads as "inherit everything"
	for _, entry := range e {
		name, _, _ := strings.Cut(entry, "=")
		if isBase(name) {
			kept = append(kept, entry)
		}
	}
	for _, name := range pass {
		if value, ok := e.Lookup(name); ok && !isBase(name) {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

// isBase ignores case, since Windows does and proxy variables come in both.
func isBase(name string) bool {
	return slices.Contains(manifest.BaseVariables(), strings.ToUpper(name)) || strings.HasPrefix(name, "LC_")
}

// UnsetError names what a server needs and does not have.
type UnsetError struct {
	Variables, Options []string
}

func (e *UnsetError) Error() string {
	var reasons []string
	for _, name := range e.Variables {
		reasons = append(reasons, fmt.Sprintf("the environment variable %s is not set", name))
	}
	for _, name := range e.Options {
		reasons = append(reasons, fmt.Sprintf("the option %q has no value (give it one in the bundle's options, and build again)", name))
	}
	return strings.Join(reasons, "; ")
}

// variableFor returns the variable that holds the value of a reference, if one does.
func variableFor(reference template.Part) (string, bool) {
	if reference.Kind == template.Option {
		return manifest.OptionPrefix + reference.Value, true
	}
	return reference.Value, reference.Kind == template.Env
}

// check returns an *UnsetError if the template needs a variable that is not set,
// or an option that neither the config nor a host gave a value.
func (e Environ) check(t template.Template) error {
	_, missing := t.Expand(func(part template.Part) (string, bool) {
		if name, isVariable := variableFor(part); isVariable {
			return e.Lookup(name)
		}
		return "", true
	})
	if len(missing) == 0 {
		return nil
	}
	return &UnsetError{Variables: template.Names(template.Env, missing), Options: template.Names(template.Option, missing)}
}

// LookPath finds a command as a child with this environment and working
// directory would. Relative entries of PATH are passed over, so that a file in
// the workspace never stands in for an installed program.
func (e Environ) LookPath(command, dir string) (string, error) {
	if filepath.Base(command) != command {
		if !filepath.IsAbs(command) {
			command = filepath.Join(dir, command)
		}
		return findProgram(command)
	}
	for program := range e.programs(command) {
		return program, nil
	}
	return "", fmt.Errorf("the command %q was not found; install it, or add its folder to PATH", command)
}

// programs yields each program of a name in the absolute folders of PATH.
func (e Environ) programs(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		search, _ := e.Lookup("PATH")
		for _, folder := range filepath.SplitList(search) {
			if !filepath.IsAbs(folder) {
				continue
			}
			if program, err := findProgram(filepath.Join(folder, name)); err == nil && !yield(program) {
				return
			}
		}
	}
}

// findProgram is exec.LookPath for a path. On Windows that accepts any file with an
// extension, such as a shell script, which then fails to start.
func findProgram(path string) (string, error) {
	program, err := exec.LookPath(path)
	startable := []string{".exe", ".com", ".cmd", ".bat"}
	if err == nil && runtime.GOOS == "windows" && !slices.Contains(startable, strings.ToLower(filepath.Ext(program))) {
		return "", fmt.Errorf("%s is not a program, and Windows cannot run a script by itself; make its interpreter the server's command", program)
	}
	return program, err
}

// searchingFirst returns the environment with a folder at the front of PATH.
func (e Environ) searchingFirst(folder string) Environ {
	if search, _ := e.Lookup("PATH"); search != "" {
		folder += string(filepath.ListSeparator) + search
	}
	return append(e, "PATH="+folder)
}
