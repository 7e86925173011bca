package ir

import "testing"

func TestTheLaunchedPackageLeadsAPythonRequest(t *testing.T) {
	for request, want := range map[string]string{
		"MCP": "mcp", "mcp[cli]>=1 other": "mcp", "mcp, for Python 3.12": "mcp", "mcp/uv.lock@1a2b": "", "mcp-cli": "",
	} {
		p := &Packages{Ecosystem: Python, Request: request, Tree: map[string]Package{"mcp": {}, "other": {}}}
		if key, _ := p.Launched(); key != want {
			t.Errorf("%q launches %q, want %q", request, key, want)
		}
	}
}
