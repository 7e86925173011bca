//go:build e2e

package python

import (
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir/lockfile"
)

const onePlatform = `platforms = ["linux/amd64"]` + "\n"

func TestALaunchedPackageIsNotHeldBackToFitEveryEnvironment(t *testing.T) {
	r := newResolving(t, map[string]string{
		"bundles.hcl": onePlatform + languageServer("a", "modern") + languageServer("b", "built") + languageServer("c", "--with=dep<2", "held"),
	}, plainWheel("modern", "1.0"), plainWheel("modern", "2.0", "Requires-Python: >=3.12"),
		plainWheel("built", "1.0"), plainWheel("built", "2.0", "Requires-Dist: source"),
		plainWheel("held", "1.0"), plainWheel("held", "2.0", "Requires-Dist: dep>=2"), plainWheel("dep", "1.0"), plainWheel("dep", "2.0"))
	r.index.AddFile("source", "source-1.0.tar.gz", sdistThatRuns(t, r.Path("ran")))

	harness.WantIn(t, r.MustRun("pin").Stderr, `server "a" will not start on Python 3.11`+"\n", `"b" downloads code at launch that cannot be pinned`)
	harness.WantIn(t, r.Read(lockfile.FileName), "modern-2.0-", "held-1.0-")
	harness.WantNotIn(t, r.Read(lockfile.FileName), "modern-1.0-", "built-1.0-")

	r.Write("bundles.hcl", onePlatform+`python = ["3.11", "3.12"]`+"\n"+languageServer("a", "modern"))
	harness.WantNotIn(t, r.MustRun("pin").Stderr, "warning")
	harness.WantIn(t, r.Read(lockfile.FileName), "modern-1.0-")
	harness.WantNotIn(t, r.Read(lockfile.FileName), "modern-2.0-")
}

func TestAnIndexThatGivesAnotherKindOfDigestServes(t *testing.T) {
	r := newResolving(t, map[string]string{"bundles.hcl": onePlatform + languageServer("s", "plain")})
	wheel := plainWheel("plain", "1.0")
	archive := wheel.Bytes(t)
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if strings.HasSuffix(req.URL.Path, ".whl") {
			_, _ = w.Write(archive) // The client reports a broken connection.
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<a href="%s#sha512=%x">%[1]s</a>`, wheel.File(), sha512.Sum512(archive))
	}))
	t.Cleanup(index.Close)
	r.Env = append(r.Env, "UV_DEFAULT_INDEX="+index.URL)
	r.MustRun("pin")
	harness.WantIn(t, r.Read(lockfile.FileName), wheel.Locked(t).Digest.String())
}

func TestAFoldersExtrasArePinned(t *testing.T) {
	r := newResolving(t, map[string]string{
		"bundles.hcl": oneBundle, "b/.mcp.json": launching(map[string]string{"s": "uvx --from @/app[my_server] app"}),
		"b/app/pyproject.toml": "[project]\nname = 'app'\nversion = '1'\nscripts = { app = 'app:main' }\n" +
			"[project.optional-dependencies]\nMy-Server = ['tiny', 'app[base]']\nbase = ['more', 'app[my-server]']\nunused = ['absent']\n",
		"b/app/app.py": "from tiny import main\n",
	})
	r.MustRun("pin")
	r.MustRun("build")
	harness.WantIn(t, r.MustRun("call", "s__versions", "{}").Stdout, "<app=1 more=1.0 tiny=1.0>")
}
