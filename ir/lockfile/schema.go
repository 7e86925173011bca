// Package lockfile is the schema of bundles.lock.json: what a build was made
// from, and what it lets an agent do.
//
// The lock is made to be read in a pull request. Everything about a bundle is
// under that bundle, so an update changes only its own lines. Templates are in
// their text form, and credentials in URLs are redacted.
package lockfile

import (
	"encoding/json"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/names"
	"github.com/bundlec/bundlec/ir/tree"
)

// Lock is a whole lockfile.
type Lock struct {
	FormatVersion int `json:"format_version"`
	// Name is the project's, unless that is the default.
	Name string `json:"name,omitempty"`
	// Extends has every base, by the labels that lead to it, such as "team/company".
	Extends map[string]*Base `json:"extends,omitempty"`
	// Policy has the keys of the config's policy that are not at their defaults.
	Policy  map[string]json.RawMessage `json:"policy,omitempty"`
	Bundles map[string]*Bundle         `json:"bundles"`
	// Servers are the project's own.
	Servers
	Tools  names.Rules            `json:"tools,omitzero"`
	Agents map[string]names.Rules `json:"agents,omitempty"`
	// MaxNameLength is zero for the default.
	MaxNameLength int `json:"max_name_length,omitempty"`
	// Settings is the digest of the merged settings, if there are any. It is a slow one if
	// some are from the config.
	Settings string `json:"settings,omitempty"`
	// OwnSettings is a slow digest of the config's alone, if there is a target, which gets them apart.
	OwnSettings string            `json:"own_settings,omitempty"`
	Targets     map[string]Target `json:"targets,omitempty"`
	Platforms   []string          `json:"platforms,omitempty"`
	Python      []string          `json:"python,omitempty"`
}

// Target is a host that the project is compiled for.
type Target struct {
	Gateway bool `json:"gateway"`
}

// Bundle is one locked bundle.
type Bundle struct {
	// Marketplace is set if the bundle was chosen from one.
	Marketplace *Marketplace `json:"marketplace,omitempty"`
	Source      Source       `json:"source"`
	// IncludeFiles and ExcludeFiles are the config's, since Digest depends on them.
	IncludeFiles []string `json:"include_files,omitempty"`
	ExcludeFiles []string `json:"exclude_files,omitempty"`
	// Digest covers the files as the source has them, and PatchedDigest what Patches make of those.
	Digest        tree.Sum   `json:"digest"`
	Patches       []ir.Patch `json:"patches,omitempty"`
	PatchedDigest tree.Sum   `json:"patched_digest,omitzero"`
	Format        string     `json:"format"`
	Version       string     `json:"version,omitempty"`
	License       string     `json:"license,omitempty"`
	// Only, unless nil, and Exclude are the config's patterns for components.
	Only    []string `json:"only,omitzero"`
	Exclude []string `json:"exclude,omitempty"`
	// Options is a slow digest of the options that the config decides.
	Options string `json:"options,omitempty"`

	Servers
	// Hooks has what each hook set, hook pack, monitor and workflow runs, by "kind:name".
	Hooks map[string][]Hook `json:"hooks,omitempty"`
	// Sandboxes has the sandbox of each hook pack that has one, by "kind:name".
	Sandboxes map[string]*ir.Sandbox `json:"sandboxes,omitempty"`
	// Documents has, by "kind:name", those that run or pre-approve something, or limit
	// the model's tools.
	Documents map[string]Document `json:"documents,omitempty"`
	// Executables maps each executable file to a short digest.
	Executables map[string]string `json:"executables,omitempty"`
	// Content maps "kind:name" to a short digest of that component's files, for
	// every component but servers. Digest is what pins them; these say which changed.
	Content map[string]string `json:"content,omitempty"`
	// HiddenText describes, by file, characters that a reviewer cannot see.
	HiddenText map[string]string `json:"hidden_text,omitempty"`
	Packages   *ir.Packages      `json:"packages,omitempty"`
}

// Hook is one action that an event sets off.
type Hook struct {
	Event   string   `json:"event"`
	Matcher string   `json:"matcher,omitempty"`
	Type    string   `json:"type"`
	Action  string   `json:"action"`
	Reads   []string `json:"reads,omitempty"`
}
