// Package client puts the SDK's MCP client in front of a real gateway.
package client

import (
	"bytes"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bundlec/bundlec/golden/harness"
)

// Client is a session with a gateway process.
type Client struct {
	*mcp.ClientSession
	log bytes.Buffer
	t   *testing.T
}

// Start runs bundlec-gateway on the project's artifact, logging everything.
func Start(t *testing.T, p *harness.Project, args ...string) *Client {
	t.Helper()
	c := &Client{t: t}
	gateway := p.Command(harness.Gateway(t), append(args, "--log-level", "info")...)
	gateway.Stderr, gateway.Cancel = &c.log, nil // it is closed in good order below
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: gateway}, nil)
	if err != nil {
		t.Fatal(err)
	}
	c.ClientSession = session
	t.Cleanup(func() { c.Stop() })
	return c
}

// Stop ends the gateway and returns its log.
func (c *Client) Stop() string {
	c.Close()
	return c.log.String()
}

// Call returns a tool's text, which starts with "error: " if the call failed.
func (c *Client) Call(tool string, arguments map[string]any) (text string) {
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "error: " + err.Error()
	}
	if result.IsError {
		text = "error: "
	}
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			text += block.Text
		}
	}
	return text
}
