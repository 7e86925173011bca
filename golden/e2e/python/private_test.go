//go:build e2e

package python

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bundlec/bundlec/golden/harness"
)

// serveTLS starts a server, and returns the file of its certificate too. uv refuses httptest's
// own certificate, which says that it is an authority's.
func serveTLS(t *testing.T, handler http.HandlerFunc) (*httptest.Server, string) {
	public, key, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "index"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(1, 0, 0),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	check(t, err)
	file := filepath.Join(t.TempDir(), "index.pem")
	check(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o644))

	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, file
}

// uv reads neither pip's settings nor, as pin runs it, its own file.
func TestPinAndBuildUseTheSamePrivateIndex(t *testing.T) {
	const password = "hunter2-secret"
	index := harness.NewPythonIndex(t, harness.HTMLPages, harness.Wheel{Name: "words", Version: "1.0+cpu", Scripts: map[string]string{"words": "words:main"}})
	private, certificate := serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		if user, got, _ := r.BasicAuth(); user != "me" || got != password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		index.ServeHTTP(w, r)
	})
	address, empty := private.URL+"/simple", harness.NewPythonIndex(t, harness.JSONPages)

	for name, c := range map[string]struct{ file, content, variables string }{
		"pip.conf": {".config/pip/pip.conf", "[global]\nindex-url = " + strings.Replace(address, "//", "//me:"+password+"@", 1) + "\ncert = " + certificate, ""},
		"uv.toml": {
			".config/uv/uv.toml", fmt.Sprintf("index-url = %q\n[[index]]\nname = \"corp\"\nurl = %q", empty.URL, address),
			"SSL_CERT_FILE=" + certificate + " UV_INDEX_CORP_USERNAME=me UV_INDEX_CORP_PASSWORD=" + password,
		},
		"netrc": {".netrc", "machine 127.0.0.1 login me password " + password, "SSL_CERT_FILE=" + certificate + " PIP_INDEX_URL=" + address},
	} {
		t.Run(name, func(t *testing.T) {
			p := harness.NewProject(t, map[string]string{"bundles.hcl": wordsConfig})
			file := filepath.Join(p.Home, c.file)
			check(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(c.content), 0o600)))
			p.Env = append(append(p.Env, strings.Fields(c.variables)...), pathWith(t, "uv", "python3"))
			pinned := p.MustRun("pin")
			check(t, os.RemoveAll(p.Cache))
			p.MustRun("build", "--locked")
			harness.WantIn(t, p.Read("bundles.lock.json"), "words-1.0+cpu-py3-none-any.whl")
			harness.WantNotIn(t, pinned.Stdout+pinned.Stderr+p.Read("bundles.lock.json"), password, "127.0.0.1")
		})
	}
	if requests := empty.Requests(); len(requests) > 0 {
		t.Errorf("the default index was asked for %v, which an earlier one has", requests)
	}
}
