package python

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir/interpreter"
)

// environment is where a tree of wheels may run: "linux/amd64" with "3.12".
type environment struct{ platform, version string }

func (e environment) String() string { return e.platform + "/" + e.version }

// environments returns those that the project's trees should serve, oldest Python first.
// The default versions are fixed, since this machine's own would change the lock.
func (e *Ecosystem) environments() (all []environment) {
	versions := e.versions
	if len(versions) == 0 {
		versions = []string{"3.11", "3.12", "3.13", "3.14"}
	}
	for _, version := range versions {
		for _, platform := range launcher.PlatformsOrDefault(e.platforms) {
			all = append(all, environment{platform, version})
		}
	}
	return all
}

// describe names some of all the environments in few words: a version or a platform
// stands alone if all of its environments are among them.
func describe(some, all []environment) string {
	rest := slices.DeleteFunc(slices.Clone(all), func(e environment) bool { return slices.Contains(some, e) })
	var names []string
	for _, env := range some {
		name := env.platform + " with Python " + env.version
		if !slices.ContainsFunc(rest, func(e environment) bool { return e.version == env.version }) {
			name = "Python " + env.version
		} else if !slices.ContainsFunc(rest, func(e environment) bool { return e.platform == env.platform }) {
			name = env.platform
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// leadFirst orders environments by how well they suit choosing versions for the others.
// What an old Python can run, a new one usually can, and linux/amd64 has the most wheels.
func leadFirst(a, b environment) int {
	isRare := func(e environment) int {
		if e.platform == "linux/amd64" {
			return 0
		}
		return 1
	}
	return cmp.Or(interpreter.CompareVersions(a.version, b.version), isRare(a)-isRare(b), strings.Compare(a.platform, b.platform))
}
