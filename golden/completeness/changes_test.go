package completeness

import (
	"slices"
	"strings"
	"testing"
)

// change gives one key of sample another value.
type change struct {
	path, value string
	// named is what a diff must say. It is empty if the artifact must stay the same.
	named string
}

func under(prefix string, rows ...change) []change {
	for i := range rows {
		rows[i].path = prefix + "." + rows[i].path
	}
	return rows
}

// sourceChanges are to where bundles come from, and changes to all the rest.
var sourceChanges = []change{
	{"extends.folder.path", `"shop/annex"`, "path: shop/annex"},
	{"extends.packed.archive", `"../two.tar"`, "archive: ../two.tar"},
	{"extends.cloned.git", `"../fork"`, "git: ../fork"},
	{"extends.cloned.ref", `"v1"`, "ref: v1"},
	{"extends.cloned.subdir", `"bases"`, "subdir: bases"},
	{"marketplaces.shop.path", `"shop/annex"`, "marketplace path: shop/annex"},
	{"marketplaces.shop.subdir", `"annex"`, "annex"},
	{"marketplaces.shop.format", `"cursor"`, "bundle listed"},
	{"marketplaces.packed.archive", `"../two.tar"`, "marketplace archive: ../two.tar"},
	{"marketplaces.cloned.git", `"../fork"`, "marketplace git: ../fork"},
	{"marketplaces.cloned.ref", `"v1"`, "marketplace ref: v1"},
	{"bundles.listed.marketplace", `"cloned"`, "marketplace: cloned"},
	{"bundles.listed.plugin", `"two"`, "marketplace plugin: two"},
	{"bundles.packed.archive", `"../two.tar"`, "archive: ../two.tar"},
	{"bundles.cloned.git", `"../fork"`, "git: ../fork"},
	{"bundles.cloned.ref", `"v1"`, "ref: v1"},
	{"bundles.cloned.initial_commit", `"FIRST_COMMIT"`, "commit: "},
	{"bundles.listed.initial_plugin_commit", `"FIRST_COMMIT"`, ""}, // The plugin has no repository of its own.
	{"bundles.cloned.subdir", `"two"`, "subdir: two"},
	{"bundles.cloned.enabled", `false`, "- bundle cloned"},
	{"bundles.cloned.format", `"cursor"`, "format: cursor"},
}

func changes() []change {
	all := []change{
		{"name", `"team"`, "name: team"},
		{"name", `"bundles"`, ""},
		{"platforms", `["linux/arm64"]`, "platform: linux/arm64"},
		{"python", `["3.12"]`, "version: 3.12"},
		{"settings.theme", `"light"`, "settings"},
		{"settings.agent", `"a"`, "settings"}, // The bundle has the same value.
		{"tools.max_name_length", `48`, "max name length: 48"},
		{"tools.max_name_length", `64`, ""},
		{"agents.other", `{}`, "agent other"},
		{"targets.cursor", `{}`, "target cursor"},
		{"targets.claude.gateway", `false`, "gateway: false"},

		{"bundles.other", `{"path": "shop/one"}`, "+ bundle other"},
		{"bundles.kit.path", `"../project/kit"`, "path: ../project/kit"},
		{"bundles.kit.only", `[]`, "only: []"},
		{"bundles.kit.exclude", `["skill:greet"]`, "skill greet"},
		{"bundles.kit.exclude", `["rule:style"]`, "exclude: rule:style"},
		{"bundles.kit.include_files", `[".env"]`, "include files: .env"},
		{"bundles.kit.exclude_files", `["notes.txt"]`, "exclude files: notes.txt"},
		{"bundles.kit.patches", `["notes.diff"]`, "notes.diff"},
		{"bundles.kit.options.tone", `"cold"`, "options: "},
	}
	for _, tools := range []string{"tools", "agents.reviewer.tools"} {
		all = append(all, under(tools,
			change{"profile", `"minimal"`, "deny: *"},
			change{"profile", `"full"`, ""},
			change{"allow", `["load_skill"]`, "allow: load_skill"},
			change{"deny", `["load_skill"]`, "deny: load_skill"},
		)...)
	}
	all = append(all, sandboxChanges("sandbox")[:4]...) // The last is only for a server's own block.
	all = append(all, sandboxChanges("bundles.kit.hook_packs.note.sandbox")...)
	all = append(all, serverChanges("mcp_servers.own-", "lsp_servers.own-")...)
	return append(all, serverChanges("bundles.kit.mcp_servers.", "bundles.kit.lsp_servers.")...)
}

func sandboxChanges(block string) []change {
	return under(block,
		change{"enabled", `false`, "sandbox: none"},
		change{"read", `["/srv"]`, "sandbox read: /srv"},
		change{"write", `["/srv"]`, "sandbox write: /srv"},
		change{"network", `[]`, "sandbox network: closed"},
		change{"allow_protected_writes", `true`, "sandbox allows protected writes"},
	)
}

func serverChanges(mcp, lsp string) (all []change) {
	for _, local := range []string{mcp + "local", lsp + "lang"} {
		all = append(all, sandboxChanges(local+".sandbox")...)
		all = append(all, under(local,
			change{"enabled", `false`, "-server "},
			change{"command", `"other"`, "command: other"},
			change{"args", `["-v"]`, "args: -v"},
			change{"cwd", `"/srv"`, "cwd: /srv"},
			change{"env", `{"MODE": "fast"}`, "env MODE: fast"},
			change{"pass_env", `["TOKEN"]`, "pass env: TOKEN"}, // It reads this one already.
			change{"connection_timeout_ms", `7`, "connection timeout ms: 7"},
			change{"request_timeout_ms", `7`, "request timeout ms: 7"},
			change{"shutdown_timeout_ms", `7`, "shutdown timeout ms: 7"},
		)...)
	}
	all = append(all, under(mcp+"remote",
		change{"url", `"https://example.org/mcp"`, "url: https://example.org/mcp"},
		change{"transport", `"streamable-http"`, "transport: streamable-http"},
		change{"headers", `{"X-Team": "a"}`, "header X-Team: a"},
		change{"prefix", `"p"`, `prefix: "p"`},
		change{"only_tools", `["read"]`, "only tools: [read]"},
		change{"hidden_tools", `["drop"]`, "hidden tool: drop"},
		change{"protocol_version", `"2025-06-18"`, "protocol version: 2025-06-18"},
		change{"oauth.client_id", `"other"`, "oauth client id: other"},
		change{"oauth.client_secret", `"${OTHER}"`, "oauth client secret: "},
		change{"oauth.scopes", `["read"]`, "oauth scope: read"},
		change{"oauth.callback_port", `8123`, "oauth callback port: 8123"},
		change{"oauth.metadata_url", `"https://example.com/m"`, "oauth metadata url: "},
		change{"oauth.resource", `"https://example.com/r"`, "oauth resource: "},
		change{"oauth.issuer", `"https://example.com/i"`, "oauth issuer: "},
		change{"oauth.assume_pkce", `true`, "oauth assumes PKCE"},
		change{"oauth.client_credentials", `true`, "oauth client credentials: true"},
	)...)
	return append(all, under(lsp+"lang",
		change{"transport", `"stdio"`, ""},
		change{"extension_to_language", `{".a": "b", ".b": "b"}`, "languages: b"},
		change{"initialization_options", `{"a": 1}`, "options: "},
		change{"settings", `{"a": 1}`, "options: "},
		change{"workspace_folder", `"/srv"`, "workspace folder: /srv"},
		change{"max_restarts", `0`, "max restarts: 0"},
	)...)
}

func TestWhateverChangesTheArtifactIsInTheLockAndTheDiff(t *testing.T) {
	isOfTargets := func(c change) bool { return strings.HasPrefix(c.path, "targets.") }
	for name, test := range map[string]struct {
		config  string
		changes []change
		// mayBeIdle says that some of the changes matter only to a target.
		mayBeIdle bool
	}{
		"sources":         {sample, sourceChanges, false},
		"with targets":    {unfetched(t), changes(), false},
		"without targets": {with(t, unfetched(t), "targets", "{}"), slices.DeleteFunc(changes(), isOfTargets), true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			before := p.build(test.config)
			for _, c := range test.changes {
				after := p.build(with(t, test.config, c.path, c.value))
				switch {
				case after.manifest == before.manifest: // The manifest has the digest of every other file.
					if c.named != "" && !test.mayBeIdle {
						t.Errorf("%s = %s changes nothing, so it tests nothing", c.path, c.value)
					}
				case after.lock == before.lock:
					t.Errorf("%s = %s changes the artifact and not the lock", c.path, c.value)
				default:
					if report := p.diff(before, after); c.named == "" || !strings.Contains(report, c.named) {
						t.Errorf("%s = %s: want %q, got:\n%s", c.path, c.value, c.named, report)
					}
				}
			}
		})
	}
}
