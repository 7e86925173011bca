//go:build e2e

package python

import (
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

const ownCode = `{
	"script": {"command": "uv", "args": ["run", "${CLAUDE_PLUGIN_ROOT}/main.py"], "extensionToLanguage": {".a": "text"}},
	"folder": {"command": "uvx", "args": ["--from", "${CLAUDE_PLUGIN_ROOT}", "tiny"], "extensionToLanguage": {".b": "text"}}
}`

func newOwnCode(t *testing.T) resolving {
	return newResolving(t, map[string]string{
		"bundles.hcl": onePlatform + oneBundle, "b/.lsp.json": ownCode, "b/app.py": "",
		"b/main.py":        "# /// script\n# dependencies = ['tiny', 'dep']\n# ///\n",
		"b/pyproject.toml": "[project]\nname = 'app'\nversion = '1'\ndependencies = ['tiny', 'dep']\n",
	}, plainWheel("dep", "1.0"))
}

func TestOutdatedNamesTheFileThatListsTheDependencies(t *testing.T) {
	r := newOwnCode(t)
	r.MustRun("pin")
	r.index.Add(plainWheel("dep", "2.0"))
	outdated := r.Run("outdated").Stdout
	harness.WantIn(t, outdated, "package main.py of server b:script", "package pyproject.toml of server b:folder")
	harness.WantNotIn(t, outdated, "tiny", "1.0")
}

func TestADamagedLockIsNotBlamedOnTheNetwork(t *testing.T) {
	r := newOwnCode(t)
	for _, lock := range []string{"version = 1\n[[package]]\nname = 'dep'\n", "version = 99\nrequires-python = '>=3.12'\n"} {
		r.Write("b/main.py.lock", lock)
		stderr := r.MustRun("pin").Stderr
		harness.WantIn(t, stderr, "main.py.lock cannot be used", "`uv lock`")
		harness.WantNotIn(t, stderr, "network")
	}
}
