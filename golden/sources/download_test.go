package sources

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir/tree"
)

func TestArchiveAtAURL(t *testing.T) {
	f := newFixture(t)
	f.pack("p.zip", "one")
	s := f.serveTLS(http.FileServer(http.Dir(f.Dir)))
	f.config(`bundle "p" { archive = "%s/p.zip" }`, s.URL)
	f.MustRun("build")
	f.equal("the pin", f.locked("p").Source.Integrity, tree.SumOf([]byte(f.Read("p.zip"))).String())

	f.pack("p.zip", "two")
	f.MustRun("build")
	f.MustRun("build", "--offline", "--locked")
	f.wantSkill("p", "one")
	f.equal("downloads", s.hits.Load(), int32(1))
	f.remove(f.Cache)
	f.MustFail("pin-mismatch", "build")
	f.MustRun("update")
	f.MustRun("build")
	f.wantSkill("p", "two")
}

// The lock hides query values, so a change to one must be noticed another way.
func TestQueryOfAnArchiveURL(t *testing.T) {
	f := newFixture(t)
	f.pack("1.tgz", "one")
	f.pack("2.tgz", "two")
	s := f.serveTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, f.Path(r.FormValue("v")+".tgz"))
	}))
	declare := func(version, token string) {
		f.config(`bundle "p" { archive = "https://me:%s@%s/get?v=%s&token=%s" }`, secret, s.Listener.Addr(), version, token)
	}
	declare("1", secret)
	results := []harness.Result{f.MustRun("build"), f.MustRun("build")}
	f.equal("downloads", s.hits.Load(), int32(1))
	declare("1", secret+"-rotated")
	f.MustRun("build", "--locked")
	declare("2", secret)
	results = append(results, f.MustFail("pin-mismatch", "build"))
	declare("3", secret)
	f.wantNoSecret(append(results, f.MustFail("404", "build"))...)
}

func TestDownloadsStayWhereTheyAreAllowed(t *testing.T) {
	f := newFixture(t)
	f.pack("p.tgz", "moved")
	var plainHits, busy atomic.Int32
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { plainHits.Add(1) }))
	defer plain.Close()
	mirror := f.serveTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if leaked := r.Header.Get("Authorization") + r.Referer(); leaked != "" {
			t.Errorf("%q followed the redirect", leaked)
		}
		if busy.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Encoding", "gzip") // as some servers label a .tgz
		_, _ = w.Write([]byte(f.Read("p.tgz")))
	}))
	mux := http.NewServeMux()
	mux.Handle("/mirror", http.RedirectHandler(mirror.URL, http.StatusFound))
	mux.Handle("/plain", http.RedirectHandler(plain.URL, http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9000000000") })
	front := f.serveTLS(mux)

	for url, want := range map[string]string{
		plain.URL + "/p.tgz": "https", front.URL + "/plain": "not https", front.URL + "/loop": "redirects more", front.URL + "/huge": "limit",
	} {
		f.config(`bundle "p" { archive = %q }`, url)
		f.MustFail(want, "build")
	}
	f.config("bundle \"p\" { archive = \"%s/mirror\" }\npolicy { allowed_source_hosts = [\"%s\"] }", front.URL, front.Listener.Addr())
	f.MustFail("policy-source-host", "build")
	f.equal("refused requests", plainHits.Load()+mirror.hits.Load(), int32(0))

	f.config(`bundle "p" { archive = "https://me:%s@%s/mirror?t=%[1]s" }`, secret, front.Listener.Addr())
	f.MustRun("build")
	f.equal("the pin", f.locked("p").Source.Integrity, tree.SumOf([]byte(f.Read("p.tgz"))).String())
}

// serveNPM serves the given versions of @acme/p under /npm/, to those who have
// the secret. Like some registries, it keeps tarballs at an unusual path.
func (f *fixture) serveNPM(latest string, versions ...string) *server {
	integrities := map[string]string{}
	for _, version := range versions {
		f.pack(version+".tgz", version)
		sum := sha512.Sum512([]byte(f.Read(version + ".tgz")))
		integrities[version] = "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
	}
	return f.serveTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+secret:
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/files/"):
			http.ServeFile(w, r, f.Path(path.Base(r.URL.Path)))
		case strings.EqualFold(r.RequestURI, "/npm/@acme%2fp"):
			listed := map[string]any{}
			for version, integrity := range integrities {
				listed[version] = map[string]any{"dist": map[string]string{"integrity": integrity, "tarball": "https://" + r.Host + "/files/" + version + ".tgz"}}
			}
			_ = json.NewEncoder(w).Encode(map[string]any{"dist-tags": map[string]string{"latest": latest}, "versions": listed})
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
}

func TestNPMEntries(t *testing.T) {
	f := newFixture(t)
	s := f.serveNPM("2.0.0", "1.9.0", "1.10.0", "1.11.0-beta", "2.0.0", "2.1.0")
	npmrc := fmt.Sprintf("\ufeffregistry=%s/wrong\r\n; mine\r\n@acme:registry = \"%[1]s/npm\"\r\n//%s/npm/:_authToken=${TOKEN}\r\n", s.URL, s.Listener.Addr())
	f.check(os.WriteFile(f.Home+"/.npmrc", []byte(npmrc), 0o600))
	f.config("marketplace \"m\" { path = \"m\" }\nbundle \"p\" { marketplace = \"m\" }")
	list := func(version string) {
		f.Write("m/"+catalog, fmt.Sprintf(`{"plugins": [{"name": "p", "source": {"source": "npm", "package": "@acme/p", "version": %q}}]}`, version))
	}
	list("")
	f.MustFail("401", "build")
	f.Env = append(f.Env, "TOKEN="+secret)
	list("^3")
	f.MustFail("no version that matches", "build")
	var results []harness.Result
	for spec, want := range map[string]string{"": "2.0.0", "1.9.0": "1.9.0", "^1.2.0": "1.10.0", ">=2 <3": "2.0.0"} {
		list(spec)
		results = append(results, f.MustRun("build"))
		f.wantSkill("p", want)
		f.equal("the pin of "+spec, f.locked("p").Source.Version, want)
	}
	f.wantNoSecret(results...)
	if strings.Contains(f.Read("bundles.lock.json"), "127.0.0.1") {
		t.Error("the lock names the registry")
	}
	hits := s.hits.Load()
	f.MustRun("build", "--offline", "--locked")
	f.equal("requests while offline", s.hits.Load(), hits)
	f.remove(f.Cache)
	f.pack(f.locked("p").Source.Version+".tgz", "replaced")
	f.MustFail("pin-mismatch", "build", "--locked")
}
