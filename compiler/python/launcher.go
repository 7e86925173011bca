package python

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// command is a launcher.Launcher that runs a program with Python packages.
type command struct {
	python *Ecosystem
	needs
	// launched is the normalized name of the package whose program is run, if the launcher names one.
	launched string
	// listedIn is the script or the pyproject.toml whose dependencies these are, if any.
	listedIn string
	run      invocation
}

// Request says what the launcher asks for, and for which of the config's environments.
func (c *command) Request() string {
	request := c.String()
	if c.python.versions != nil {
		request += ", for Python " + strings.Join(c.python.versions, " ")
	}
	if c.python.platforms != nil {
		request += ", on " + strings.Join(c.python.platforms, " ")
	}
	return request
}

// Replacement returns the command line that runs the program from the tree.
func (c *command) Replacement(context.Context, *ir.Packages) ([]template.Template, error) {
	return c.run.commandLine(), nil
}

// reading is a launcher's command line as it is being made into a command.
type reading struct {
	command
	bundle tree.Tree
	// cwd is where uv would work, and is written as a server's arguments are.
	cwd string
	// given has the values of the options that are looked at later.
	given map[string][]string
	// operand is the first word of run.command.
	operand string
	// obstacle is the first option or variable that cannot be kept if there are packages to pin.
	obstacle error
}

// Recognize implements launcher.Ecosystem.
func (e *Ecosystem) Recognize(s *ir.Server, bundle tree.Tree) (launcher.Launcher, error) {
	line := launcher.Parse(s)
	for _, form := range []struct {
		syntax    launcher.Syntax
		ownOption func(string) bool
		read      func(*reading) error
	}{
		{launcher.UVX, text.OneOf("--from"), (*reading).readTool},
		{launcher.PipX, text.OneOf("--spec"), (*reading).readPipX},
		{launcher.UVRun, isRunOption, (*reading).readRun},
	} {
		call, ok := line.Match(form.syntax)
		if !ok {
			continue
		}
		if call.Operand >= len(line.Words) {
			return nil, launcher.Unpinnablef("it names no program")
		}
		r := &reading{bundle: bundle, cwd: s.Cwd.String(), given: map[string][]string{}, operand: line.Words[call.Operand]}
		r.python, r.options = e, map[string]string{}
		r.run.command = slices.Clone(s.Args[call.Operand:])
		if err := r.applyOptions(call.Options, form.ownOption); err != nil {
			return nil, err
		}
		// As in uv, an option counts before a variable, and a variable before a file.
		r.obstacle = cmp.Or(r.obstacle, r.applyVariables(s.Env))
		// What fetches nothing can stay as it is, whatever else it says.
		if err := form.read(r); err != nil || r.isEmpty() {
			return nil, err
		}
		if r.obstacle != nil {
			return nil, r.obstacle
		}
		return &r.command, nil
	}
	return nil, nil
}

// readTool reads uvx's operand as a package, or as a program if an option named the package.
func (r *reading) readTool() error {
	from := cmp.Or(r.value("--from"), r.value("--spec"))
	if from == "" {
		if r.operand == "python" {
			return nil
		}
		name, err := r.launch(r.operand)
		if err != nil {
			return err
		}
		if name == "python" {
			return r.cannotRun()
		}
		r.run.command[0] = template.Literal(name)
		return nil
	}
	if !plainName.MatchString(r.operand) {
		return r.cannotRun()
	}
	folder, extras := cutExtras(from)
	if dir, ok := r.inBundle(folder); ok && !plainName.MatchString(folder) && r.bundle.Has(path.Join(dir, projectFile)) {
		return r.useProjectAsPackage(dir, extras)
	}
	_, err := r.launch(from)
	return err
}

// launch adds the package whose program is run, and returns its name. It goes first, where
// readers of a request look for it.
func (r *reading) launch(spec string) (string, error) {
	requirement := withoutAt(strings.TrimSpace(spec))
	r.requirements = slices.Insert(r.requirements, 0, requirement)
	name, err := requirementName(requirement)
	r.launched = ir.NormalizePythonName(name)
	return name, err
}

func (r *reading) cannotRun() error {
	return launcher.Unpinnablef("%q is not the name of a package's program", r.operand)
}

func (r *reading) readPipX() error {
	if r.has("--spec") {
		return r.readTool()
	}
	if path.Ext(r.operand) != ".py" {
		r.run.set("otherwise", template.Literal("only"))
		return r.readTool()
	}
	file, metadata, err := r.script()
	if metadata == nil {
		return err
	}
	r.requirePython(metadata.RequiresPython)
	return within(file, addTo(&r.requirements, metadata.Dependencies...))
}
