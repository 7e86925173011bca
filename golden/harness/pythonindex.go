package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/tree"
)

// PageFormat is the form in which a PythonIndex lists a project's files.
type PageFormat string

// The forms of PEP 691 and PEP 503.
const (
	JSONPages PageFormat = "application/vnd.pypi.simple.v1+json"
	HTMLPages PageFormat = "text/html"
)

// PythonIndex is a package index on the loopback interface. Its links are relative, so a
// test may also serve it, as a handler, behind a password or TLS.
type PythonIndex struct {
	// URL ends in "/simple".
	URL string
	http.Handler

	t      testing.TB
	format PageFormat
	server *httptest.Server

	mu       sync.Mutex
	projects map[string]map[string][]byte
	requests []string
}

// NewPythonIndex starts an index, which stops when the test ends.
func NewPythonIndex(t testing.TB, format PageFormat, wheels ...Wheel) *PythonIndex {
	t.Helper()
	x := &PythonIndex{t: t, format: format, projects: make(map[string]map[string][]byte)}
	mux := http.NewServeMux()
	mux.HandleFunc("/simple/{project}/{$}", x.servePage)
	mux.HandleFunc("/files/{project}/{file}", x.serveFile)
	x.Handler, x.server = mux, httptest.NewServer(mux)
	x.URL = x.server.URL + "/simple"
	t.Cleanup(x.Close)
	x.Add(wheels...)
	return x
}

// UseIndex makes an index the only one of the project's commands. It is also their proxy, and
// refuses to be one, so a launcher that misses the index cannot reach a public one.
func (p *Project) UseIndex(x *PythonIndex) {
	p.Env = append(p.Env, "UV_DEFAULT_INDEX="+x.URL, "UV_NO_CONFIG=1", "HTTPS_PROXY="+x.server.URL, "NO_PROXY=127.0.0.1,localhost")
}

// Close stops the index early.
func (x *PythonIndex) Close() { x.server.Close() }

// Add publishes wheels.
func (x *PythonIndex) Add(wheels ...Wheel) {
	x.t.Helper()
	for _, w := range wheels {
		x.AddFile(w.Name, w.File(), w.Bytes(x.t))
	}
}

// AddFile publishes any file, such as an sdist, or replaces one.
func (x *PythonIndex) AddFile(project, file string, data []byte) {
	x.mu.Lock()
	defer x.mu.Unlock()
	project, files := ir.NormalizePythonName(project), map[string][]byte{}
	maps.Copy(files, x.projects[project]) // A request may be reading the old map.
	files[file] = data
	x.projects[project] = files
}

// Requests returns the paths of the pages and files that were asked for so far.
func (x *PythonIndex) Requests() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Clone(x.requests)
}

// receive records a request, and returns the files of its project.
func (x *PythonIndex) receive(r *http.Request) map[string][]byte {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.requests = append(x.requests, r.URL.Path)
	return x.projects[r.PathValue("project")]
}

func (x *PythonIndex) serveFile(w http.ResponseWriter, r *http.Request) {
	data, ok := x.receive(r)[r.PathValue("file")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

func (x *PythonIndex) servePage(w http.ResponseWriter, r *http.Request) {
	project, files := r.PathValue("project"), x.receive(r)
	if files == nil {
		http.NotFound(w, r)
		return
	}
	var listed []any
	page := []byte("<!DOCTYPE html>\n")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		link, sum := "../../files/"+project+"/"+url.QueryEscape(name), tree.SumOf(files[name]).Hex()
		listed = append(listed, map[string]any{"filename": name, "url": link, "hashes": map[string]string{"sha256": sum}})
		page = fmt.Appendf(page, "<a href=\"%s#sha256=%s\">%s</a><br>\n", link, sum, html.EscapeString(name))
	}
	if x.format == JSONPages {
		page, _ = json.Marshal(map[string]any{"meta": map[string]string{"api-version": "1.0"}, "name": project, "files": listed}) // These always encode.
	}
	w.Header().Set("Content-Type", string(x.format))
	_, _ = w.Write(page) // The client reports a broken connection.
}
