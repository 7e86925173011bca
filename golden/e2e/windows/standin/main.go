// Standin is the server of the tests under Wine. By its file's name it also stands in
// for node and git.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	if err := run(strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(name string, args []string) error {
	switch {
	case name == "git" && slices.Contains(args, "--stage"):
		return printFile(os.Getenv("GIT_STAGE"))
	case name == "git":
		return nil
	case name == "node" && filepath.Base(args[0]) != "server.js":
		fmt.Printf("%q ", args[1:])
		return printFile(args[0])
	case len(args) == 3 && args[0] == "linger":
		return linger(args[1], args[2])
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "t", Version: "1"}, &mcp.ServerOptions{SupportedProtocolVersions: []string{"2025-06-18"}})
	server.AddTool(&mcp.Tool{Name: "report", InputSchema: map[string]any{"type": "object"}}, report)
	return server.Run(context.Background(), &mcp.StdioTransport{})
}

func printFile(name string) error {
	data, err := os.ReadFile(name)
	fmt.Printf("%s", data)
	return err
}

// linger holds a file open until its connection ends. The other end also learns from the
// connection when this process ends.
func linger(address, file string) error {
	held, err := os.Open(file)
	if err != nil {
		return err
	}
	defer held.Close()
	conn, err := net.Dial("tcp", address)
	if err == nil {
		_, err = io.Copy(io.Discard, conn)
	}
	return err
}

// report does what its arguments ask. By default it answers with the server's own arguments.
func report(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	var ask struct {
		Read        string
		Run, Linger []string
	}
	err := json.Unmarshal(request.Params.Arguments, &ask)
	answer := fmt.Appendf(nil, "%q", os.Args[1:])
	switch {
	case ask.Read != "":
		answer, err = os.ReadFile(ask.Read)
	case ask.Run != nil:
		answer, err = exec.Command(ask.Run[0], ask.Run[1:]...).CombinedOutput()
	case ask.Linger != nil:
		err = exec.Command(os.Args[0], "linger", ask.Linger[0], ask.Linger[1]).Start()
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(answer)}}}, err
}
