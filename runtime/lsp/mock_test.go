package lsp

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "mock" {
		(&mock{mode: os.Args[2], in: bufio.NewReader(os.Stdin), texts: make(map[string]string)}).serve()
		return
	}
	os.Exit(m.Run())
}

// mock is a language server in which "bad" is an error. A workspace symbol query
// is an order to it, and a hover returns what it has heard.
type mock struct {
	mode    string
	in      *bufio.Reader
	texts   map[string]string
	heard   []string
	refused bool
}

type mockParams struct {
	TextDocument struct {
		URI, Text string
		Version   int
	}
	ContentChanges []struct{ Text string }
	Query          string
}

func (m *mock) send(v object) {
	body := encode(v)
	fmt.Printf("Content-Type: application/vscode-jsonrpc\r\ncontent-length: %d\r\n\r\n%s", len(body), body)
}

func (m *mock) notify(method, params string) {
	m.send(object{"method": method, "params": json.RawMessage(params)})
}

func (m *mock) serve() {
	fmt.Print("Welcome!\n\n")
	for {
		body, err := readFrame(m.in)
		var in message
		if err != nil || json.Unmarshal(body, &in) != nil {
			return
		}
		if in.Method == "exit" {
			_ = os.WriteFile("exited", []byte(m.heard[len(m.heard)-1]), 0o644)
			return
		}
		m.heard = append(m.heard, string(body))
		var params mockParams
		_ = json.Unmarshal(in.Params, &params)
		if result := m.handle(in, params); result != "" {
			m.send(object{"id": in.ID, "result": json.RawMessage(result)})
		}
	}
}

func (m *mock) handle(in message, params mockParams) (result string) {
	uri := params.TextDocument.URI
	switch in.Method {
	case "initialize":
		return m.initialize()
	case "initialized":
		m.askQuestions()
	case "textDocument/didOpen":
		m.update(uri, params.TextDocument.Text, params.TextDocument.Version)
	case "textDocument/didChange":
		if m.mode != "static" {
			m.update(uri, params.ContentChanges[0].Text, params.TextDocument.Version)
		}
	case "textDocument/diagnostic":
		return `{"kind": "full", "items": ` + m.diagnostics(uri) + `}`
	case "textDocument/hover":
		return string(encode(object{"contents": []any{m.mode, object{"language": "json", "value": strings.Join(m.heard, "\n")}}}))
	case "textDocument/definition":
		return fmt.Sprintf(`[{"targetUri": %q, "targetRange": %s, "targetSelectionRange": %s}, {"uri": %q, "range": %[2]s}]`,
			uri, mockRange(0, 0), mockRange(1, 3), fileURI(filepath.Join(pathOf(uri), "../../outside.x")))
	case "textDocument/documentSymbol":
		return fmt.Sprintf(`[{"name": "A", "kind": 5, "selectionRange": %s, "children": [{"name": "b", "kind": 99, "selectionRange": %s}]}]`,
			mockRange(0, 1), mockRange(1, 2))
	case "workspace/symbol":
		return m.obey(in, params.Query)
	case "shutdown":
		return "null"
	}
	return ""
}

func (m *mock) initialize() string {
	change := 2
	switch m.mode {
	case "static":
		change = 0
	case "mute":
		fmt.Fprintln(os.Stderr, "loading for ever")
		return ""
	case "busy":
		m.notify("$/progress", `{"token": 1, "value": {"kind": "begin", "title": "Indexing"}}`)
	}
	return fmt.Sprintf(`{"capabilities": {"hoverProvider": true, "definitionProvider": {}, "referencesProvider": false,
		"documentSymbolProvider": true, "workspaceSymbolProvider": true, "diagnosticProvider": %t,
		"textDocumentSync": {"change": %d, "save": {"includeText": true}}}}`, m.mode == "pull", change)
}

func (m *mock) askQuestions() {
	for method, params := range map[string]string{
		"workspace/configuration":   `{"items": [{"section": "x.deep"}, {"section": "absent"}, {}]}`,
		"client/registerCapability": `{"registrations": [{"id": "w", "method": "workspace/didChangeWatchedFiles", "registerOptions": {"watchers": [{"globPattern": "**/*.{mod,sum}"}]}}]}`,
		"workspace/applyEdit":       `{}`,
		"vendor/unknown":            `[1]`,
	} {
		m.send(object{"id": method, "method": method, "params": json.RawMessage(params)})
	}
}

func (m *mock) obey(in message, order string) string {
	switch order {
	case "crash":
		fmt.Fprintln(os.Stderr, "fatal:", os.Getenv("KEY"))
		os.Exit(2)
	case "hang":
		return ""
	case "flood":
		fmt.Print("Content-Length: 99999999999\r\n\r\n")
	case "refuse once":
		if m.refused = !m.refused; m.refused {
			m.send(object{"id": in.ID, "error": rpcError{Code: contentModified}})
			return ""
		}
	}
	return "null"
}

// update first reports on the version before, as a slow server would.
func (m *mock) update(uri, text string, version int) {
	publish := func(version int, diagnostics string) {
		m.notify("textDocument/publishDiagnostics", fmt.Sprintf(`{"uri": %q, "version": %d, "diagnostics": %s}`, uri, version, diagnostics))
	}
	before := m.diagnostics(uri)
	m.texts[uri] = text
	if m.mode == "slow" && version > 1 { // quick checks find nothing, and the others outlast any wait for silence
		publish(version, "[]")
		for began := time.Now(); time.Since(began) < settle+time.Second; {
		}
	}
	if m.mode != "pull" {
		publish(version, m.diagnostics(uri))
		publish(version-1, before)
	}
}

func (m *mock) diagnostics(uri string) string {
	for i, line := range splitLines(m.texts[uri]) {
		if before, _, found := strings.Cut(line, "bad"); found {
			return `[{"severity": 2, "code": 7, "source": "mock", "message": "is\nbad", "range": ` + mockRange(i, utf16Length(before)) + `}]`
		}
	}
	return "[]"
}

func mockRange(line, character int) string {
	return string(encode(object{"start": position{line, character}}))
}
