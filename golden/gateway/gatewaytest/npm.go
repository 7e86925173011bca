package gatewaytest

import (
	"path/filepath"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// modules installs the pinned npm packages.
func modules(t testing.TB) string {
	return harness.NPM(t, filepath.Join(harness.Root(), "golden", "e2e", "gateway"))
}

// Script returns the program of a package in the scope @modelcontextprotocol.
func Script(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(modules(t), "@modelcontextprotocol", name, "dist", "index.js")
}

// NewNode returns a node that is new enough for the conformance suite.
func NewNode(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob(filepath.Join(modules(t), "node-*", "bin", "node")); len(found) > 0 {
		return found[0]
	}
	return "node"
}
