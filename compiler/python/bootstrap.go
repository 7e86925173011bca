package python

import (
	_ "embed" // for bootstrap
	"encoding/json"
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
	// command is what `uv run` would be given. It starts with "python", or with a program
	// of the packages or of the bundle's project.
	command []template.Template
	// settings are the bootstrap's, each as "key=value". bootstrap.py describes them.
	settings []template.Template
}

func (in *invocation) set(key string, value template.Template) {
	in.settings = append(in.settings, template.Join(template.Literal(key+"="), value))
}

// commandLine returns the replacement of a launcher. A gateway puts the interpreter that it
// has chosen in the place of the first word.
func (in *invocation) commandLine() []template.Template {
	python := []template.Template{
		template.Literal("python3"), template.Literal("-I"), template.Literal("-S"),
		template.Join(template.Ref(template.Packages), template.Literal("/"+bootstrapFile)),
	}
	return slices.Concat(python, in.settings, []template.Template{template.Literal("--")}, in.command)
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
