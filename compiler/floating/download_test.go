package floating

import (
	"strings"
	"testing"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
)

// server reads a command line whose words are templates in their text form.
func server(t testing.TB, line string) *ir.Server {
	t.Helper()
	var words []template.Template
	for word := range strings.FieldsSeq(line) {
		parsed, err := template.Parse(word)
		if err != nil {
			t.Fatal(err)
		}
		words = append(words, parsed)
	}
	return &ir.Server{ServerSpec: ir.ServerSpec{Command: words[0], Args: words[1:]}}
}

func joined(args []template.Template) string {
	var words []string
	for _, arg := range args {
		words = append(words, arg.String())
	}
	return strings.Join(words, " ")
}

func TestExactFormsOfAServersOwnCommand(t *testing.T) {
	commit, digest := strings.Repeat("a", 40), "@sha256:"+strings.Repeat("b", 64)
	const exact, noOverride = "exact", ""
	for line, want := range map[string]string{
		"docker run -i --rm -e T=${env.T} org/img:0.4.0 x": "run -i --rm -e T=${env.T} org/img:0.4.0@sha256:DIGEST x",
		"docker run -ie T -eU --net=host img":              "run -ie T -eU --net=host img@sha256:DIGEST",
		"docker run --label x" + digest + " img":           "run --label x" + digest + " img@sha256:DIGEST",
		"cmd /c docker run img":                            "/c docker run img@sha256:DIGEST",
		"podman run -it --name n img" + digest:             exact,
		"go run -tags x h.example/m/cmd@latest":            "run -tags x h.example/m/cmd@vMAJOR.MINOR.PATCH",
		"go run h.example/m@v1.2":                          "run h.example/m@vMAJOR.MINOR.PATCH",
		"go run h.example/m@v1.2.3":                        exact,
		"go run h.example/m@" + commit:                     exact,
		"go run ./cmd/server":                              exact,
		"dnx Some.Server --yes":                            "Some.Server@MAJOR.MINOR.PATCH --yes",
		"dotnet tool exec Some.Server@1.*":                 "tool exec Some.Server@MAJOR.MINOR.PATCH",
		"dnx Some.Server@1.2.3-beta --yes":                 exact,
		"dnx Some.Server --version 1.2.3":                  exact,
		"dotnet run --project x":                           exact,
		"nix run github:o/r#server":                        "run github:o/r?rev=COMMIT#server",
		"nix run github:o/r/" + commit:                     exact,
		"deno run -A npm:server@1.0.0":                     noOverride,
		"deno -A jsr:@s/server":                            noOverride,
		"deno run --config c https://h.example/s.ts":       noOverride,
		"deno run --frozen npm:server":                     exact,
		"deno lsp":                                         exact,
		"gem exec server":                                  noOverride,
		"jbang server@owner":                               noOverride,
		"env A=b uvx fetch==1.0":                           noOverride,
		"op run --env-file e -- npx server":                noOverride,
		"proxy --port 1 -- npx server":                     noOverride,
		"server --allow npx git":                           exact,
		"sh ./start.sh":                                    exact,
	} {
		got := exact
		for _, floating := range Trace(&ir.Bundle{}, &ir.Component{MCP: &ir.MCPServer{Server: *server(t, line)}}) {
			got = joined(floating.Args)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
