// Package npmtest is an npm registry on loopback, which the real npm can use.
package npmtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Server is a script for node: an MCP server with one tool, "report", whose
// answer is the JavaScript expression that replaces ANSWER.
const Server = `#!/usr/bin/env node
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    "initialize": () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "t", version: "1" } }),
    "tools/list": () => ({ tools: [{ name: "report", inputSchema: { type: "object" } }] }),
    "tools/call": () => ({ content: [{ type: "text", text: String(ANSWER) }] }),
  }[method]?.();
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result, error: result ? undefined : { code: -32601, message: "unknown" } }));
});
`

// Registry serves what has been published to it.
type Registry struct {
	URL string

	t         testing.TB
	mu        sync.Mutex
	documents map[string]*packument
	tarballs  map[string][]byte
}

type packument struct {
	Name     string                    `json:"name"`
	Tags     map[string]string         `json:"dist-tags"`
	Versions map[string]map[string]any `json:"versions"`
}

// New starts an empty registry.
func New(t testing.TB) *Registry {
	r := &Registry{t: t, documents: map[string]*packument{}, tarballs: map[string][]byte{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if tarball, ok := r.tarballs[request.URL.Path]; ok {
		_, _ = w.Write(tarball) // a client that left fails its own test
	} else if document, ok := r.documents[strings.TrimPrefix(request.URL.Path, "/")]; ok {
		_ = json.NewEncoder(w).Encode(document)
	} else {
		http.NotFound(w, request)
	}
}

// Publish makes a package.json and other files the latest version of a package,
// and returns its integrity. Publishing a version again replaces its tarball.
func (r *Registry) Publish(packageJSON string, files map[string]string) string {
	r.t.Helper()
	var manifest map[string]any
	if err := json.Unmarshal([]byte(packageJSON), &manifest); err != nil {
		r.t.Fatal(err)
	}
	name, version := manifest["name"].(string), manifest["version"].(string)
	all := map[string]string{"package.json": packageJSON}
	maps.Copy(all, files)
	tarball := r.archive(all)
	sum := sha512.Sum512(tarball)
	integrity := "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
	location := "/" + name + "/-/" + path.Base(name) + "-" + version + ".tgz"
	manifest["dist"] = map[string]string{"integrity": integrity, "tarball": r.URL + location}
	_, manifest["_hasShrinkwrap"] = files["npm-shrinkwrap.json"]

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.documents[name] == nil {
		r.documents[name] = &packument{Name: name, Tags: map[string]string{}, Versions: map[string]map[string]any{}}
	}
	r.documents[name].Tags["latest"], r.documents[name].Versions[version], r.tarballs[location] = version, manifest, tarball
	return integrity
}

func (r *Registry) archive(files map[string]string) []byte {
	var buf bytes.Buffer
	compressor := gzip.NewWriter(&buf)
	w := tar.NewWriter(compressor)
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(files)) {
		errs = append(errs, w.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(files[name]))}))
		_, err := w.Write([]byte(files[name]))
		errs = append(errs, err)
	}
	if err := errors.Join(append(errs, w.Close(), compressor.Close())...); err != nil {
		r.t.Fatal(err)
	}
	return buf.Bytes()
}
