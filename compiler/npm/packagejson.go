package npm

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// packageJSON is what we read of a package.json, which a lock entry repeats.
type packageJSON struct {
	Name                 string            `json:"name"`
	Version              string            `json:"version"`
	Bin                  json.RawMessage   `json:"bin"`
	Dependencies         map[string]string `json:"dependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
	PeerDependencies     map[string]string `json:"peerDependencies"`
	License              stringList        `json:"license"`

	PeerDependenciesMeta lenient[struct{ Optional bool }] `json:"peerDependenciesMeta"`
	DevDependencies      lenient[string]                  `json:"devDependencies"`
	Scripts              lenient[string]                  `json:"scripts"`
	Engines              lenient[string]                  `json:"engines"`
}

// manifestOf returns the package.json of a package or a bundle, which is empty if it
// is absent or cannot be read.
func manifestOf(files tree.Tree) packageJSON {
	file, _ := files.Lookup(packageFile)
	declared, _ := decodeJSON[packageJSON](packageFile, file.Data)
	return declared
}

func (p packageJSON) optionalPeers() []string {
	names := slices.Sorted(maps.Keys(p.PeerDependenciesMeta))
	return slices.DeleteFunc(names, func(name string) bool { return !p.PeerDependenciesMeta[name].Optional })
}

// compareToRange reports whether a version is in a range. Nothing is known if the spec is
// something else, such as a tag.
func compareToRange(spec, version string) (within, known bool) {
	wanted, specErr := semver.NewConstraint(spec)
	v, versionErr := semver.NewVersion(version)
	if specErr != nil || versionErr != nil {
		return false, false
	}
	wanted.IncludePrerelease = true
	return wanted.Check(v), true
}

func rulesOut(spec, version string) bool {
	within, known := compareToRange(spec, version)
	return known && !within
}

// programs maps the names of a package's programs to their files, as npm reads
// "bin": a single path is named after the package, and no path leaves it.
func (p packageJSON) programs() map[string]string {
	var declared map[string]string
	var single string
	if json.Unmarshal(p.Bin, &single) == nil && single != "" {
		declared = map[string]string{p.Name: single}
	} else if json.Unmarshal(p.Bin, &declared) != nil {
		return nil
	}
	programs := make(map[string]string, len(declared))
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		file := path.Clean("/" + strings.ReplaceAll(declared[name], `\`, "/"))[1:]
		if name = path.Base(name); packageName.MatchString(name) && file != "" {
			programs[name] = file
		}
	}
	return programs
}

// stringList is a list of strings that old packages also write as one string, or as
// objects with a "type".
type stringList []string

func (l *stringList) UnmarshalJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			item = object["type"]
		}
		if s, ok := item.(string); ok {
			*l = append(*l, s)
		}
	}
	return nil
}

// lenient is an object of which npm ignores whatever has another type, as old packages have.
type lenient[T any] map[string]T

func (m *lenient[T]) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*map[string]T)(m)) // It decodes all that fits.
	return nil
}

func decodeJSON[T any](name string, data []byte) (T, error) {
	var value T
	if err := json.Unmarshal(text.Decode(data), &value); err != nil {
		return value, launcher.Unpinnablef("%s is not what npm writes: %v", name, text.ExplainJSON(err))
	}
	return value, nil
}
