package services

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/golden/services/client"
)

func TestSkillsAndCommandsOfEachVendor(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{
		"bundles.hcl":                         "bundle \"cl\" { path = \"./claude\" }\nbundle \"cu\" { path = \"./cursor\" }\n",
		"claude/.claude-plugin/plugin.json":   `{"name": "cl"}`,
		"claude/skills/größe/SKILL.md":        "\ufeff---\r\nname: size\r\ndescription: Use when: big\r\n---\r\n${CLAUDE_SKILL_DIR}/measure.sh\r\n${HOME}\r\n",
		"claude/skills/größe/measure.sh":      "#!/bin/sh\necho measured; touch \"$0.ran\"\n",
		"claude/commands/ship.md":             "---\ndisable-model-invocation: true\n---\nShip $0 to $1: !`touch executed`\n",
		"cursor/.cursor-plugin/plugin.json":   `{"name": "cu"}`,
		"cursor/.cursor/commands/explain.txt": "Explain $ARGUMENTS",
	})
	p.MustRun("build")
	gateway := client.Start(t, p)

	lines := strings.Split(gateway.Call("load_skill", map[string]any{"name": "cl:size"}), "\r\n")
	if !filepath.IsAbs(lines[0]) || !strings.HasPrefix(lines[1], "${HOME}") {
		t.Fatalf("got %q", lines)
	}
	if got := harness.Capture(t, p.Command(lines[0])); got.Stdout != "measured\n" {
		t.Errorf("the script gave %+v", got)
	}
	p.MustRun("verify")

	if got := gateway.Call("load_skill", map[string]any{"name": "cl:ship"}); !strings.Contains(got, "error: cl:ship sets disable-model-invocation") {
		t.Errorf("got %q", got)
	}
	for name, want := range map[string]string{"cl:ship": "Ship v2 to the edge: !`touch executed`\n", "cu:explain": `Explain v2 "the edge"`} {
		prompt, err := gateway.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: name, Arguments: map[string]string{"arguments": `v2 "the edge"`}})
		if err != nil {
			t.Fatal(err)
		}
		if got := prompt.Messages[0].Content.(*mcp.TextContent).Text; got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	if _, executed := harness.Files(t, p.Dir)["executed"]; executed {
		t.Error("a command's text was executed")
	}
}
