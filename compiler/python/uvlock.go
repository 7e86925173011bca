package python

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// uvLock is the uv.lock of a bundle's project or script. Its URLs are never used: a wheel
// comes from the user's index, and must have the digest that the lock gives it.
type uvLock struct {
	RequiresPython string `toml:"requires-python"`
	Manifest       map[string]any
	Package        []lockedPackage

	file string
	data []byte
	// declared are the requirements that the lock must still satisfy.
	declared []string
	// project is the name of the project that is run. A script has none.
	project string
	// groups and defaultGroups are the project's, and selection is uv's options for choosing among them.
	groups        map[string]any
	defaultGroups any
	selection     []string
	// imported are the sources of the packages that the bundle itself provides.
	imported []string
}

type lockedPackage struct {
	Name, Version string
	Source        struct{ Editable, Directory, Virtual string }
	Wheels        []struct{ URL, Path, Hash string }
}

// useLock takes the packages from a lock, given the dependencies and [tool.uv] that it was made from.
func (r *reading) useLock(file string, dependencies []string, settings map[string]any) error {
	if r.has("-U", "--upgrade") {
		return refuseSetting("its option --upgrade", "--upgrade")
	}
	f, _ := r.bundle.Lookup(file)
	r.lock = &uvLock{file: file, data: text.Decode(f.Data)}
	if err := decodeTOML(file, r.lock.data, r.lock); err != nil {
		return err
	}
	r.requirePython(r.lock.RequiresPython)
	if r.has("--frozen") || r.lock.changesMetadata() {
		return nil
	}
	sources, _ := settings["sources"].(map[string]any)
	for _, dependency := range dependencies {
		// One that comes from elsewhere is judged by its source in the lock.
		name, err := requirementName(dependency)
		isNamed := func(key string) bool { return ir.NormalizePythonName(key) == ir.NormalizePythonName(name) }
		if err == nil && !slices.ContainsFunc(slices.Collect(maps.Keys(sources)), isNamed) {
			r.lock.declared = append(r.lock.declared, dependency)
		}
	}
	return nil
}

// changesMetadata reports whether the lock overrules what packages say that they need.
func (l *uvLock) changesMetadata() bool {
	return l.Manifest["overrides"] != nil || l.Manifest["excludes"] != nil || l.Manifest["dependency-metadata"] != nil
}

// selectFrom chooses a project of the lock, and the extras and groups that options ask for.
func (l *uvLock) selectFrom(p *pyproject, options map[string][]string) {
	l.project, l.groups, l.defaultGroups = p.Project.Name, map[string]any{}, p.Tool.UV["default-groups"]
	for group := range p.Groups {
		l.groups[group] = []string{}
	}
	for option := range strings.FieldsSeq(selectors) {
		for _, value := range options[option] {
			l.selection = append(l.selection, strings.TrimSuffix(option+"="+value, "="))
		}
	}
}

// folders returns the folders of the bundle that hold the lock's local projects, by their sources.
func (l *uvLock) folders() map[string]string {
	folders := make(map[string]string)
	for _, p := range l.Package {
		if source := p.Source.Editable + p.Source.Directory + p.Source.Virtual; source != "" && !isAbsolute(source) {
			folders[path.Clean(source)] = path.Join(path.Dir(l.file), source)
		}
	}
	return folders
}

// String names the lock, with a digest of all that decides which packages come of it.
func (l *uvLock) String() string {
	sum := tree.SumOf(fmt.Appendf(nil, "%q %q %q %q %s", l.project, l.declared, fmt.Sprint(l.defaultGroups), l.imported, l.data))
	return strings.Join(append([]string{l.file + "@" + sum.Short()}, l.selection...), " ")
}

// export returns the lock's selected packages as exact requirements with markers. uv is
// given a bare project or script in place of the bundle's, so that it has no settings to
// follow and nothing to build.
func (l *uvLock) export(ctx context.Context, uv *uv) (pins []string, err error) {
	files := map[string][]byte{"script.py": []byte("# /// script\n# ///\n"), "script.py.lock": l.data}
	args := []string{"--script=script.py"}
	if l.project != "" {
		settings := map[string]any{"workspace": map[string]any{}} // It ends the search for one in the folders above.
		if l.defaultGroups != nil {
			settings["default-groups"] = l.defaultGroups
		}
		project, err := toml.Marshal(map[string]any{
			"project":           map[string]string{"name": l.project, "version": "0"},
			"dependency-groups": l.groups,
			"tool":              map[string]any{"uv": settings},
		})
		if err != nil {
			return nil, err
		}
		files, args = map[string][]byte{projectFile: project, "uv.lock": l.data}, append([]string{"--no-emit-project"}, l.selection...)
	}
	output, err := uv.run(ctx, files, append([]string{"export", "--python=" + uv.interpreter, "--frozen", "--offline", "--no-hashes", "--no-editable"}, args...)...)
	if err != nil && (strings.Contains(err.Error(), ".lock`") || strings.Contains(err.Error(), "lockfile")) {
		return nil, l.outOfDate("cannot be used: " + text.Summary(err.Error(), 300))
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", l.file, err)
	}
	for _, line := range requirementLines(output) {
		source, _, _ := strings.Cut(line, " ;")
		if slices.Contains(l.imported, path.Clean(source)) {
			continue
		}
		if err := addTo(&pins, line); err != nil {
			return nil, within(l.file, err)
		}
	}
	return pins, nil
}

// restrict keeps those of an index's wheels that the lock has, with the lock's digests. It
// reports whether the lock has that version of the package.
func (l *uvLock) restrict(c *candidate) bool {
	i := slices.IndexFunc(l.Package, func(p lockedPackage) bool { return p.Name == c.name && p.Version == c.version })
	if i < 0 {
		return false
	}
	var kept []ir.Wheel
	for _, locked := range l.Package[i].Wheels {
		// The index's digest cannot stand in for one that the lock lacks: the lock may have
		// been made from another index, and a file of the same name here may be a stranger's.
		wheel := wheelAt(locked.URL+locked.Path, locked.Hash)
		if slices.ContainsFunc(c.wheels, func(w ir.Wheel) bool { return w.File == wheel.File }) {
			kept = append(kept, wheel)
		}
	}
	c.wheels = kept
	return true
}

func (l *uvLock) outOfDate(why string) launcher.UnpinnableError {
	return launcher.UnpinnableError{Reason: l.file + " " + why, Fix: "bring it up to date with `uv lock`, in a patch if the bundle is not yours"}
}
