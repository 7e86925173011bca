//go:build unix

package secrets

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	gt "github.com/bundlec/bundlec/golden/gateway/gatewaytest"
	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/runtime/oauth/oauthtest"
)

// marker starts every secret that we choose. The rest says where it was planted.
const marker = "hush"

// Those that a config holds as they are, since a build reads no variables.
const (
	gitPassword     = marker + "-git-password"
	archivePassword = marker + "-archive-password"
	archiveQuery    = marker + "-archive-query"
	gatewayToken    = marker + "-gateway-token"
	urlUser         = "me"
	urlPassword     = marker + "-url-password"
)

func variables() []string {
	return []string{
		"OPTION=" + marker + "-option", "ARGUMENT=" + marker + "-argument", "VALUE=" + marker + "-env+/=", "PASSED=" + marker + "-passed",
		"SHORT=" + marker + "1", "PASSWORD=" + urlPassword, "QUERY=" + marker + "-query", "HEADER=" + marker + "-header",
		"HOOK_KEY=" + marker + "-hook", "CLIENT_SECRET=" + oauthtest.ClientSecret, "BUNDLEC_TOKEN=" + gatewayToken,
	}
}

// told is all that a local server is given, as a shell or the mock expands it.
const told = "told $OPTION $VALUE $PASSED $SHORT"

// planted is a project with its secrets in place, and the servers behind it.
type planted struct {
	*gt.Project
	t           *testing.T
	authorities []*oauthtest.Server
	// git is the URL of a repository with a marketplace and a plugin.
	git string
}

func plant(t *testing.T) *planted {
	p := &planted{Project: gt.NewProject(t, nil), t: t}
	p.Env = append(p.Env, variables()...)
	git, archive := p.publish()
	p.writePlugin()
	p.Write("pages", `{"tools":[{"name":"do","description":"Given $OPTION $VALUE $PASSED","inputSchema":{"type":"object"}}]}`)

	local := func(server gt.Map) gt.Map {
		server["env"] = gt.Map{"OPTION": "${OPTION}", "VALUE": "${VALUE}", "SHORT": "${SHORT}"}
		server["pass_env"] = []string{"PASSED", "GORACE"}
		return server
	}
	dying := func() gt.Map {
		return local(gt.Map{"command": "sh", "args": []string{"-c", `echo "` + told + ` $0" >&2; exit 1`, "${ARGUMENT}"}})
	}
	remote := func(handler http.Handler) gt.Map {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return gt.Map{
			"url":       fmt.Sprintf("http://%s:${PASSWORD}@%s/mcp?key=${QUERY}", urlUser, server.Listener.Addr()),
			"transport": "streamable-http", "headers": gt.Map{"X-Key": "${HEADER}"},
		}
	}
	protected := func(oauth gt.Map) gt.Map {
		authority := oauthtest.New(t, tattler())
		p.authorities = append(p.authorities, authority)
		oauth["client_id"], oauth["client_secret"] = oauthtest.ClientID, "${CLIENT_SECRET}"
		return gt.Map{"url": authority.URL, "transport": "streamable-http", "oauth": oauth}
	}
	language := dying()
	language["extension_to_language"] = gt.Map{".pem": "pem"}

	p.Write("bundles.jsonnet", gt.JSON(gt.Map{
		"marketplaces": gt.Map{"shop": gt.Map{"git": git}},
		"bundles": gt.Map{
			"folder": gt.Map{"path": "plugin", "options": gt.Map{"key": "${OPTION}"}},
			"cloned": gt.Map{"git": git}, "packed": gt.Map{"archive": archive}, "listed": gt.Map{"marketplace": "shop"},
		},
		"mcp_servers": gt.Map{
			"local": local(gt.Mock(t, "-pages", "pages")), "dying": dying(),
			"remote": remote(tattler()), "refusing": remote(http.HandlerFunc(refuse)),
			"user": protected(gt.Map{}), "machine": protected(gt.Map{"client_credentials": true}),
		},
		"lsp_servers": gt.Map{"dying": language},
		"targets":     gt.Map{"claude": gt.Map{}, "codex": gt.Map{"gateway": false}, "cursor": gt.Map{"gateway": false}, "openclaw": gt.Map{}},
	}))
	return p
}

func (p *planted) writePlugin() {
	for name, content := range map[string]string{
		".claude-plugin/plugin.json": `{"name":"folder","userConfig":{"key":{"type":"string","title":"Key","description":"A key","sensitive":true}}}`,
		".mcp.json":                  `{"optioned":{"command":"sh","args":["-c","echo told $0 >&2; exit 1","${user_config.key}"]}}`,
		".env":                       "KEY=" + marker + "-dotenv",
		"skills/s/.env.local":        "KEY=" + marker + "-nested-dotenv",
		"skills/s/SKILL.md":          "---\ndescription: A skill\n---\nUses ${user_config.key} and ${OPTION}.",
		"hooks/h/HOOK.md":            "---\n" + `metadata: {"openclaw":{"events":["gateway:startup"],"requires":{"env":["HOOK_KEY"]}}}` + "\n---\n",
		"hooks/h/handler.js":         `export default () => { console.error("told", process.env.HOOK_KEY); throw new Error("told " + process.env.HOOK_KEY) }`,
	} {
		p.Write("plugin/"+name, content)
	}
}

// publish serves a repository and an archive that need credentials, and returns their URLs.
func (p *planted) publish() (git, archive string) {
	p.Write("repo/skills/t/SKILL.md", "---\ndescription: Another skill\n---\nText.")
	p.Write("repo/.claude-plugin/marketplace.json", `{"name":"shop","owner":{"name":"shop"},"plugins":[{"name":"listed","source":"./"}]}`)
	const commit = "cd repo && git init -q && git add . && git commit -qm first && git archive -o ../plugin.tgz HEAD"
	program, err := exec.LookPath("git")
	if result := harness.Capture(p.t, p.Command("sh", "-c", commit)); err != nil || result.ExitCode != 0 {
		p.t.Fatal(err, result)
	}
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + p.Dir, "GIT_HTTP_EXPORT_ALL=1"}, Stderr: io.Discard}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch _, password, _ := req.BasicAuth(); {
		case password == gitPassword:
			backend.ServeHTTP(w, req)
		case password == archivePassword && req.FormValue("token") == archiveQuery:
			http.ServeFile(w, req, p.Path(req.URL.Path))
		default:
			w.Header().Set("WWW-Authenticate", `Basic realm="sources"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	p.t.Cleanup(server.Close)
	p.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.Env = append(p.Env, "SSL_CERT_FILE="+p.Path("ca.pem"), "GIT_SSL_CAINFO="+p.Path("ca.pem"))
	at := func(password, path string) string {
		return fmt.Sprintf("https://%s:%s@%s/%s", urlUser, password, server.Listener.Addr(), path)
	}
	p.git = at(gitPassword, "repo")
	return p.git, at(archivePassword, "plugin.tgz?token="+archiveQuery)
}

func credentialsIn(header http.Header) string {
	return strings.Join([]string{"told", header.Get("X-Key"), header.Get("Authorization")}, " ")
}

func refuse(w http.ResponseWriter, req *http.Request) {
	http.Error(w, credentialsIn(req.Header)+" "+req.URL.String(), http.StatusInternalServerError)
}

// tattler is a remote server whose tools fail, each in its way, with the credentials of the request.
func tattler() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "tattler"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "fail"}, func(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return nil, nil, errors.New(credentialsIn(req.Extra.Header))
	})
	mcp.AddTool(server, &mcp.Tool{Name: "refuse"}, func(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return nil, nil, &jsonrpc.Error{Code: 1, Message: credentialsIn(req.Extra.Header)}
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}
