package ir

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// Python is the Ecosystem of a tree of wheels.
const Python = "python"

// Packages is a resolved tree of packages. Its JSON form is the lock's, so it names
// no registry.
type Packages struct {
	// Ecosystem is Python, or empty for npm.
	Ecosystem string `json:"ecosystem,omitempty"`
	// Request is what was resolved, such as "name@latest". A different request
	// makes the tree stale.
	Request string `json:"request"`
	// Entry is the script that a launcher would run, relative to the tree's root.
	Entry string `json:"entry,omitempty"`
	// Environments are those that a Python tree serves, sorted, each as "os/arch/version":
	// "linux/amd64/3.12".
	Environments []string `json:"environments,omitempty"`
	// Tree is keyed by install path, such as "node_modules/a/node_modules/b". A Python
	// package's key is its normalized name, or "name@version" if environments need several.
	Tree map[string]Package `json:"tree"`
	// ListedIn is the bundle's script or project whose dependencies a Python tree has. Only a
	// tree that was just resolved has it.
	ListedIn string `json:"-"`
}

// SameContent reports whether two trees have the same archives at each key, for the same environments.
func (p *Packages) SameContent(other *Packages) bool {
	sameWheel := func(a, b Wheel) bool {
		return a.File == b.File && a.Digest == b.Digest && slices.Equal(a.Environments, b.Environments)
	}
	return slices.Equal(p.Environments, other.Environments) && maps.EqualFunc(p.Tree, other.Tree, func(a, b Package) bool {
		return a.Integrity == b.Integrity && slices.EqualFunc(a.Wheels, b.Wheels, sameWheel)
	})
}

// Digest changes whenever anything that the lock records of the tree does.
func (p *Packages) Digest() tree.Sum {
	compact, _ := json.Marshal(p) // These types always encode.
	return tree.SumOf(compact)
}

// Noun returns what one of the tree's packages is called in a message.
func (p *Packages) Noun() string {
	if p.Ecosystem == Python {
		return "Python package"
	}
	return "npm package"
}

// Launched returns the key and the name of the package that a launcher runs, or for a Python
// script of its first dependency. Both are empty for a tree that came from a bundle's lockfile.
func (p *Packages) Launched() (key, name string) {
	var requested string
	if match := leadingPythonName().FindStringSubmatch(p.Request); match != nil {
		requested = NormalizePythonName(match[1])
	}
	for _, key := range slices.Sorted(maps.Keys(p.Tree)) {
		switch {
		case p.Ecosystem == Python && PythonName(key) == requested:
			return key, requested
		case p.Ecosystem != Python && tree.Within(p.Entry, key):
			return key, cmp.Or(p.Tree[key].Name, strings.TrimPrefix(key, "node_modules/"))
		}
	}
	return "", ""
}

var (
	// A request that starts with a path, such as "mcp/uv.lock@1a2b", names no package.
	leadingPythonName    = text.LazyRegexp(`^([\w.-]+)(?:$|[ ,;([<>=!~])`)
	pythonNameSeparators = text.LazyRegexp(`[-_.]+`)
)

// NormalizePythonName returns the one spelling of a name that indexes and trees use (PEP 503).
func NormalizePythonName(name string) string {
	return pythonNameSeparators().ReplaceAllString(strings.ToLower(name), "-")
}

// PythonName returns the normalized name of the package at a key of a Python tree.
func PythonName(key string) string {
	name, _, _ := strings.Cut(key, "@")
	return name
}

// Covers reports whether a file of a bundle comes from the bundle's own dependencies, which
// are p. A bundle that has none vendored may ship a node_modules of its own.
func (p *Packages) Covers(path string) bool { return p != nil && tree.Within(path, "node_modules") }

// Package is one package at one place in a tree.
type Package struct {
	// Name is set only if the install path does not end in it.
	Name          string   `json:"name,omitempty"`
	Version       string   `json:"version"`
	Integrity     string   `json:"integrity,omitempty"`
	License       string   `json:"license,omitempty"`
	OS            []string `json:"os,omitempty"`
	CPU           []string `json:"cpu,omitempty"`
	Libc          []string `json:"libc,omitempty"`
	Optional      bool     `json:"optional,omitempty"`
	InstallScript bool     `json:"install_script,omitempty"`
	// Wheels take the place of Integrity in a Python tree. They are sorted by file.
	Wheels []Wheel `json:"wheels,omitempty"`
}

// Wheel is one file of a Python package.
type Wheel struct {
	File   string   `json:"file"`
	Digest tree.Sum `json:"digest"`
	// Environments are those of the tree's that use it. None stands for all of them.
	Environments []string `json:"environments,omitempty"`
}
