package ship

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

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

func TestTheSBOMListsWhatIsNotVendored(t *testing.T) {
	digest := strings.Repeat("ab", 32)
	p := harness.NewProject(t, map[string]string{"bundles.jsonnet": `{mcp_servers: {
		remote: {url: "https://user:hunter2@h.example:8443/v1/s/Hunter2Key/mcp?key=hunter2#hunter2"},
		chosen: {url: "${env.ADDRESS}"},
		tagged: {command: "docker", args: ["run", "-e", "TOKEN=hunter2", "r.example/org/img:0.4"]},
		exact: {command: "docker", args: ["run", "img@sha256:` + digest + `"]},
		python: {command: "uvx", args: ["fetch[cli]>=1"]},
		git: {command: "uvx", args: ["--from", "git+https://user:hunter2@h.example/r", "r"]},
		extra: {command: "uvx", args: ["--with", "plugin==2.1", "host"]},
		wrapped: {command: "sh", args: ["-c", "exec env TOKEN=hunter2 npx -y inner@1.2.3"]},
		short: {command: "npx", args: ["owner/repo"]},
		deno: {command: "deno", args: ["run", "npm:@s/mod@latest"]},
		installed: {command: "server"},
		listed: {command: "uv", args: ["run", "--with-requirements", "needs.txt", "server"]},
	}}`})
	p.MustRun("build")
	text := p.MustRun("sbom").Stdout
	harness.WantNotIn(t, strings.ToLower(text), "hunter2")
	type entry struct {
		Type, Name, PURL string
		Endpoints        []string
		Properties       []struct{ Name, Value string }
	}
	var bill struct {
		Components, Services []entry
		Compositions         []struct{ Dependencies []string }
	}
	if err := json.Unmarshal([]byte(text), &bill); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, e := range append(bill.Components, bill.Services...) {
		facts := append([]string{e.Type, e.PURL}, e.Endpoints...)
		for _, p := range e.Properties {
			facts = append(facts, strings.TrimPrefix(p.Name, "bundlec:")+"="+p.Value)
		}
		got[e.Name] = strings.Join(strings.Fields(strings.Join(facts, " ")), " ")
	}
	want := map[string]string{
		"remote":     "https://h.example:8443/v1/s/REDACTED/mcp transport=sse unknown=version, hash",
		"chosen":     "transport=sse unknown=endpoint, version, hash",
		"tagged":     "application command=docker launcher=docker run",
		"org/img":    "container pkg:docker/org/img@0.4?repository_url=r.example fetched=at launch unknown=hash",
		"exact":      "application command=docker launcher=docker run",
		"img":        "container pkg:docker/img@sha256%3A" + digest + " fetched=at launch",
		"python":     "application command=uvx launcher=uvx",
		"fetch":      "application pkg:pypi/fetch fetched=at launch unknown=version, hash",
		"git":        "application command=uvx launcher=uvx",
		"extra":      "application command=uvx launcher=uvx",
		"plugin":     "application pkg:pypi/plugin@2.1 fetched=at launch unknown=hash",
		"host":       "application pkg:pypi/host fetched=at launch unknown=version, hash",
		"wrapped":    "application command=sh launcher=npx",
		"inner":      "application pkg:npm/inner@1.2.3 fetched=at launch unknown=hash",
		"short":      "application command=npx launcher=npx",
		"owner/repo": "application fetched=at launch unknown=version, hash",
		"deno":       "application command=deno launcher=deno run",
		"@s/mod":     "application pkg:npm/%40s/mod fetched=at launch unknown=version, hash",
		"installed":  "application command=server",
		"listed":     "application command=uv launcher=uv run",
		"needs.txt":  "application fetched=at launch unknown=version, hash",

		"git+https://REDACTED@h.example/r": "application fetched=at launch unknown=version, hash",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if len(bill.Compositions) != 1 || len(bill.Compositions[0].Dependencies) != len(want) {
		t.Errorf("want the dependencies of each entry to be unknown, got %v", bill.Compositions)
	}
}
