package gatewaytest

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Naming is the name that a server's tool must get.
type Naming struct{ Server, Tool, Exposed string }

// Page returns a result of tools/list with tools of these names.
func Page(names ...string) string {
	tools := []Map{}
	for _, name := range names {
		tools = append(tools, Map{"name": name, "inputSchema": Map{"type": "object"}})
	}
	return JSON(Map{"tools": tools})
}

// CheckNames serves a bundle with these servers and tools, unpinned and then
// pinned, and checks that each name is listed and reaches its tool.
func CheckNames(t *testing.T, namings []Naming) {
	t.Helper()
	p := NewProject(t, nil)
	tools := make(map[string][]string)
	var want []string
	for _, n := range slices.Backward(namings) { // the order of a server's list must not matter
		tools[n.Server], want = append(tools[n.Server], n.Tool), append(want, n.Exposed)
	}
	servers := Map{}
	for server, names := range tools {
		pages := p.Path("pages" + strings.Repeat("+", len(servers)))
		Record(pages, Page(names...))
		mock := Mock(t, "-label="+server, "-pages", pages)
		servers[server] = Map{"command": mock["command"], "args": mock["args"], "env": Map{"GORACE": "atexit_sleep_ms=0"}}
	}
	p.Write("plugin/.mcp.json", JSON(Map{"mcpServers": servers}))
	p.Build(Map{"bundles": Map{"plugin": Map{"path": "plugin"}}})
	slices.Sort(want)

	check := func(state string) {
		// Calls come first: a name must not depend on a list having been made.
		c := p.Serve().Connect(Options{Era: Legacy})
		for _, n := range slices.Backward(namings) {
			if got := c.Call(n.Exposed, nil); !strings.HasPrefix(got, n.Server+"|"+n.Tool+"|") {
				t.Errorf("%s: %s reached %q, want the tool %q of %q", state, n.Exposed, got, n.Tool, n.Server)
			}
		}
		if diff := cmp.Diff(want, c.Names()); diff != "" {
			t.Errorf("%s: names (-want +got):\n%s", state, diff)
		}
	}
	check("unpinned")
	p.Pin()
	check("pinned")
}
