package python

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
)

// selectors are the options of `uv run` that choose among the packages of a uv.lock.
const selectors = "--extra --all-extras --no-extra --group --all-groups --no-group --no-default-groups --dev --no-dev"

var isRunOption = text.OneOf(selectors + " --project --no-project --frozen --locked --no-sync -m --module -s --script")

// readRun reads `uv run`, whose packages are those of --with, and those of a script's
// inline metadata or else of a project.
func (r *reading) readRun() error {
	start := r.value("--project")
	switch {
	case r.has("-m", "--module"):
		r.run.command = slices.Insert(r.run.command, 0, template.Literal("python"), template.Literal("-m"))
	case r.has("-s", "--script") || strings.EqualFold(path.Ext(r.operand), ".py") || strings.Contains(r.operand, "://"):
		file, metadata, err := r.script()
		if err != nil {
			return err
		}
		if metadata != nil {
			return r.useScript(file, metadata)
		}
		start = cmp.Or(start, template.InBundle(path.Dir(file)).String())
	default:
		r.run.set("otherwise", template.Literal("search"))
	}

	dir, inBundle := r.inBundle(cmp.Or(start, "."))
	switch {
	case r.has("--no-sync") && r.isEmpty():
		return nil
	case r.has("--no-sync"):
		return refuseSetting("its option --no-sync", "--no-sync")
	case inBundle:
		if project, ok := r.findUpward(dir, projectFile); ok && !r.has("--no-project") {
			return r.useProject(path.Dir(project))
		}
		return r.applySettingsFile(dir)
	case r.has("--no-project"):
		return nil
	case start == "" && r.cwd == "" && !r.isEmpty():
		// It is made to start in any workspace, so it relies on no project there.
		return nil
	}
	return outsideBundle("the project in " + strings.TrimSuffix(r.absolute(cmp.Or(start, ".")), "/."))
}

// scriptMetadata is the comment in which a script lists its needs, as PEP 723 defines it.
type scriptMetadata struct {
	RequiresPython string `toml:"requires-python"`
	Dependencies   []string
	Tool           struct{ UV map[string]any }
}

var (
	metadataBlock = regexp.MustCompile(`(?m)^# /// script\n((?:#(?: .*)?\n)*)# ///$`)
	commentMark   = regexp.MustCompile(`(?m)^# ?`)
)

// script takes the operand as a script for Python to run. It returns the script's path
// in the bundle, and its metadata if it has any.
func (r *reading) script() (string, *scriptMetadata, error) {
	f, err := r.file(r.operand)
	if err != nil {
		return "", nil, err
	}
	r.run.command = slices.Insert(r.run.command, 0, template.Literal("python"))
	block := metadataBlock.FindSubmatch([]byte(text.WithLF(string(text.Decode(f.Data)))))
	if block == nil {
		return f.Path, nil, nil
	}
	r.listedIn = f.Path
	var metadata scriptMetadata
	if err := decodeTOML("the metadata of "+f.Path, commentMark.ReplaceAll(block[1], nil), &metadata); err != nil {
		return "", nil, err
	}
	return f.Path, &metadata, nil
}

func (r *reading) useScript(file string, metadata *scriptMetadata) error {
	r.requirePython(metadata.RequiresPython)
	if r.bundle.Has(file + ".lock") {
		if err := r.useLock(file+".lock", metadata.Dependencies, metadata.Tool.UV); err != nil {
			return err
		}
	} else if err := addTo(&r.requirements, metadata.Dependencies...); err != nil {
		return within(file, err)
	}
	return r.applyAllSettings(file, metadata.Tool.UV)
}
