package python

import (
	_ "embed" // for bootstrap
	"encoding/json"
	"maps"
	"slices"

	"github.com/bundlec/bundlec/ir/interpreter"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

//go:embed bootstrap.py
var bootstrap []byte

const bootstrapFile = "bootstrap.py"

// invocation is a command to run with a tree's packages.
type invocation struct {
	// Command is what `uv run` would be given. It starts with "python", or with a program
	// of the packages or of the Project.
	Command []template.Template
	// Otherwise is what to run if the packages lack that program: "search", "only", or empty for nothing.
	Otherwise string
	// Directory is where it starts, if not where the server does.
	Directory template.Template
	// Env is what the server declares.
	Env     map[string]template.Template
	Project *localProject
}

// localProject is a bundle's own package. Installing it would run its build backend, so
// it is imported from where it lies.
type localProject struct {
	Name, Version string
	Paths         []template.Template // the folders to import from
	Scripts       map[string]string   // each program's target, such as "app.cli:main"
}

// commandLine returns the replacement of a launcher. bootstrap.py describes the settings.
// A gateway puts the interpreter that it has chosen in the place of the first word.
func (in invocation) commandLine() []template.Template {
	words := []template.Template{
		template.Literal("python3"), template.Literal("-I"), template.Literal("-S"),
		template.Join(template.Ref(template.Packages), template.Literal("/"+bootstrapFile)),
	}
	set := func(key string, value template.Template) {
		words = append(words, template.Join(template.Literal(key+"="), value))
	}
	if in.Otherwise != "" {
		set("otherwise", template.Literal(in.Otherwise))
	}
	if len(in.Directory) > 0 {
		set("directory", in.Directory)
	}
	// The bootstrap cannot tell the author's value from one that a host passed on from the machine.
	if _, declared := in.Env["PYTHONPATH"]; declared {
		set("keep", template.Literal("PYTHONPATH"))
	}
	if p := in.Project; p != nil {
		if p.Name != "" && p.Version != "" {
			set("project", template.Literal(p.Name+"="+p.Version))
		}
		for _, path := range p.Paths {
			set("path", path)
		}
		for _, name := range slices.Sorted(maps.Keys(p.Scripts)) {
			set("script", template.Literal(name+"="+p.Scripts[name]))
		}
	}
	return slices.Concat(words, []template.Template{template.Literal("--")}, in.Command)
}

// bootstrapFiles returns the bootstrap and what it reads.
func bootstrapFiles(environments []string, layout packed.Layout) tree.Tree {
	var index struct {
		// Environments has, for each, the folders that its own wheels have if a host runs the tree.
		Environments map[string][]string `json:"environments"`
		// Archives tells a virtual environment that was made for other wheels.
		Archives []string `json:"archives"`
	}
	index.Environments = make(map[string][]string)
	for _, environment := range environments {
		index.Environments[environment] = []string{}
	}
	for _, p := range layout.Packages {
		index.Archives = append(index.Archives, p.Archive)
		for _, environment := range p.Environments {
			index.Environments[environment] = append(index.Environments[environment], p.VariantDir())
		}
	}
	encoded, _ := json.Marshal(index) // Strings always encode.
	return tree.New(
		tree.NewFile(bootstrapFile, bootstrap, false),
		tree.NewFile("probe.py", []byte(interpreter.Probe), false),
		tree.NewFile("tree.json", encoded, false),
	)
}
