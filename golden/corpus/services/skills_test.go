//go:build corpus

package services

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/golden/services/client"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/runtime/artifact/artifacttest"
)

func TestEverySkillAndCommandLoads(t *testing.T) {
	var config strings.Builder
	for repository, plugins := range harness.CorpusPlugins(t) {
		fmt.Fprintf(&config, "marketplace %q { path = %q }\n", repository, filepath.Join(harness.Corpus(t), repository))
		for _, plugin := range plugins {
			fmt.Fprintf(&config, "bundle \"%s-%s\" {\n marketplace = %[1]q\n plugin = %[2]q\n", repository, plugin)
			fmt.Fprintln(&config, ` exclude = ["mcp-server:*", "lsp-server:*", "hooks:*", "hook-pack:*"]`+"\n}")
		}
	}
	p := harness.NewProject(t, map[string]string{"bundles.hcl": config.String()})
	p.MustRun("build")
	built, gateway := artifacttest.Open(t, p.Path("dist")), client.Start(t, p)

	tools, err := gateway.ListTools(t.Context(), nil)
	listed, _ := json.Marshal(tools)
	if err != nil || len(listed) >= 16_000 {
		t.Errorf("the tool list has %d bytes: %v", len(listed), err)
	}
	if mapped := countMapped(t, p); mapped != len(built.Skills) {
		t.Errorf("inspect maps %d skills and commands, and the artifact has %d", mapped, len(built.Skills))
	}

	for _, skill := range built.Skills {
		name := skill.Bundle + ":" + skill.Name
		var got string
		switch {
		case skill.UserOnly:
			prompt, err := gateway.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: name})
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			got = prompt.Messages[0].Content.(*mcp.TextContent).Text
		case skill.Command:
			got = gateway.Call("load_skill", map[string]any{"name": skill.Bundle + ":/" + skill.Name})
		default:
			got = gateway.Call("load_skill", map[string]any{"name": name})
		}
		for line := range strings.Lines(string(text.Decode([]byte(p.Read("dist/" + skill.File)))[skill.BodyOffset:])) {
			if !strings.Contains(line, "$") && !strings.Contains(line, "{baseDir}") && !strings.Contains(got, strings.TrimSpace(line)) {
				t.Fatalf("%s lacks %q: %.200s", name, line, got)
			}
		}
		if strings.Contains(got, "${CLAUDE_PLUGIN_ROOT}") && len(skill.Placeholders) > 0 {
			t.Errorf("%s keeps its root placeholder", name)
		}
	}
	t.Logf("%d skills and commands behind a tool list of %d bytes", len(built.Skills), len(listed))
}

func countMapped(t *testing.T, p *harness.Project) (n int) {
	var report struct {
		Bundles []struct {
			Components []struct{ Kind, Status string }
		}
	}
	if err := json.Unmarshal([]byte(p.MustRun("inspect", "--json").Stdout), &report); err != nil {
		t.Fatal(err)
	}
	for _, b := range report.Bundles {
		for _, c := range b.Components {
			if c.Status == "mapped" && (c.Kind == "skill" || c.Kind == "command") {
				n++
			}
		}
	}
	return n
}
