//go:build e2e

package python

import (
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/bundlec/bundlec/golden/e2e/hosts/realhost"
	"github.com/bundlec/bundlec/golden/harness"
)

func TestRealHostsCallAPinnedServer(t *testing.T) {
	for name, settings := range map[string]string{"gateway": "", "no gateway": "gateway = false"} {
		t.Run(name, func(t *testing.T) {
			r := newResolving(t, map[string]string{
				"bundles.hcl": "name = \"acme\"\nbundle \"b\" { path = \"b\" }\n" +
					"target \"claude\" { " + settings + " }\ntarget \"codex\" { " + settings + " }\n",
				"b/.mcp.json": launching(map[string]string{"s": "uvx tiny[more] arg"}),
			})
			r.MustRun("pin")
			m := realhost.New(t) // It has no uv and no network.
			m.Install(r.Project)
			for turn, call := range map[string]realhost.Call{
				realhost.ClaudeTurn: {Tool: "mcp__plugin_b_s__versions", Input: map[string]any{}},
				realhost.CodexTurn:  {Namespace: "mcp__s", Tool: "versions", Input: map[string]any{}},
			} {
				requests := m.Turn(realhost.Script{Prompt: "Go.", Calls: []realhost.Call{call}}, turn)
				harness.WantIn(t, requests[len(requests)-1], "more=1.0 tiny=1.0 arg")
			}
		})
	}
}

func TestAPulledArtifactRunsItsWheels(t *testing.T) {
	r := newResolving(t, map[string]string{"bundles.hcl": oneBundle, "b/.mcp.json": launching(map[string]string{"s": "uvx tiny"})})
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	reference := strings.TrimPrefix(server.URL, "http://") + "/tools:1"
	r.MustRun("pin")
	r.MustRun("build")
	r.MustRun("push", reference)

	other := harness.NewProject(t, nil)
	other.Env = append(other.Env, pathWith(t, "python3.12"))
	other.MustRun("pull", reference, "-o", "pulled")
	harness.WantIn(t, other.MustRun("call", "--artifact", "pulled", "s__versions", "{}").Stdout, "<tiny=1.0>")
}
