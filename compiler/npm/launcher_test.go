package npm

import (
	"errors"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/compiler/floating"
	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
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

func recognize(s *ir.Server) (*command, error) {
	l, err := new(Ecosystem).Recognize(s, nil)
	c, _ := l.(*command)
	return c, err
}

func TestRecognize(t *testing.T) {
	for _, test := range []struct{ line, request, args string }{
		{"npx -y @scope/server@latest", "@scope/server@latest", ""},
		{"npx server -y --port=1 ${env.TOKEN}", "server", "-y --port=1 ${env.TOKEN}"},
		{"npx --yes=true --loglevel error -- server@^1.2 -- x", "server@^1.2", "-- x"},
		{"npx -p a@1 --package=b tool x", "--package=a@1 --package=b tool", "x"},
		{"npx alias@npm:@scope/real@2", "alias@npm:@scope/real@2", ""},
		{"/usr/local/bin/npx JSONStream", "JSONStream", ""},
		{`C:\node\NPX.CMD server`, "server", ""},
		{"cmd /c npx -y server x", "server", "x"},
		{"npm exec --yes -- server --flag", "server", "--flag"},
		{"npm exec server a -y b -- --flag c", "server", "a b --flag c"},
		{"npm --silent x tool --package a", "--package=a tool", ""},
		{"bunx server@1.0.0 x", "server@1.0.0", "x"},
		{"bun x server", "server", ""},
		{"pnpm dlx server x", "server", "x"},
		{"pnpm --package a dlx tool x", "--package=a tool", "x"},
		{"yarn dlx -q server", "server", ""},
	} {
		got, err := recognize(server(t, test.line))
		if err != nil || got == nil {
			t.Errorf("%s: got %v, %v", test.line, got, err)
		} else if got.Request() != test.request || joined(got.args) != test.args {
			t.Errorf("%s: got %q with %q, want %q with %q", test.line, got.Request(), joined(got.args), test.request, test.args)
		}
	}
}

// trace returns the floating downloads of a server whose bundle has a program of its own named npx.
func trace(s *ir.Server) []floating.Finding {
	return floating.Trace(&ir.Bundle{Files: tree.New(tree.NewFile("npx", []byte("#!/bin/sh\n"), true))}, &ir.Component{Kind: ir.KindMCPServer, MCP: &ir.MCPServer{Server: *s}})
}

func TestOtherCommandsAreNoLaunchers(t *testing.T) {
	for _, line := range []string{"node npx", "npm start", "npm run exec", "pnpm exec tsx", "bun run x", "${bundle.root}/npx a", "npm", "go run ./x"} {
		s := server(t, line)
		if got, err := recognize(s); got != nil || err != nil || len(trace(s)) > 0 {
			t.Errorf("%s: got %v, %v, %v", line, got, err, trace(s))
		}
	}
}

func TestUnpinnableLaunchers(t *testing.T) {
	for line, want := range map[string]string{
		"npx":                                   "names no program",
		"npx github:owner/repo":                 "not a package in the registry",
		"npx owner/repo":                        "not a package in the registry",
		"npx server.tgz":                        "not a package in the registry",
		"npx server@file:..":                    "not a package in the registry",
		"npx server@..":                         "not a package in the registry",
		"npx ${bundle.root}":                    "not a package in the registry",
		"npx server@${env.VERSION}":             "not a package in the registry",
		"npx -p --global x":                     "not a package in the registry",
		"npx -p a ./script.js":                  "not the name of a package's program",
		"npx --registry=https://r.example/ srv": "--registry",
		"npx -c tool":                           "-c",
		"npm exec server --port 1":              "--port",
		"bunx --bun server":                     "--bun",
	} {
		_, err := recognize(server(t, line))
		if !errors.As(err, new(launcher.UnpinnableError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
	s := server(t, "npx private")
	s.Env = map[string]template.Template{"NPM_CONFIG_REGISTRY": template.Literal("https://r.example")}
	if _, err := recognize(s); err == nil || !strings.Contains(err.Error(), "NPM_CONFIG_REGISTRY") {
		t.Errorf("a launcher with its own registry: got %v", err)
	}
}

func FuzzLauncher(f *testing.F) {
	for _, seed := range []string{"npx -p a -- b", "npm exec a -p", "cmd /c npm x --", "docker run -e", "uvx --from", "sh -c go run a@b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		s := &ir.Server{ServerSpec: ir.ServerSpec{Command: template.Literal(words[0])}}
		for _, word := range words[1:] {
			s.Args = append(s.Args, template.Literal(word))
		}
		trace(s)
		if c, _ := recognize(s); c != nil {
			for _, spec := range c.specs {
				if strings.ContainsAny(spec[:1], "-./") || strings.Contains(strings.Replace(spec, "@npm:", "", 1), ":") {
					t.Errorf("npm would not read %q as a package in the registry", spec)
				}
			}
		}
	})
}
