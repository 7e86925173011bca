package pyindex

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/compiler/cache"
	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir/tree"
)

// The "+" of its version is escaped in links.
var wheel = harness.Wheel{Name: "Demo.Server", Version: "1.0+cpu"}

// configure hides this machine's configuration behind a home with these variables and files.
// HOME in a value stands for that folder.
func configure(t *testing.T, env, files map[string]string) {
	t.Helper()
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "UV_") || strings.HasPrefix(name, "PIP_") || strings.HasPrefix(name, "XDG_") || name == "NETRC" || name == "SSL_CERT_FILE" {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, "bin"))
	saved := etcDir
	etcDir = filepath.Join(home, "etc")
	t.Cleanup(func() { etcDir = saved })
	for name, value := range env {
		t.Setenv(name, strings.ReplaceAll(value, "HOME", home))
	}
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
}

func fetch(t *testing.T) error {
	t.Helper()
	_, err := New(Options{CacheDir: t.TempDir()}).Wheel(t.Context(), wheel.Project(), wheel.Locked(t))
	return err
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// Nothing is fetched here, so the hosts need not exist.
func TestWhichIndexesAreAsked(t *testing.T) {
	type m = map[string]string
	const userUV, userPip = ".config/uv/uv.toml", ".config/pip/pip.conf"
	const uv = "#!/bin/sh\necho --index-url http://uv-default"
	const pip = "#!/bin/sh\necho '--proxy http://no\n  -i, --index-url <url>  Base URL (default\n  http://pip-default/simple). More'"
	for name, c := range map[string]struct {
		env, files m
		want       string
	}{
		"uv's own default":  {files: m{"bin/uv": uv}, want: "http://uv-default"},
		"pip's own default": {files: m{"bin/uv": "#!/bin/sh\nexit 2", "bin/python3": pip}, want: "http://pip-default/simple"},
		"uv's variables": {
			env:  m{"UV_DEFAULT_INDEX": "main=http://d", "UV_INDEX_URL": "http://old", "UV_INDEX": "http://a?k=v b=http://b", "UV_EXTRA_INDEX_URL": "http://c"},
			want: "http://a?k=v http://b http://c http://d",
		},
		"uv's files add to them": {
			env: m{"UV_INDEX": "http://a"},
			files: m{
				userUV:           "[[index]]\nurl = 'http://b'\n[[index]]\nurl = 'http://only-assigned'\nexplicit = true\n[pip]\nindex-url = 'http://d'",
				"etc/uv/uv.toml": "index-url = 'http://overridden'\nextra-index-url = ['http://c']",
			},
			want: "http://a http://b http://c http://d",
		},
		"UV_CONFIG_FILE":           {m{"UV_CONFIG_FILE": "HOME/x"}, m{"x": "[[index]]\nurl = 'http://x'\ndefault = true", userUV: "extra-index-url = ['http://no']"}, "http://x"},
		"UV_NO_CONFIG":             {m{"UV_NO_CONFIG": "yes"}, m{userUV: "index-url = 'http://no'", "bin/uv": uv}, "http://uv-default"},
		"uv's default ends it":     {m{"UV_INDEX_URL": "http://uv", "PIP_EXTRA_INDEX_URL": "http://no"}, nil, "http://uv"},
		"pip's default completes":  {m{"UV_INDEX": "http://uv", "PIP_INDEX_URL": "http://pip"}, m{userPip: "[global]\nindex-url = http://no"}, "http://uv http://pip"},
		"PIP_CONFIG_FILE":          {m{"PIP_CONFIG_FILE": "HOME/x"}, m{"x": "[global]\nindex-url=http://x", userPip: "[global]\nextra-index-url=http://no"}, "http://x"},
		"pip's files are disabled": {m{"PIP_CONFIG_FILE": os.DevNull}, m{"etc/pip.conf": "[global]\nindex-url=http://no", "bin/uv": uv}, "http://uv-default"},
		"pip's files as typed": {
			files: m{
				"etc/pip.conf": "[global]\nindex-url = http://overridden\n[install]\nextra-index-url =\n  http://a\n  # http://no\n\n\thttp://b\n",
				userPip:        "\ufeff; mine\r\n[global]\r\n  Index_URL: http://c\r\n  timeout = 5\r\n[search]\r\nindex-url = http://no\r\n",
			},
			want: "http://a http://b http://c",
		},
	} {
		t.Run(name, func(t *testing.T) {
			configure(t, c.env, c.files)
			config, err := loadConfiguration()
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, index := range config.indexes {
				got = append(got, index.url.String())
			}
			if !slices.Equal(got, strings.Fields(c.want)) {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestWithNoDefaultTheExtraIndexesStillServe(t *testing.T) {
	empty := serve(t, http.NotFound)
	configure(t, map[string]string{"UV_INDEX": empty.URL}, nil)
	if err := fetch(t); !errors.Is(err, errNoDefault) {
		t.Errorf("got %v, want %v", err, errNoDefault)
	}
	configure(t, map[string]string{"UV_INDEX": harness.NewPythonIndex(t, harness.JSONPages, wheel).URL}, nil)
	if err := fetch(t); err != nil {
		t.Error(err)
	}
}

func TestConfigurationThatCannotBeFollowedIsAnError(t *testing.T) {
	for content, want := range map[string]string{
		"\nindex-url = http://u:hunter2secret@a":       "uv.toml:2",
		"index-url = './wheels'":                       "uv.toml names a Python index that is not an http or https URL",
		"[[index]]\nurl = 'http://a'\nformat = 'flat'": "uv.toml names a flat index",
		"no-index = true":                              "uv.toml sets no-index",
	} {
		configure(t, nil, map[string]string{".config/uv/uv.toml": content})
		_, err := New(Options{}).Environ()
		harness.WantIn(t, fmt.Sprint(err), want)
		harness.WantNotIn(t, fmt.Sprint(err), "hunter2")
	}
}

func TestUVIsGivenTheSameIndexesAndNothingElse(t *testing.T) {
	configure(t, map[string]string{
		"PIP_INDEX_URL": "http://me:p%40ss@b/simple", "UV_INDEX": "http://a", "UV_FIND_LINKS": "elsewhere", "UV_HTTP_TIMEOUT": "9",
	}, nil)
	env, err := New(Options{}).Environ()
	if err != nil {
		t.Fatal(err)
	}
	got := slices.Sorted(slices.Values(slices.DeleteFunc(env, func(v string) bool { return !strings.HasPrefix(v, "UV_") || strings.HasSuffix(v, "=") })))
	want := []string{
		"UV_DEFAULT_INDEX=index1=http://b/simple", "UV_HTTP_TIMEOUT=9", "UV_INDEX=index0=http://a",
		"UV_INDEX_INDEX1_PASSWORD=p@ss", "UV_INDEX_INDEX1_USERNAME=me", "UV_NO_CONFIG=1", "UV_SYSTEM_CERTS=1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWheelIsFetchedOnceAndVerified(t *testing.T) {
	for _, format := range []harness.PageFormat{harness.JSONPages, harness.HTMLPages} {
		empty, index := harness.NewPythonIndex(t, format), harness.NewPythonIndex(t, format, wheel)
		configure(t, map[string]string{"UV_INDEX": empty.URL, "UV_DEFAULT_INDEX": index.URL + "/"}, nil)
		dir, locked := t.TempDir(), wheel.Locked(t)
		online, offline := New(Options{CacheDir: dir}), New(Options{CacheDir: dir, Offline: true})
		if _, err := offline.Wheel(t.Context(), wheel.Project(), locked); !errors.Is(err, cache.ErrMissing) {
			t.Errorf("offline: got %v, want ErrMissing", err)
		}
		for _, client := range []*Client{online, online, offline} {
			if file, err := client.Wheel(t.Context(), wheel.Project(), locked); err != nil || file.Sum != locked.Digest {
				t.Errorf("got %s, %v", file.Sum, err)
			}
		}
		if requests := index.Requests(); len(requests) != 2 {
			t.Errorf("want one page and one file, got %v", requests)
		}

		locked.Digest = tree.SumOf(nil)
		if _, err := online.Wheel(t.Context(), wheel.Project(), locked); !errors.Is(err, cache.ErrMismatch) {
			t.Errorf("got %v, want ErrMismatch", err)
		}
		locked.File = "other.whl"
		_, err := online.Wheel(t.Context(), wheel.Project(), locked)
		harness.WantIn(t, fmt.Sprint(err), "not listed by", "(from UV_INDEX) or", "(from UV_DEFAULT_INDEX)")
		_, err = online.Wheel(t.Context(), "../admin", locked)
		harness.WantIn(t, fmt.Sprint(err), "not the normalized name")
	}
}

func TestLinksAreRelativeToWhereThePageWasFound(t *testing.T) {
	index := harness.NewPythonIndex(t, harness.JSONPages, wheel)
	for name, page := range map[string]http.HandlerFunc{
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, index.URL+r.URL.Path, http.StatusFound)
		},
		"a base": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "<BASE href='%s/../files/demo-server/'><A data-x=\"&gt;\" HREF=%s?a=1&amp;b=2>download</A>", index.URL, wheel.File())
		},
	} {
		configure(t, map[string]string{"UV_DEFAULT_INDEX": serve(t, page).URL}, nil)
		if err := fetch(t); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCredentialsReachOnlyTheirOwnOrigin(t *testing.T) {
	type m = map[string]string
	const password = "hunter2 secret"
	index := harness.NewPythonIndex(t, harness.HTMLPages, wheel)
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("another origin was sent the credentials")
		}
		index.ServeHTTP(w, r)
	})
	private := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch user, got, _ := r.BasicAuth(); {
		case user != "me" || got != password:
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasPrefix(r.URL.Path, "/files/"):
			http.Redirect(w, r, storage.URL+r.URL.Path, http.StatusFound)
		case strings.HasPrefix(r.URL.Path, "/linking/"):
			fmt.Fprintf(w, `<a href="%s/files/demo-server/%s">`, storage.URL, wheel.File())
		default:
			index.ServeHTTP(w, r)
		}
	})
	withUser := func(password string) string {
		return strings.Replace(private.URL, "//", "//"+url.UserPassword("me", password).String()+"@", 1)
	}
	for _, path := range []string{"/simple", "/linking"} {
		for name, c := range map[string]struct{ env, files m }{
			"in the URL": {env: m{"PIP_INDEX_URL": withUser(password) + path}},
			"named":      {env: m{"UV_DEFAULT_INDEX": "my-corp=" + private.URL + path, "UV_INDEX_MY_CORP_USERNAME": "me", "UV_INDEX_MY_CORP_PASSWORD": password}},
			"netrc": {m{"UV_DEFAULT_INDEX": private.URL + path}, m{
				".netrc": "# machine 127.0.0.1\nmachine 127.0.0.1\n login me\n password \"" + password + "\"\nmachine other login a password default",
			}},
			"netrc's default": {m{"UV_DEFAULT_INDEX": private.URL + path, "NETRC": "HOME/n"}, m{"n": `default login me password "` + password + `"`}},
		} {
			t.Run(name, func(t *testing.T) {
				configure(t, c.env, c.files)
				if err := fetch(t); err != nil {
					t.Error(err)
				}
			})
		}
	}

	next := harness.NewPythonIndex(t, harness.JSONPages, wheel)
	configure(t, m{"UV_INDEX": withUser("wrong-password") + "/simple", "UV_DEFAULT_INDEX": next.URL}, nil)
	said := fmt.Sprint(fetch(t), New(Options{}).RedactError(errors.New("uv said wrong-password")))
	harness.WantIn(t, said, "(from UV_INDEX): the server answered 401", "uv said REDACTED")
	harness.WantNotIn(t, said, "wrong-password")
	if requests := next.Requests(); len(requests) > 0 {
		t.Errorf("after a refusal the next index was asked for %v", requests)
	}
}

func TestPrivateCertificate(t *testing.T) {
	index := harness.NewPythonIndex(t, harness.JSONPages, wheel)
	mux := http.NewServeMux()
	mux.Handle("/", index)
	mux.HandleFunc("/downgrading/", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<a href="%s/../files/demo-server/%s">`, index.URL, wheel.File())
	})
	server := httptest.NewTLSServer(mux)
	defer server.Close()
	files := map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))}
	// Go reads SSL_CERT_FILE once in a process, so the cases that set it come last.
	for _, c := range []struct{ variable, path, want string }{
		{"UNRELATED", "/simple", "certificate"},
		{"PIP_CERT", "/simple", "<nil>"},
		{"SSL_CERT_FILE", "/simple", "<nil>"},
		{"SSL_CERT_FILE", "/downgrading", "lists a URL that is not https"},
	} {
		configure(t, map[string]string{"PIP_INDEX_URL": server.URL + c.path, c.variable: "HOME/ca.pem"}, files)
		harness.WantIn(t, fmt.Sprint(fetch(t)), c.want)
	}
}
