package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/template"
)

func set[T any](v T) Field[T] { return Field[T]{Value: v, Set: true} }

func words(values ...string) Words {
	w := Words{}
	for _, v := range values {
		w = append(w, set(v))
	}
	return w
}

func parsed(text string) template.Template {
	t, err := template.Parse(text)
	if err != nil {
		panic(err)
	}
	return t
}

// declared returns a server of which a block has set these keys.
func declared(keys string, spec ir.ServerSpec) ir.Server {
	s := ir.Server{ServerSpec: spec, Fields: map[string]diag.Pos{}}
	for key := range strings.FieldsSeq(keys) {
		s.Fields[key] = diag.Pos{}
	}
	return s
}

// everyKey is what both files in testdata/every-key say.
func everyKey() *Config {
	type templates = map[string]template.Template
	hub := Bundle{
		Block: Block{Name: "hub"}, Marketplace: set("official"), Plugin: set("github"), Format: set[ir.Format]("codex"),
		Only: set(words("skill:*")), Exclude: words("skill:triage-*", "skill:old-*"),
		IncludeFiles: words(".env.test"), ExcludeFiles: words("docs/**"),
		Options: map[string]Field[template.Template]{
			"region": set(template.Literal("eu-${X}")), "token": set(parsed("${env.HUB_TOKEN}")), "debug": set(parsed("true")),
		},
		Servers: Servers{MCPServers: []Server[ir.MCPServer]{{Declared: ir.MCPServer{
			FixedPrefix: true,
			Server: declared("prefix cwd env", ir.ServerSpec{
				Cwd: parsed("${bundle.root}/server"),
				Env: templates{"DATA": parsed("${bundle.data}"), "PORT": parsed("8080")},
			}),
		}}}},
	}
	search := Server[ir.MCPServer]{Block: Block{Name: "search"}, Declared: ir.MCPServer{
		Server: declared("transport connection_timeout_ms request_timeout_ms url protocol_version headers oauth",
			ir.ServerSpec{ConnectTimeoutMS: 250, RequestTimeoutMS: 60_000}),
		MCPSpec: ir.MCPSpec{
			Transport: "http", URL: parsed("https://search.example/mcp"), ProtocolVersion: "2025-11-25",
			Headers: templates{"Authorization": parsed("Bearer ${env.SEARCH_TOKEN}")},
			OAuth: &ir.OAuth{
				ClientID: parsed("bundlec"), ClientSecret: parsed("${env.SECRET}"), Scopes: []string{"read"}, CallbackPort: 8123,
				MetadataURL: "https://search.example/meta", Resource: "https://search.example", ClientCredentials: true,
				Issuer: "https://id.example", AssumePKCE: true,
			},
		},
	}}
	gopls := Server[ir.LSPServer]{Block: Block{Name: "go"}, Enabled: set(true), Declared: ir.LSPServer{
		Server: declared("command pass_env args shutdown_timeout_ms extension_to_language initialization_options settings workspace_folder max_restarts", ir.ServerSpec{
			Command: parsed("${home}/bin/gopls"), PassEnv: []string{"GOFLAGS"},
			Args:              []template.Template{parsed("--log=${env.LEVEL:-info}"), template.Literal("${LITERAL} $HOME $$"), parsed("${env.EMPTY:-}")},
			ShutdownTimeoutMS: 500,
		}),
		LSPSpec: ir.LSPSpec{
			Languages:             map[string]string{".go": "go"},
			InitializationOptions: json.RawMessage(`{"a":[0.1,1e+21,null],"z":1}`),
			Settings:              json.RawMessage(`{"<b>":"&"}`),
			WorkspaceFolder:       parsed("${workspace}"), MaxRestarts: new(0),
		},
	}}
	return &Config{
		Name: "team", Platforms: words("linux/amd64", "darwin/arm64"), Python: words("3.10", "3.12"),
		Marketplaces: []Marketplace{{
			Block: Block{Name: "official"}, Format: set[ir.Format]("claude"),
			Location: Location{Git: set("https://example.com/plugins"), Ref: set("main"), Subdir: set("catalogue")},
		}},
		Bundles: []Bundle{
			hub,
			{Block: Block{Name: "notes"}, Location: Location{Archive: set("./notes.tgz")}, Enabled: set(false)},
			{Block: Block{Name: "wordpress.com"}, Location: Location{Path: set("./plugins/wp")}},
		},
		Servers:  Servers{MCPServers: []Server[ir.MCPServer]{search}, LSPServers: []Server[ir.LSPServer]{gopls}},
		Tools:    Tools{Profile: set("coding"), Allow: set(words()), Deny: words("gh__delete_*"), MaxNameLength: set(48)},
		Agents:   []Agent{{Block: Block{Name: "reviewer"}, Tools: Tools{Deny: words("bundle-mcp")}}},
		Settings: set(json.RawMessage(`{"banner":"two\nlines\n","theme":"dark"}`)),
		Targets:  []Target{{Block: Block{Name: "claude"}}, {Block: Block{Name: "codex"}, Gateway: set(false)}},
		Policies: Policies{{
			RequirePinned: set(true), AllowedSourceHosts: set(words("example.com")), AllowedURLHosts: set(words()),
			AllowedCommands: set(words("node")), ForbiddenKinds: words("hooks"), ForbiddenVariables: words("AWS_*"),
		}},
	}
}

func TestBothLanguagesGiveTheSameModel(t *testing.T) {
	t.Setenv("SEARCH_TOKEN", "must not be read")
	anyPosition := cmp.Comparer(func(_, _ diag.Pos) bool { return true })
	ways := map[string]func([]byte) []byte{
		"plain": func(b []byte) []byte { return b },
		"bom":   func(b []byte) []byte { return append([]byte("\uFEFF"), b...) },
		"crlf":  func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n")) },
		"cr":    func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r")) },
		"utf-16": func(b []byte) []byte {
			b, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(b)
			return b
		},
	}
	for _, file := range []string{HCLFile, JsonnetFile} {
		for way, save := range ways {
			t.Run(file+"/"+way, func(t *testing.T) {
				data, err := os.ReadFile(filepath.Join("testdata", "every-key", file))
				if err != nil {
					t.Fatal(err)
				}
				got, diags := Parse(t.Context(), ".", file, save(data), map[string]string{"region": "eu-${X}", "timeout": "250"})
				if len(diags) > 0 {
					t.Fatal(diags)
				}
				want := everyKey()
				want.File = file
				if diff := cmp.Diff(want, got, anyPosition, cmpopts.IgnoreFields(Policy{}, "Values"), cmpopts.IgnoreUnexported(Config{}, Server[ir.MCPServer]{}, Server[ir.LSPServer]{})); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestBothLanguagesNormalizeText(t *testing.T) {
	const composed, decomposed = "caf\u00e9-\uD55C", "cafe\u0301-\u1112\u1161\u11AB"
	for file, src := range map[string]string{
		HCLFile:     "variable \"v\" {}\nagent \"X\" {}\nsettings = { \"X\" = [\"X\", var.v] }",
		JsonnetFile: "function(v) { agents: { 'X': {} }, settings: { 'X': ['X', v] } }",
	} {
		c, diags := Parse(t.Context(), ".", file, []byte(strings.ReplaceAll(src, "X", decomposed)), map[string]string{"v": decomposed})
		if len(diags) > 0 {
			t.Fatal(diags)
		}
		want := strings.ReplaceAll(`{"X":["X","X"]}`, "X", composed)
		if c.Agents[0].Name != composed || string(c.Settings.Value) != want {
			t.Errorf("%s gave %+q and %+q", file, c.Agents[0].Name, c.Settings.Value)
		}
	}
}

func TestSoundBlocksSurviveErrors(t *testing.T) {
	got, diags := Parse(t.Context(), ".", HCLFile, []byte(`
marketplace "broken" {}
bundle "good" { path = "a" }
bundle "misspelt" {
  path    = "a"
  exlcude = []
}
bundle "../escapes" { path = "a" }
bundle "unevaluated" { path = local.nothing }
bundle "orphan" { marketplace = "broken" }
mcp_server "half" { command = [] }
`), nil)
	var kept []string
	for _, b := range got.Bundles {
		kept = append(kept, b.Name)
	}
	if diff := cmp.Diff([]string{"good", "misspelt"}, kept); diff != "" || len(diags) != 5 || len(got.MCPServers) > 0 {
		t.Errorf("%s\nservers: %v\ndiagnostics: %v", diff, got.MCPServers, diags)
	}
}

func manyBundles(file string, n int) []byte {
	entry, whole := "bundle \"plugin-%d\" {\n  path    = \"./plugins/%[1]d\"\n  exclude = [\"hooks:*\"]\n}\n", "%s"
	if file == JsonnetFile {
		entry, whole = "'plugin-%d': { path: './plugins/%[1]d', exclude: ['hooks:*'] },\n", "{ bundles: {\n%s} }"
	}
	var entries strings.Builder
	for i := range n {
		fmt.Fprintf(&entries, entry, i)
	}
	return fmt.Appendf(nil, whole, entries.String())
}

func BenchmarkParse3400Bundles(b *testing.B) {
	for _, file := range []string{HCLFile, JsonnetFile} {
		b.Run(file, func(b *testing.B) {
			data := manyBundles(file, 3400)
			for b.Loop() {
				if c, diags := Parse(b.Context(), ".", file, data, nil); len(diags) > 0 || len(c.Bundles) != 3400 {
					b.Fatal(diags)
				}
			}
		})
	}
}
