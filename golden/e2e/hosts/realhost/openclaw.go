//go:build e2e || corpus || bench

package realhost

import (
	_ "embed"
	"path/filepath"

	"github.com/bundlec/bundlec/golden/harness"
)

//go:embed model.mjs
var mockModel string

const mockProvider = `[
  {"path": "models.providers.mock", "value": {"baseUrl": "http://127.0.0.1:8123/v1", "apiKey": "none",
    "api": "openai-completions", "models": [{"id": "model", "name": "model"}]}},
  {"path": "agents.defaults.model.primary", "value": "mock/model"},
  {"path": "tools.toolSearch", "value": false}
]`

// OpenClawEntry is a skill or a hook.
type OpenClawEntry struct {
	Name                   string
	Eligible, ModelVisible bool
}

// OpenClawList returns OpenClaw's "skills" or "hooks", by name.
func (m *Machine) OpenClawList(what string) map[string]OpenClawEntry {
	m.t.Helper()
	listed := Decode[struct{ Skills, Hooks []OpenClawEntry }](m.t, m.Run(`openclaw "$1" list --json`, what))
	entries := map[string]OpenClawEntry{}
	for _, entry := range append(listed.Skills, listed.Hooks...) {
		entries[entry.Name] = entry
	}
	return entries
}

// OpenClawTools runs one turn of an agent, and returns the description of each
// tool that its model was offered.
func (m *Machine) OpenClawTools() map[string]string {
	m.t.Helper()
	m.Run(`openclaw config set --batch-json "$1"`, mockProvider)
	saved := filepath.Join(m.Home, "request.json")
	m.Run(`node --input-type=module -e "$1" "$2" openclaw agent --local --agent main --message hi`, mockModel, saved)
	request := Decode[struct {
		Tools []struct {
			Function struct{ Name, Description string }
		}
	}](m.t, harness.ReadFile(m.t, saved))
	tools := map[string]string{}
	for _, tool := range request.Tools {
		tools[tool.Function.Name] = tool.Function.Description
	}
	return tools
}
