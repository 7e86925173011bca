package sources

import (
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir/lockfile"
)

const (
	secret  = "s3cr3t-t0k3n"
	catalog = ".claude-plugin/marketplace.json"
)

func skill(body string) string { return "---\ndescription: A skill.\n---\n" + body + "\n" }

// fixture is a project, with what it takes to make sources for it.
type fixture struct {
	*harness.Project
	t *testing.T
}

// newFixture also marks the test as parallel.
func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return &fixture{harness.NewProject(t, nil), t}
}

func (f *fixture) config(format string, args ...any) {
	f.Write("bundles.hcl", fmt.Sprintf(format, args...))
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// exec runs a program in a folder of the project, and returns its output.
func (f *fixture) exec(dir, program string, args ...string) string {
	f.t.Helper()
	cmd := f.Command(program, args...)
	cmd.Dir = f.Path(dir)
	result := harness.Capture(f.t, cmd)
	if result.ExitCode != 0 {
		f.t.Fatalf("%s %q: %s", program, args, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

func (f *fixture) git(dir string, args ...string) string {
	f.t.Helper()
	return f.exec(dir, "git", args...)
}

func (f *fixture) writeAll(dir string, files map[string]string) {
	for name, content := range files {
		f.Write(dir+"/"+name, content)
	}
}

// commit adds files to the repository in dir, which it makes if need be, and
// returns the commit.
func (f *fixture) commit(dir string, files map[string]string) string {
	f.t.Helper()
	f.writeAll(dir, files)
	if _, err := os.Stat(f.Path(dir + "/.git")); err != nil {
		f.git(dir, "init", "-q", "-b", "main", "--template=")
	}
	f.git(dir, "add", "-A")
	f.git(dir, "commit", "-qm", "change")
	return f.git(dir, "rev-parse", "HEAD")
}

// publish commits a plugin whose one skill has the given body.
func (f *fixture) publish(dir, body string) string {
	f.t.Helper()
	return f.commit(dir, map[string]string{"skills/s/SKILL.md": skill(body)})
}

// wantSkill fails unless the artifact has the skill that publish gave that body.
func (f *fixture) wantSkill(bundle, body string) {
	f.t.Helper()
	f.equal("the skill of "+bundle, f.Read("dist/bundles/"+bundle+"/skills/s/SKILL.md"), skill(body))
}

func (f *fixture) fileURL(dir string) string { return "file://" + f.Path(dir) }

func (f *fixture) link(target, name string) {
	f.t.Helper()
	f.check(os.MkdirAll(filepath.Dir(f.Path(name)), 0o755))
	f.check(os.Symlink(target, f.Path(name)))
}

func (f *fixture) remove(paths ...string) {
	f.t.Helper()
	for _, path := range paths {
		f.check(os.RemoveAll(path))
	}
}

func (f *fixture) locked(bundle string) *lockfile.Bundle {
	f.t.Helper()
	lock, err := lockfile.Decode([]byte(f.Read(lockfile.FileName)))
	f.check(err)
	return lock.Bundles[bundle]
}

func (f *fixture) dist() map[string]string { return harness.Snapshot(f.t, f.Path("dist")) }

// shipped lists the files of a bundle in the artifact.
func (f *fixture) shipped(bundle string) []string {
	return slices.Sorted(maps.Keys(harness.Files(f.t, f.Path("dist/bundles/"+bundle))))
}

// wantNoSecret searches the outputs, the cache and what commands printed.
func (f *fixture) wantNoSecret(results ...harness.Result) {
	f.t.Helper()
	all := fmt.Sprint(results, f.Read(lockfile.FileName), harness.Files(f.t, f.Path("dist")), harness.Files(f.t, f.Cache))
	if i := strings.Index(all, secret); i >= 0 {
		f.t.Errorf("the secret leaked: %q", all[max(0, i-200):i+len(secret)])
	}
}

// server is a loopback server that counts the requests that matter to a test.
type server struct {
	*httptest.Server
	hits atomic.Int32
}

// serveGit serves the project's repositories over HTTP, and counts connections.
// Those under /private/ want the secret as a password.
func (f *fixture) serveGit() *server {
	git, err := exec.LookPath("git")
	f.check(err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + f.Dir, "GIT_HTTP_EXPORT_ALL=1"}, Stderr: io.Discard,
	}
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); strings.HasPrefix(r.URL.Path, "/private/") && password != secret {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if strings.HasSuffix(r.URL.Path, "/info/refs") {
			s.hits.Add(1)
		}
		backend.ServeHTTP(w, r)
	}))
	f.t.Cleanup(s.Close)
	return s
}

// serveTLS serves handler at an https URL that the project trusts, and counts requests.
func (f *fixture) serveTLS(handler http.Handler) *server {
	s := &server{}
	s.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.hits.Add(1)
		handler.ServeHTTP(w, r)
	}))
	f.t.Cleanup(s.Close)
	f.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
	f.Env = append(f.Env, "SSL_CERT_FILE="+f.Path("ca.pem"))
	return s
}

// pack makes a tgz or zip, by its name, of a plugin whose one skill has the given body.
func (f *fixture) pack(name, body string) {
	f.t.Helper()
	f.publish("packed", body)
	f.git("packed", "archive", "--prefix=package/", "-o", f.Path(name), "HEAD")
}
