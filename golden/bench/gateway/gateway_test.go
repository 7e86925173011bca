//go:build bench && linux

// Package gateway measures the gateway beside direct connections.
package gateway

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gt "github.com/bundlec/bundlec/golden/gateway/gatewaytest"
	"github.com/bundlec/bundlec/golden/harness"
)

func everything(t *testing.T) gt.Map {
	return gt.Map{"command": "node", "args": []string{gt.Script(t, "server-everything")}}
}

func direct(t *testing.T, p *gt.Project) *gt.Wire {
	return gt.Spawn(t, p.Command("node", gt.Script(t, "server-everything")))
}

// echo returns a trial that times one call, from the first byte written to the last one read.
func echo(t *testing.T, w *gt.Wire, tool string, size int) func() time.Duration {
	w.Call(tool, gt.Map{"message": "start"})
	request := gt.JSON(gt.Map{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
		"params": gt.Map{"name": tool, "arguments": gt.Map{"message": strings.Repeat("x", size)}}})
	return func() time.Duration {
		start := time.Now()
		w.Send(request)
		response := w.Next()
		for strings.HasPrefix(response, `{"jsonrpc":"2.0","method"`) {
			response = w.Next()
		}
		took := time.Since(start)
		if len(response) < size || !strings.Contains(response[:min(len(response), 100)], "Echo: x") {
			t.Fatalf("got %.200s", response)
		}
		return took
	}
}

func TestCall(t *testing.T) {
	p := gt.NewProject(t, gt.Map{"s": everything(t)})
	p.Pin()
	alone, through := direct(t, p).Initialize(), p.Serve().Initialize()
	for _, c := range []struct {
		work         string
		size, rounds int
		target       float64
	}{
		{"median call", 100, 10_000, 1.75},
		{"median call with a 1 MiB result", 1 << 20, 200, 1.3},
	} {
		times := harness.Interleave(c.rounds, echo(t, alone, "echo", c.size), echo(t, through, "s__echo", c.size))
		harness.ReportRatio(t, c.work, times[1], times[0], c.target)
	}
}

// toToolList returns a trial that starts servers side by side and times them
// until each has listed a tool.
func toToolList(t *testing.T, tool string, starts ...func() *gt.Wire) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		var servers []*gt.Wire
		for _, begin := range starts {
			servers = append(servers, begin())
		}
		for _, w := range servers {
			if list := w.Initialize().Request("tools/list", "{}"); !strings.Contains(list, `"name":"`+tool+`"`) {
				t.Fatalf("%s is not in %.200s", tool, list)
			}
		}
		took := time.Since(start)
		for _, w := range servers {
			w.In.Close()
		}
		for _, w := range servers {
			w.ExitCode()
		}
		return took
	}
}

func TestLaunchWithTenPinnedServers(t *testing.T) {
	p, servers := gt.NewProject(t, nil), gt.Map{}
	var ten []func() *gt.Wire
	for n := range 10 {
		servers[fmt.Sprint("s", n)] = everything(t)
		ten = append(ten, func() *gt.Wire { return direct(t, p) })
	}
	p.Build(gt.Map{"mcp_servers": servers})
	p.Pin()
	times := harness.Interleave(5, toToolList(t, "echo", ten...), toToolList(t, "s9__echo", func() *gt.Wire { return p.Serve() }))
	harness.ReportRatio(t, "launch to tool list, ten pinned servers", times[1], times[0], 0.02)

	idle := p.Serve().Initialize()
	idle.Request("tools/list", "{}")
	harness.ReportMemory(t, "idle gateway, ten pinned servers", idle.ResidentKiB(), 15)
}

func TestLaunchWithTheCorpus(t *testing.T) {
	marketplaces, bundles := gt.Map{}, gt.Map{}
	for repository, plugins := range harness.CorpusPlugins(t) {
		marketplaces[repository] = gt.Map{"path": filepath.Join(harness.Corpus(t), repository)}
		for _, plugin := range plugins {
			bundles[repository+"-"+plugin] = gt.Map{
				"marketplace": repository, "plugin": plugin,
				"exclude": []string{"mcp-server:*", "lsp-server:*", "hook-pack:*"}, // nothing of the corpus may run
			}
		}
	}
	trial := func(bundles gt.Map) func() time.Duration {
		p := gt.NewProject(t, nil)
		p.Build(gt.Map{"marketplaces": marketplaces, "bundles": bundles})
		return toToolList(t, "load_skill", func() *gt.Wire { return p.Serve() })
	}
	const one = "superpowers-superpowers"
	times := harness.Interleave(51, trial(gt.Map{one: bundles[one]}), trial(bundles))
	harness.ReportRatio(t, "launch to tool list, corpus against one bundle", times[1], times[0], 5)
}
