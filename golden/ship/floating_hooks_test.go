package ship

import (
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// No server needs these dependencies, so that they cannot be pinned is no error by itself.
func TestAHookThatInstallsUnpinnableDependenciesFailsRequirePinned(t *testing.T) {
	p := harness.NewProject(t, map[string]string{
		"p/.claude-plugin/plugin.json": `{"name": "p"}`,
		"p/hooks/hooks.json":           `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "cd ${CLAUDE_PLUGIN_ROOT} && bun install"}]}]}}`,
		"p/package.json":               `{"dependencies": {"a": "1"}}`,
		"p/bun.lockb":                  "\x00",
		"bundles.hcl":                  "bundle \"p\" { path = \"./p\" }\npolicy { require_pinned = true }\n",
	})
	p.MustFail(`error[floating-launcher]: hooks "p:hooks" fetches a project's dependencies with bun install`, "build")
}
