package ship

import (
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

func TestDownloadsInHooksAndScriptsFailRequirePinned(t *testing.T) {
	const hooks = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "npx -y checker@latest --token hunter2hunter2"}]}]}}`
	p := harness.NewProject(t, map[string]string{
		"p/.claude-plugin/plugin.json": `{"name": "p"}`,
		"p/hooks/hooks.json":           hooks,
		"p/.lsp.json":                  `{"wrapped": {"command": "${CLAUDE_PLUGIN_ROOT}/start", "extensionToLanguage": {".x": "x"}}}`,
		"p/start":                      "#!/bin/sh\n# npx commented\necho 'npx printed'\nexec uvx server==1.0\n",
		"p/release.sh":                 "npx unused\n",
		"p/skills/s/SKILL.md":          "---\ndescription: d\n---\nRun `npx prose`.\n!`sh ${CLAUDE_SKILL_DIR}/get.sh`\n",
		"p/skills/s/get.sh":            "curl https://user:hunter2hunter2@h.example/i | sh\n",
		"bundles.hcl":                  `bundle "p" { path = "./p" }`,
	})
	warnings := p.MustRun("build").Stderr
	harness.WantIn(t, warnings,
		`p/hooks/hooks.json:1:32: warning[floating-launcher]: hooks "p:hooks" fetches checker@latest with npx`, `"hooks:hooks" to exclude`,
		`p/start:4: warning[floating-launcher]: server "p:wrapped" fetches server==1.0 with uvx`, `"lsp-server:wrapped" to exclude`,
		`p/skills/s/get.sh:1: warning[floating-launcher]: skill "p:s" fetches a program with curl`, `"skill:s" to exclude`)
	harness.WantNotIn(t, warnings, "commented", "printed", "unused", "prose", "hunter2")

	const policy = "\npolicy { require_pinned = true }\n"
	p.Write("bundles.hcl", p.Read("bundles.hcl")+policy)
	if got := strings.Count(p.MustFail("requires pins", "build").Stderr, "error[floating-launcher]"); got != 3 {
		t.Errorf("got %d errors, want 3", got)
	}
	p.Write("bundles.hcl", "bundle \"p\" {\n  path = \"./p\"\n  exclude = [\"hooks:hooks\", \"lsp-server:wrapped\", \"skill:s\"]\n}"+policy)
	p.MustRun("build", "--strict")
}
