package python

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
)

const projectFile = "pyproject.toml"

// pyproject is what matters of a pyproject.toml.
type pyproject struct {
	Project struct {
		Name, Version  string
		RequiresPython string `toml:"requires-python"`
		Dependencies   []string
		Extras         map[string][]string `toml:"optional-dependencies"`
		Dynamic        []string
		Scripts        map[string]string
	}
	Groups      map[string]any `toml:"dependency-groups"`
	BuildSystem *struct {
		Backend string `toml:"build-backend"`
	} `toml:"build-system"`
	Tool struct{ UV map[string]any }
}

// isPackage reports whether `uv run` would build and install the project itself.
func (p *pyproject) isPackage() bool {
	if declared, ok := p.Tool.UV["package"].(bool); ok {
		return declared
	}
	return p.BuildSystem != nil
}

// requirements returns what the project needs with some extras. An extra includes others by
// requiring the project itself, which no index need have.
func (p *pyproject) requirements(extras []string) []string {
	var all []string
	unread := maps.Clone(p.Project.Extras)
	var add func(requirements, extras []string)
	add = func(requirements, extras []string) {
		for _, requirement := range requirements {
			if name, more := cutExtras(requirement); ir.NormalizePythonName(name) == ir.NormalizePythonName(p.Project.Name) {
				extras = slices.Concat(extras, more)
			} else {
				all = append(all, requirement)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(unread)) {
			if listed := unread[name]; listed != nil && slices.Contains(extras, ir.NormalizePythonName(name)) {
				delete(unread, name)
				add(listed, nil)
			}
		}
	}
	add(p.Project.Dependencies, extras)
	return all
}

// useProject takes the packages from the uv.lock of the project in a folder of the bundle.
func (r *reading) useProject(dir string) error {
	var p pyproject
	file := path.Join(dir, projectFile)
	if err := r.decodeFile(file, &p); err != nil {
		return err
	}
	lockFile, hasLock := r.findUpward(dir, "uv.lock")
	installsNothing := !p.isPackage() && len(p.Project.Dependencies)+len(p.Groups) == 0 &&
		p.Tool.UV["dev-dependencies"] == nil && !r.has("--extra", "--all-extras")
	if installsNothing {
		return r.applyAllSettings(file, p.Tool.UV)
	}
	noLock := launcher.UnpinnableError{
		Reason: "the project of " + file + " has no uv.lock",
		Fix:    "run `uv lock` there and ship the file with the bundle, or add it with a patch",
	}
	if !hasLock {
		return noLock
	}
	if err := r.useLock(lockFile, p.Project.Dependencies, p.Tool.UV); err != nil {
		return err
	}
	// A lock further up may be that of a workspace, or of another project.
	if !slices.Contains(slices.Collect(maps.Values(r.lock.folders())), dir) {
		return noLock
	}
	r.listedIn = file
	r.lock.selectFrom(&p, r.given)
	r.requirePython(p.Project.RequiresPython)
	if p.isPackage() {
		if err := r.importProject(dir, &p); err != nil {
			return err
		}
	}
	r.importLocalDependencies(dir)
	return r.applyAllSettings(file, p.Tool.UV)
}

// useProjectAsPackage reads `uvx --from FOLDER`, which takes no notice of a uv.lock.
func (r *reading) useProjectAsPackage(dir string, extras []string) error {
	var p pyproject
	file := path.Join(dir, projectFile)
	if err := r.decodeFile(file, &p); err != nil {
		return err
	}
	if p.Project.Name == "" || slices.Contains(p.Project.Dynamic, "dependencies") || extras != nil && slices.Contains(p.Project.Dynamic, "optional-dependencies") {
		return needsBuilding(file, "does not list its dependencies")
	}
	r.requirePython(p.Project.RequiresPython)
	r.folder, r.listedIn = dir, file
	return cmp.Or(within(file, addTo(&r.requirements, p.requirements(extras)...)), r.applySettings(file, p.Tool.UV), r.importProject(dir, &p))
}

// importProject has the program import a project from the bundle. Installing it would run its
// build backend.
func (r *reading) importProject(dir string, p *pyproject) error {
	root, err := r.importRoot(dir, p)
	if err != nil {
		return err
	}
	if entry, ok := p.Project.Scripts[r.operand]; ok && !r.hasModule(root, entry) {
		return needsBuilding(path.Join(dir, projectFile), fmt.Sprintf("has the code of %q neither in its own folder nor in src", r.operand))
	}
	if p.Project.Name != "" {
		r.run.set("project", template.Literal(p.Project.Name+"="+cmp.Or(p.Project.Version, "0")))
	}
	r.run.set("path", template.InBundle(root))
	for _, name := range slices.Sorted(maps.Keys(p.Project.Scripts)) {
		r.run.set("script", template.Literal(name+"="+p.Project.Scripts[name]))
	}
	return nil
}

// importLocalDependencies does the same for the lock's other projects, such as the members
// of a workspace. One that cannot be imported matters only if Resolve finds it needed.
func (r *reading) importLocalDependencies(own string) {
	folders := r.lock.folders()
	for _, source := range slices.Sorted(maps.Keys(folders)) {
		var p pyproject
		dir := folders[source]
		if dir == own || r.decodeFile(path.Join(dir, projectFile), &p) != nil || p.Project.Name == "" {
			continue
		}
		if root, err := r.importRoot(dir, &p); err == nil {
			r.run.set("path", template.InBundle(root))
			r.lock.imported = append(r.lock.imported, source)
		}
	}
}

var compilesCode = text.OneOf("maturin mesonpy scikit_build_core.build")

// importRoot returns the folder that holds a project's modules: its src, or its own.
func (r *reading) importRoot(dir string, p *pyproject) (string, error) {
	if p.BuildSystem != nil && compilesCode(p.BuildSystem.Backend) {
		return "", needsBuilding(path.Join(dir, projectFile), "has code to compile")
	}
	src := path.Join(dir, "src")
	modules := []string{p.Project.Scripts[r.operand], strings.ReplaceAll(ir.NormalizePythonName(p.Project.Name), "-", "_")}
	for _, module := range append(modules, slices.Sorted(maps.Values(p.Project.Scripts))...) {
		for _, root := range []string{src, dir} {
			if r.hasModule(root, module) {
				return root, nil
			}
		}
	}
	if r.bundle.IsDir(src) {
		return src, nil
	}
	return dir, nil
}

// hasModule reports whether a folder has the module of an entry point such as "a.b:main".
func (r *reading) hasModule(root, entry string) bool {
	module, _, _ := strings.Cut(entry, ":")
	name := path.Join(root, strings.ReplaceAll(strings.TrimSpace(module), ".", "/"))
	return module != "" && (r.bundle.Has(name+".py") || r.bundle.Has(name+"/__init__.py"))
}

func needsBuilding(file, why string) error {
	return launcher.UnpinnableError{
		Reason: "the project of " + file + " " + why + ", and building it would run its code",
		Fix:    "publish the project's wheels to your index, and launch it with uvx",
	}
}
