package npm

import (
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
)

// npmLaunchers are the commands that download an npm package and run it.
var npmLaunchers = []string{"npx", "npm exec", "npm x", "bunx", "bun x", "pnpx", "pnpm dlx", "yarn dlx"}

var (
	npmTakesValue = oneOf("-p --package -c --call --registry --loglevel --reporter --cache --prefix --userconfig -w --workspace --node-options")
	// harmless options change neither what is installed nor how it runs.
	harmless = oneOf(`-y --yes -q --quiet -s --silent --loglevel --reporter --cache --prefer-online --prefer-offline
		--ignore-scripts --ignore-existing --no-fund --no-audit --no-update-notifier --no-progress`)
)

// Launcher is a command line that runs a program from the npm registry.
type Launcher struct {
	// Specs are the packages to install, such as "name@latest".
	Specs []string
	// Program is the name of the program to run. If empty, it is that of the only spec.
	Program string
	Args    []template.Template
}

// ParseLauncher returns a server's npm launcher, or nil if it has none. One that
// node cannot stand in for gives an UnpinnableError.
func ParseLauncher(s *ir.Server) (*Launcher, error) {
	line := newCommandLine(s)
	for _, form := range npmLaunchers {
		words := strings.Fields(form)
		if words[0] != line.program {
			continue
		}
		options, operand, dashes, ok := line.after(words[1:], npmTakesValue)
		if !ok {
			continue
		}
		args := line.args[min(operand+1, len(line.args)):]
		if line.program == "npm" && !dashes {
			var more []option
			more, args = npmExecArgs(line, operand+1)
			options = append(options, more...)
		}
		launcher := &Launcher{Args: args}
		if err := launcher.apply(options, s); err != nil {
			return nil, err
		}
		if operand >= len(line.words) {
			return nil, unpinnablef("it names no program")
		}
		return launcher.running(line.words[operand])
	}
	return nil, nil
}

// npmExecArgs sorts out what follows the program: unlike the other launchers,
// `npm exec` takes every option up to "--" as its own.
func npmExecArgs(line commandLine, from int) (options []option, args []template.Template) {
	for from < len(line.words) {
		more, operand, dashes := line.scan(from, npmTakesValue)
		options, from = append(options, more...), operand+1
		if dashes {
			return options, append(args, line.args[operand:]...)
		}
		args = append(args, line.args[operand:min(from, len(line.args))]...)
	}
	return options, args
}

func (l *Launcher) apply(options []option, s *ir.Server) error {
	for _, o := range options {
		switch {
		case o.name == "-p" || o.name == "--package":
			l.Specs = append(l.Specs, o.value)
		case !harmless(o.name):
			return unpinnablef("its option %s changes what is installed or how it runs", o.name)
		}
	}
	// The same name in our registry may be a stranger's package.
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if lower := strings.ToLower(name); strings.Contains(lower, "_config_") && (strings.HasSuffix(lower, "registry") || strings.HasSuffix(lower, "userconfig")) {
			return unpinnablef("its variable %s picks a registry of its own", name)
		}
	}
	return nil
}

// running takes the operand: a package, or a program if options named the packages.
func (l *Launcher) running(operand string) (*Launcher, error) {
	switch {
	case l.Specs == nil:
		l.Specs = []string{operand}
	case packageName.MatchString(operand):
		l.Program = operand
	default:
		return nil, unpinnablef("%q is not the name of a package's program", operand)
	}
	for _, spec := range l.Specs {
		if _, ok := specName(spec); !ok {
			return nil, unpinnablef("%q is not a package in the registry", spec)
		}
	}
	return l, nil
}

// Request says in one line what the launcher asks for, whichever tool spelled it.
func (l *Launcher) Request() string {
	if l.Program == "" {
		return l.Specs[0]
	}
	return "--package=" + strings.Join(l.Specs, " --package=") + " " + l.Program
}
