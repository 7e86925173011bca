package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"strconv"
)

// serveLanguage is a language server whose every hover gives its process id.
func serveLanguage() {
	in := textproto.NewReader(bufio.NewReader(os.Stdin))
	for {
		header, err := in.ReadMIMEHeader()
		length, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
		body, _ := io.ReadAll(io.LimitReader(in.R, length))
		var req request
		if err != nil || json.Unmarshal(body, &req) != nil || req.Method == "exit" {
			return
		}
		result := "null"
		switch req.Method {
		case "initialize":
			result = `{"capabilities":{"hoverProvider":true}}`
		case "textDocument/hover":
			result = fmt.Sprintf(`{"contents":"pid %d."}`, os.Getpid())
		}
		if req.ID != nil {
			answer := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, req.ID, result)
			fmt.Printf("Content-Length: %d\r\n\r\n%s", len(answer), answer)
		}
	}
}
