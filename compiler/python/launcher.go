package python

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// command is a launcher.Launcher that runs a program with Python packages.
type command struct {
	python *Ecosystem
	needs
	run invocation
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
	// operand is the first word of run.Command.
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
		{launcher.UVX, oneOf("--from"), (*reading).readTool},
		{launcher.PipX, oneOf("--spec"), (*reading).readPipX},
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
		r.run = invocation{Command: slices.Clone(s.Args[call.Operand:]), Env: s.Env}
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

// isHarmlessOption reports whether an option changes neither what is installed nor how it runs.
var isHarmlessOption = oneOf(`-q -qq --quiet -v -vv --verbose --color --no-progress -n --no-cache --cache-dir --offline
	--refresh --refresh-package --reinstall --reinstall-package --link-mode --compile-bytecode --native-tls --system-certs
	--isolated --exact --active --no-editable --no-env-file --no-build --preview
	--managed-python --no-managed-python --python-preference --no-python-downloads --fetch-missing-python`)

var addsLocalPackages = oneOf("--with-editable --package --all-packages")

func (r *reading) applyOptions(options []launcher.Option, isOwn func(string) bool) error {
	// Other options' paths start from --directory, wherever it stands.
	for _, o := range options {
		if o.Name == "--directory" {
			r.cwd = r.absolute(o.Value)
			r.run.Directory, _ = template.Parse(o.Value) // It is part of a template, cut outside any reference.
		}
	}
	for _, o := range options {
		var err error
		switch {
		case o.Name == "-w" || o.Name == "--with":
			err = addTo(&r.requirements, splitRequirements(o.Value)...)
		case o.Name == "--with-requirements":
			err = r.addFileTo(&r.requirements, o.Value)
		case o.Name == "-c" || o.Name == "--constraints":
			err = r.addFileTo(&r.constraints, o.Value)
		case o.Name == "-p" || o.Name == "--python":
			r.given["--python"] = []string{o.Value}
			r.obstacle = cmp.Or(r.obstacle, r.requestPython(o.Value))
		case isResolverOption(o.Name):
			err = r.setOption(o.Name, o.Value)
		case isOwn(o.Name) || o.Name == "--no-config" || o.Name == "-U" || o.Name == "--upgrade":
			r.given[o.Name] = append(r.given[o.Name], o.Value)
		case addsLocalPackages(o.Name):
			err = refuseSetting("its option "+o.Name, o.Name)
		case o.Name != "--directory" && !isHarmlessOption(o.Name):
			r.obstacle = cmp.Or(r.obstacle, refuseSetting("its option "+o.Name, o.Name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// value returns the last value that an option was given.
func (r *reading) value(option string) string {
	if values := r.given[option]; values != nil {
		return values[len(values)-1]
	}
	return ""
}

func (r *reading) has(options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return r.given[option] != nil })
}

// isHarmlessVariable is for the variables that stand for no option, in an option's spelling.
var isHarmlessVariable = oneOf(`--project-environment --tool-dir --python-install-dir --python-downloads --http-timeout
	--frozen --locked --no-config --no-dev --disable-pip-version-check --no-cache-dir`)

// applyVariables reads the server's variables for uv and pip: UV_PYTHON is --python.
func (r *reading) applyVariables(env map[string]template.Template) error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		tool, rest, _ := strings.Cut(strings.ToLower(name), "_")
		option := "--" + strings.ReplaceAll(rest, "_", "-")
		var err error
		switch {
		case tool != "uv" && tool != "pip", isHarmlessOption(option), isHarmlessVariable(option), r.has(option):
		case option == "--python":
			err = r.requestPython(env[name].String())
		case isResolverOption(option):
			err = r.setOption(option, env[name].String())
		default:
			err = refuseSetting("its variable "+name, option)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
		r.run.Command[0] = template.Literal(name)
		return nil
	}
	if !plainName.MatchString(r.operand) {
		return r.cannotRun()
	}
	if dir, ok := r.inBundle(from); ok && !plainName.MatchString(from) && r.bundle.Has(path.Join(dir, projectFile)) {
		return r.useProjectAsPackage(dir)
	}
	_, err := r.launch(from)
	return err
}

// launch adds the package whose program is run, and returns its name. It goes first, where
// readers of a request look for it.
func (r *reading) launch(spec string) (string, error) {
	requirement := withoutAt(strings.TrimSpace(spec))
	r.requirements = slices.Insert(r.requirements, 0, requirement)
	return requirementName(requirement)
}

func (r *reading) cannotRun() error {
	return launcher.Unpinnablef("%q is not the name of a package's program", r.operand)
}

func (r *reading) readPipX() error {
	if r.has("--spec") {
		return r.readTool()
	}
	if path.Ext(r.operand) != ".py" {
		r.run.Otherwise = "only"
		return r.readTool()
	}
	file, metadata, err := r.script()
	if metadata == nil {
		return err
	}
	r.requirePython(metadata.RequiresPython)
	return within(file, addTo(&r.requirements, metadata.Dependencies...))
}

// addFileTo adds the requirements in a file of the bundle to a list.
func (r *reading) addFileTo(list *[]string, word string) error {
	f, err := r.file(word)
	if err != nil {
		return err
	}
	return within(f.Path, addTo(list, requirementLines(f.Data)...))
}

const bundleRoot = "${" + string(template.Root) + "}"

var isAbsolute = regexp.MustCompile(`^([/\\~]|\$\{|\w+:)`).MatchString

// absolute returns a path of the command line, starting from cwd if it is relative.
func (r *reading) absolute(word string) string {
	if isAbsolute(word) {
		return word
	}
	return cmp.Or(r.cwd, template.Ref(template.Workspace).String()) + "/" + word
}

// inBundle returns where in the bundle a path of the command line leads.
func (r *reading) inBundle(word string) (string, bool) {
	rest, ok := strings.CutPrefix(strings.ReplaceAll(r.absolute(word), `\`, "/")+"/", bundleRoot+"/")
	rest = path.Clean("./" + rest)
	return rest, ok && !tree.Within(rest, "..") && !strings.Contains(rest, "${")
}

// file returns the file of the bundle that a word of the command line names.
func (r *reading) file(word string) (tree.File, error) {
	name, ok := r.inBundle(word)
	if !ok {
		return tree.File{}, outsideBundle(word)
	}
	f, ok := r.bundle.Lookup(name)
	if !ok {
		return f, launcher.UnpinnableError{Reason: "the bundle has no file " + name, Fix: "correct the path, or stop excluding the file"}
	}
	return f, nil
}

func outsideBundle(what string) error {
	return launcher.UnpinnableError{
		Reason: what + " is outside the bundle, so what it needs is not known until launch",
		Fix:    "make it part of a bundle, and name it by a path that starts with " + bundleRoot,
	}
}
