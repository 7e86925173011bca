// Server is an MCP server with one tool. It uses the standard library alone, so
// that the demo needs nothing but Go.
package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"strings"
)

type object = map[string]any

type request struct {
	ID     json.RawMessage
	Method string
	Params struct{ Arguments struct{ Text string } }
}

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for in.More() {
		var req request
		if err := in.Decode(&req); err != nil {
			log.Fatal(err)
		}
		if req.ID == nil { // a notification
			continue
		}
		key, value := answer(req)
		if err := out.Encode(object{"jsonrpc": "2.0", "id": req.ID, key: value}); err != nil {
			log.Fatal(err)
		}
	}
}

func answer(req request) (key string, value object) {
	switch req.Method {
	case "initialize":
		return "result", object{
			"protocolVersion": "2025-11-25",
			"capabilities":    object{"tools": object{}},
			"serverInfo":      object{"name": "words", "version": "1.0.0"},
		}
	case "ping":
		return "result", object{}
	case "tools/list":
		return "result", object{"tools": []object{{
			"name":        "count",
			"description": "Count the words in a text",
			"inputSchema": object{"type": "object", "properties": object{"text": object{"type": "string"}}, "required": []string{"text"}},
		}}}
	case "tools/call":
		words := strings.Fields(req.Params.Arguments.Text)
		return "result", object{"content": []object{{"type": "text", "text": strconv.Itoa(len(words)) + " words"}}}
	}
	return "error", object{"code": -32601, "message": "method not found"}
}
