package lsp

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "mock" {
		newMock(os.Args[2], os.Stdout).serve(os.Stdin)
		return
	}
	os.Exit(m.Run())
}

// mock is a language server in which "bad" is an error. The query of a workspace
// search is a command to it, and a hover returns the messages that it has received.
type mock struct {
	mode    string
	out     io.Writer
	texts   map[string]string
	heard   []string
	refused bool
	// changed is when the mock last heard of a change on disk, in Unix nanoseconds.
	changed atomic.Int64
	// reported has what was last published for each file.
	reported map[string]string
	// background runs the work that does not keep the server from answering.
	background sync.WaitGroup
	analysis   sync.WaitGroup
	compiling  sync.Mutex // guards reported, where compilations overlap
}

// slowWork is how long the mock's unreported work takes. It outlasts every quiet period.
const slowWork = 4 * time.Second

func newMock(mode string, out io.Writer) *mock {
	return &mock{mode: mode, out: out, texts: make(map[string]string), reported: make(map[string]string)}
}

// memoryProcess runs a mock over in-memory pipes, so that it can share a fake clock.
type memoryProcess struct {
	stdin  *io.PipeWriter
	stdout *io.PipeReader
	done   chan struct{}
}

func startInMemory(mode string) *memoryProcess {
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	p := &memoryProcess{stdin, stdout, make(chan struct{})}
	go func() {
		defer close(p.done)
		defer out.Close()
		newMock(mode, out).serve(in)
	}()
	return p
}

func (p *memoryProcess) Done() <-chan struct{} { return p.done }
func (*memoryProcess) Wait(time.Duration) bool { return false }
func (*memoryProcess) Err() error              { return nil }
func (*memoryProcess) Explain(err error) error { return err }

func (p *memoryProcess) Terminate() {
	p.stdin.Close()
	p.stdout.Close()
	<-p.done
}

type message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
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
	fmt.Fprintf(m.out, "Content-Type: application/vscode-jsonrpc\r\ncontent-length: %d\r\n\r\n%s", len(body), body)
}

func (m *mock) notify(method, params string) {
	m.send(object{"method": method, "params": json.RawMessage(params)})
}

func (m *mock) serve(input io.Reader) {
	defer m.background.Wait()
	fmt.Fprint(m.out, "Welcome!\n\n")
	reader := bufio.NewReader(input)
	for {
		body, err := readFrame(reader)
		var in message
		if err != nil || json.Unmarshal(body, &in) != nil {
			return
		}
		if in.Method == "exit" {
			if m.out == os.Stdout { // Only a process of its own runs in the workspace.
				_ = os.WriteFile("exited", []byte(m.heard[len(m.heard)-1]), 0o644)
			}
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
	case "workspace/didChangeWatchedFiles":
		if m.mode == "compiling-pull" {
			time.Sleep(quietPeriod) // It is slow to get to the message.
			m.changed.Store(time.Now().UnixNano())
		}
	case "textDocument/didSave":
		if m.mode == "compiling-pull" {
			m.compile()
		}
	case "textDocument/didClose":
		m.close(uri)
	case "textDocument/diagnostic":
		return m.pull(in, uri)
	case "textDocument/hover":
		return string(encode(object{"contents": []any{m.mode, object{"language": "json", "value": strings.Join(m.heard, "\n")}}}))
	case "textDocument/definition":
		if m.mode == "checking" { // It shares a thread with the checks.
			m.analysis.Wait()
		}
		return fmt.Sprintf(`[{"targetUri": %q, "targetRange": %s, "targetSelectionRange": %s}, {"uri": %q, "range": %[2]s}]`,
			uri, mockRange(0, 0), mockRange(1, 3), fileURI(filepath.Join(pathOf(uri), "../../outside.x")))
	case "textDocument/documentSymbol":
		return fmt.Sprintf(`[{"name": "A", "kind": 5, "selectionRange": %s, "children": [{"name": "b", "kind": 99, "selectionRange": %s}]}]`,
			mockRange(0, 1), mockRange(1, 2))
	case "workspace/symbol":
		if m.mode == "projects" {
			return m.searchProject(params.Query)
		}
		return m.execute(in, params.Query)
	case "$/bundlec/probe":
		if m.mode != "ignoring-all" {
			m.send(object{"id": in.ID, "error": object{"code": jsonrpc2.CodeMethodNotFound}})
		}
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
	case "no-sync":
		return `{"capabilities": {"definitionProvider": true, "workspaceSymbolProvider": true}}`
	case "linter":
		return `{"capabilities": {"textDocumentSync": 1}}`
	case "mute":
		return ""
	case "loading-pull":
		m.send(object{"id": "early", "method": "workspace/diagnostic/refresh"})
	case "busy":
		m.notify("$/progress", `{"token": 1, "value": {"kind": "begin", "title": "Indexing"}}`)
	}
	return fmt.Sprintf(`{"capabilities": {"hoverProvider": true, "definitionProvider": {}, "referencesProvider": false,
		"documentSymbolProvider": true, "workspaceSymbolProvider": true, "diagnosticProvider": %t,
		"textDocumentSync": {"change": %d, "save": {"includeText": true}}}}`, strings.HasSuffix(m.mode, "pull"), change)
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

func (m *mock) execute(in message, command string) string {
	switch command {
	case "crash":
		fmt.Fprintln(os.Stderr, "fatal:", os.Getenv("KEY"))
		os.Exit(2)
	case "stop reading":
		time.Sleep(24 * time.Hour)
	case "omit the result":
		m.send(object{"id": in.ID})
		return ""
	case "fail":
		m.send(object{"id": in.ID, "error": object{"code": codeServerCancelled, "message": "no index", "data": object{"retriggerRequest": false}}})
		return ""
	case "hang":
		return ""
	case "flood":
		fmt.Fprint(m.out, "Content-Length: 99999999999\r\n\r\n")
	case "refuse once":
		if m.refused = !m.refused; m.refused {
			m.send(object{"id": in.ID, "error": object{"code": codeContentModified}})
			return ""
		}
	}
	return "null"
}

func (m *mock) pull(in message, uri string) string {
	switch m.mode {
	case "pull", "loading-pull", "compiling-pull":
		return `{"kind": "full", "items": ` + m.diagnostics(uri) + `}`
	case "analysing": // It has not offered the request, but answers once its checks are done.
		m.analysis.Wait()
		return `{"kind": "full", "items": []}`
	case "ignoring", "ignoring-all":
	default:
		m.send(object{"id": in.ID, "error": object{"code": jsonrpc2.CodeMethodNotFound}})
	}
	return ""
}

// later does something after slowWork, while the server goes on answering.
func (m *mock) later(do func()) {
	m.analysis.Add(1)
	m.background.Go(func() {
		time.Sleep(slowWork)
		m.analysis.Done()
		time.Sleep(time.Millisecond)
		do()
	})
}

func (m *mock) update(uri, text string, version int) {
	publish := func(version int, diagnostics string) {
		m.notify("textDocument/publishDiagnostics", fmt.Sprintf(`{"uri": %q, "version": %d, "diagnostics": %s}`, uri, version, diagnostics))
	}
	before := m.diagnostics(uri)
	m.texts[uri] = text
	after := m.diagnostics(uri)
	switch m.mode {
	case "pull", "compiling-pull", "silent", "no-sync":
	case "terse": // It does not repeat itself, and is slower than the quiet periods.
		if m.reported[uri] != after {
			m.later(func() { m.publish(uri, after) })
		}
		m.reported[uri] = after
	case "late": // Its quick checks end just after the client has stopped expecting them.
		m.background.Go(func() {
			time.Sleep(silenceLimit + quietPeriod*3/2)
			publish(version, "[]")
			time.Sleep(time.Second)
			publish(version, after)
		})
	case "only-problems":
		if after != "[]" {
			publish(version, after)
		}
	case "loading-pull":
		m.later(func() { m.send(object{"id": "loaded", "method": "workspace/diagnostic/refresh"}) })
	case "loading-push":
		m.later(func() { publish(version, after) })
	case "analysing", "checking": // Its quick checks find nothing, and the others run in the background.
		publish(version, "[]")
		m.later(func() { publish(version, after) })
	case "blocking": // The same, but it reads no message until it has finished.
		publish(version, "[]")
		time.Sleep(slowWork)
		publish(version, after)
	default: // A late report on the version before must not count.
		publish(version, after)
		publish(version-1, before)
	}
}

// publish gives no version.
func (m *mock) publish(uri, diagnostics string) {
	m.notify("textDocument/publishDiagnostics", fmt.Sprintf(`{"uri": %q, "diagnostics": %s}`, uri, diagnostics))
}

func (m *mock) close(uri string) {
	delete(m.texts, uri)
	if m.mode == "terse" || m.mode == "only-problems" {
		time.Sleep(time.Millisecond)
		delete(m.reported, uri)
		m.publish(uri, "[]")
	}
}

// filesBeside returns the text on disk of each source file in a file's folder, by URI.
func filesBeside(uri string) map[string]string {
	files := make(map[string]string)
	dir := filepath.Dir(pathOf(uri))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if text, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil {
			files[fileURI(filepath.Join(dir, entry.Name()))] = string(text)
		}
	}
	return files
}

// compile reads files from the disk, open or not, and finds the word "moved" in them.
// It begins after a delay, and publishes only the reports that have changed. A change on
// disk cancels it, if the mock hears of that just before the save or during the delay.
func (m *mock) compile() {
	files, token, saved := filesBeside(slices.Min(slices.Collect(maps.Keys(m.texts)))), len(m.heard), time.Now()
	m.background.Go(func() {
		time.Sleep(slowCheckDelay - time.Millisecond)
		if saved.Sub(time.Unix(0, m.changed.Load())) < quietPeriod/2 {
			return
		}
		m.notify("$/progress", fmt.Sprintf(`{"token": %d, "value": {"kind": "begin", "title": "Compiling"}}`, token))
		time.Sleep(slowWork)
		m.notify("$/progress", fmt.Sprintf(`{"token": %d, "value": {"kind": "end"}}`, token))
		time.Sleep(time.Millisecond)
		m.compiling.Lock()
		defer m.compiling.Unlock()
		for uri, text := range files {
			report := "[]"
			if strings.Contains(text, "moved") {
				report = `[{"message": "was moved", "range": ` + mockRange(0, 0) + `}]`
			}
			if cmp.Or(m.reported[uri], "[]") != report {
				m.publish(uri, report)
			}
			m.reported[uri] = report
		}
	})
}

// searchProject searches only the folder of one open file. A file that starts with
// "def " defines the rest of its text.
func (m *mock) searchProject(query string) string {
	var symbols []object
	for uri, text := range filesBeside(slices.Min(slices.Collect(maps.Keys(m.texts)))) {
		if name, ok := strings.CutPrefix(text, "def "); ok && strings.Contains(name, query) {
			symbols = append(symbols, object{"name": name, "kind": 12, "location": object{"uri": uri}})
		}
	}
	return string(encode(symbols))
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
