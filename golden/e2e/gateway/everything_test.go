//go:build e2e && linux

// Package gateway tests the gateway with the protocol's own servers and test
// suite, behind nginx, and under load.
package gateway

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	gt "github.com/bundlec/bundlec/golden/gateway/gatewaytest"
	"github.com/bundlec/bundlec/golden/harness"
)

func TestServerEverythingOnEveryTransport(t *testing.T) {
	script := gt.Script(t, "server-everything")
	listen := func(mode string) string {
		server := gt.Spawn(t, exec.CommandContext(t.Context(), "node", "--require", "./loopback.cjs", script, mode))
		return server.Await("http://127.0.0.1")
	}
	streamable := listen("streamableHttp") + "/mcp"
	p := gt.NewProject(t, gt.Map{
		"stdio":   gt.Map{"command": "node", "args": []string{script}},
		"sse":     gt.Map{"url": listen("sse") + "/sse", "transport": "sse"},
		"http":    gt.Map{"url": streamable, "transport": "streamable-http"},
		"assumed": gt.Map{"url": streamable},
	})
	prefixes := []string{"stdio", "sse", "http", "assumed"}
	for _, prefix := range prefixes {
		if got := p.MustRun("call", prefix+"__echo", `{"message":"hi"}`).Stdout; got != "Echo: hi\n" {
			t.Errorf("%s: got %q", prefix, got)
		}
	}

	p.Pin()
	lock := p.Read("bundles.lock.json")
	if p.Pin(); p.Read("bundles.lock.json") != lock {
		t.Error("pinning again changed the lock")
	}
	for _, era := range []string{gt.Legacy, gt.Modern} {
		w := p.Serve()
		c := w.Connect(gt.Options{Era: era, Name: "ann"})
		for _, prefix := range prefixes {
			// The server has this tool only for clients that can sample.
			tool := prefix + "__trigger-sampling-request"
			if got := c.Call(tool, gt.Map{"prompt": "why"}); !strings.Contains(got, "why=ann") || !slices.Contains(c.Names(), tool) {
				t.Errorf("%s client, %s: got %q", era, tool, got)
			}
		}
		if log := w.Log(); log != "" {
			t.Errorf("the gateway complained:\n%s", log)
		}
	}
}

func TestConformanceSuite(t *testing.T) {
	server := harness.GoTool(t, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server@v1.8.0")
	p := gt.NewProject(t, gt.Map{"everything": gt.Map{"command": server, "prefix": "", "protocol_version": gt.Legacy}})
	for _, state := range []string{"unpinned", "pinned"} {
		run := harness.Capture(t, p.Command(gt.NewNode(t), gt.Script(t, "conformance"), "server", "--url", p.ServeHTTP().URL))
		passed := regexp.MustCompile(`(?m)^✓ \S+: \d+ passed, 0 failed$`).FindAllString(run.Stdout, -1)
		if run.ExitCode != 0 || len(passed) != 30 {
			t.Errorf("%s: %d of 30 scenarios passed:\n%s%s", state, len(passed), run.Stdout, run.Stderr)
		}
		p.Pin()
	}
}
