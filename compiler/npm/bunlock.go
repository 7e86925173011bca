package npm

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/frontends/hostfile"
	"github.com/bundlec/bundlec/ir/text"
)

const (
	bunLockFile       = "bun.lock"
	binaryBunLockFile = "bun.lockb"
	// newestBunLock is the highest lockfileVersion that is known to have the form below.
	newestBunLock = 2
)

// bunLock is a bun.lock. Unlike npm's lockfile it does not say which packages are
// optional or only for development, so that is found by following the dependencies.
type bunLock struct {
	Version    int                    `json:"lockfileVersion"`
	Workspaces map[string]packageJSON `json:"workspaces"`
	// Patches is keyed by "name@version".
	Patches map[string]string `json:"patchedDependencies"`
	// Packages is keyed by the names that lead to each: "a/@s/b" is installed in
	// node_modules/a/node_modules/@s/b.
	Packages map[string]json.RawMessage `json:"packages"`
}

// bunPackage is a registry's package in a bun.lock.
type bunPackage struct {
	lockEntry
	OptionalPeers []string `json:"optionalPeers"`
	Bundled       bool     `json:"bundled"`
}

// bunRelease matches the "name@version" of a registry's package. Any other package has
// its source in place of the version.
var bunRelease = regexp.MustCompile(`^(` + namePattern + `)@(\d[\w.+-]*)$`)

// readBunLock returns the npm lockfile that says what a bun.lock installs for a
// package.json, without its development dependencies.
func readBunLock(data []byte, root packageJSON) (packageLock, error) {
	var lock bunLock
	switch err := hostfile.Decode(bunLockFile, data, &lock); {
	case err != nil:
		return packageLock{}, launcher.Unpinnablef("%v", err)
	case lock.Version > newestBunLock:
		return packageLock{}, launcher.Unpinnablef("its %s has lockfileVersion %d, and this bundlec reads up to %d", bunLockFile, lock.Version, newestBunLock)
	case len(lock.Workspaces) > 1:
		return packageLock{}, launcher.Unpinnablef("its %s has workspaces, which are folders and not a registry's packages", bunLockFile)
	}
	w := bunWalk{lock, map[string]lockEntry{"": {packageJSON: lock.Workspaces[""]}}}
	return packageLock{w.reached}, w.follow(nil, bunPackage{lockEntry: lockEntry{packageJSON: root}, OptionalPeers: root.optionalPeers()})
}

// bunWalk collects the packages that dependencies lead to, by install path.
type bunWalk struct {
	bunLock
	reached map[string]lockEntry
}

// follow adds all that a package needs, given the names that lead to it.
func (w bunWalk) follow(names []string, p bunPackage) error {
	wanted := slices.Concat(slices.Sorted(maps.Keys(p.Dependencies)), slices.Sorted(maps.Keys(p.OptionalDependencies)), slices.Sorted(maps.Keys(p.PeerDependencies)))
	for _, name := range wanted {
		if !packageName.MatchString(name) { // With a slash in a name, many paths would lead to one key.
			return launcher.Unpinnablef("in its %s, %q is not the name of a package", bunLockFile, name)
		}
		_, isOptional := p.OptionalDependencies[name]
		_, isDependency := p.Dependencies[name]
		found := w.find(names, name)
		if found == nil {
			if isDependency && !isOptional {
				return outOfDate(bunLockFile, name)
			}
			continue
		}
		isOptional = isOptional || !isDependency && slices.Contains(p.OptionalPeers, name)
		if err := w.add(found, p.Optional || isOptional); err != nil {
			return err
		}
	}
	return nil
}

// find returns the names that lead to the package which Node would load from another, or nil.
func (w bunWalk) find(from []string, name string) []string {
	for depth := len(from); depth >= 0; depth-- {
		if names := append(slices.Clone(from[:depth]), name); w.Packages[strings.Join(names, "/")] != nil {
			return names
		}
	}
	return nil
}

// add visits a package once, or again if it turns out not to be optional.
func (w bunWalk) add(names []string, optional bool) error {
	at := "node_modules/" + strings.Join(names, "/node_modules/")
	if earlier, seen := w.reached[at]; seen && (optional || !earlier.Optional) {
		return nil
	}
	p, err := w.entry(strings.Join(names, "/"))
	if err != nil || p.Bundled { // A bundled package arrives in its parent's tarball, with all that it needs.
		return err
	}
	p.Optional = optional
	w.reached[at] = p.lockEntry
	return w.follow(names, p)
}

// entry reads ["name@version", address, {details}, integrity]. The address is not kept,
// since packages come from the user's registry.
func (l bunLock) entry(key string) (p bunPackage, err error) {
	var id, integrity string
	err = json.Unmarshal(l.Packages[key], &[1]any{&id})
	release := bunRelease.FindStringSubmatch(id)
	if err == nil && release == nil {
		return p, notFromRegistry(key)
	}
	if err = cmp.Or(err, json.Unmarshal(l.Packages[key], &[4]any{&id, new(string), &p, &integrity})); err != nil {
		return p, launcher.Unpinnablef("the entry %q of %s is not what Bun writes: %v", key, bunLockFile, text.ExplainJSON(err))
	}
	if l.Patches[id] != "" {
		return p, launcher.Unpinnablef("its %s patches %q, and a package is vendored only as it was published", bunLockFile, id)
	}
	p.Name, p.Version, p.Integrity = release[1], release[2], integrity
	return p, nil
}
