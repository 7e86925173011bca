// Package python is the launcher.Ecosystem for Python. It recognizes launchers such as
// uvx, has the system's uv resolve what they would download for each platform and Python
// version, and vendors exactly those wheels.
package python

import (
	"bytes"
	"context"
	"slices"

	"github.com/bundlec/bundlec/compiler/cache"
	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/compiler/source/pyindex"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/interpreter"
	"github.com/bundlec/bundlec/ir/tree"
)

// Ecosystem implements launcher.Ecosystem.
type Ecosystem struct {
	index *pyindex.Client
	// platforms and versions are those that the config declares, sorted.
	platforms, versions []string

	// fetch returns a project's wheel, which has matched its digest.
	fetch func(ctx context.Context, project string, w ir.Wheel) (tree.File, error)
	// buffers has one for each wheel that may be read at a time.
	buffers chan *bytes.Buffer
	// stored has each wheel that Pack has stored, so that one which several trees share is read once.
	stored cache.Memo[tree.Sum, storedWheel]
}

// New returns the ecosystem for a project that declares these platforms and Python
// versions. Either list may be empty.
func New(client *pyindex.Client, platforms, versions []string) *Ecosystem {
	buffers := make(chan *bytes.Buffer, parallelReads)
	for range parallelReads {
		buffers <- new(bytes.Buffer)
	}
	return &Ecosystem{
		index: client, fetch: client.Wheel, buffers: buffers,
		platforms: slices.Compact(slices.Sorted(slices.Values(platforms))),
		versions:  slices.Compact(slices.SortedFunc(slices.Values(versions), interpreter.CompareVersions)),
	}
}

// Wording implements launcher.Ecosystem.
func (*Ecosystem) Wording() launcher.Wording {
	return launcher.Wording{
		Name:        "Python",
		Pinnable:    "a package that your index has wheels for",
		FetchAdvice: "check the package's name, the network, and the index and credentials in your settings for uv or pip",
	}
}

// Owns implements launcher.Ecosystem.
func (*Ecosystem) Owns(packages *ir.Packages) bool { return packages.Ecosystem == ir.Python }

// Warnings implements launcher.Ecosystem. It names the environments that a tree leaves out.
func (e *Ecosystem) Warnings(packages *ir.Packages, pos diag.Pos, user string) diag.List {
	wanted := e.environments()
	missing := slices.DeleteFunc(slices.Clone(wanted), func(env environment) bool {
		return slices.Contains(packages.Environments, env.String())
	})
	if len(missing) == 0 {
		return nil
	}
	return diag.List{diag.Warnf(pos, "package-platform", "%s will not start on %s", user, describe(missing, wanted)).
		WithFix("its Python packages have no wheels there, or it asks for another Python; " +
			"if you need none of these, list what you do need in the config's platforms and python")}
}
