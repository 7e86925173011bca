package sources

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/ir/tree"
)

func catalogOf(entries ...string) string {
	return `{"name": "m", "plugins": [` + strings.Join(entries, ",\n") + `]}`
}

// use declares the marketplace "m", and a bundle for each of its plugins.
func (f *fixture) use(location string, plugins ...string) {
	var bundles strings.Builder
	for _, name := range plugins {
		fmt.Fprintf(&bundles, "bundle %q { marketplace = \"m\" }\n", name)
	}
	f.config("marketplace \"m\" { %s }\n%s", location, &bundles)
}

func TestTwentyPluginsCostOneFetch(t *testing.T) {
	f := newFixture(t)
	var names, entries []string
	for i := range 20 {
		name := fmt.Sprintf("p%02d", i)
		names, entries = append(names, name), append(entries, fmt.Sprintf(`{"name": %q, "source": "./%[1]s"}`, name))
		f.writeAll("m/"+name, map[string]string{"skills/s/SKILL.md": skill("one"), ".claude-plugin/plugin.json": `{"name": "p", "version": "1.0.0"}`})
	}
	f.commit("m", map[string]string{catalog: catalogOf(entries...)})
	s := f.serveGit()
	f.use(fmt.Sprintf("git = %q", s.URL+"/m"), names...)
	f.MustRun("build")
	f.MustRun("build")
	f.equal("fetches", s.hits.Load(), int32(1))

	// The version stays as it was: it is only a label.
	before := strings.Split(f.Read("bundles.lock.json"), "\n")
	f.commit("m", map[string]string{"p07/skills/s/SKILL.md": skill("two"), "p08/skills/s/SKILL.md": skill("two")})
	f.MustRun("update", "p07")
	changed := map[string]bool{}
	var owner string
	for i, line := range strings.Split(f.Read("bundles.lock.json"), "\n") {
		if strings.HasPrefix(line, `    "`) {
			owner = strings.Trim(line, ` ":{`)
		}
		if line != before[i] {
			changed[owner] = true
		}
	}
	f.equal("the bundles whose lines changed", changed, map[string]bool{"p07": true})

	f.remove(f.Cache)
	s.hits.Store(0)
	f.MustRun("build", "--locked")
	f.equal("fetches of two commits", s.hits.Load(), int32(2))
	f.wantSkill("p07", "two")
	f.wantSkill("p08", "one")
}

func TestEveryKindOfEntry(t *testing.T) {
	f := newFixture(t)
	pinned := f.commit("owner/repo", map[string]string{"skills/s/SKILL.md": skill("old"), "sub/skills/s/SKILL.md": skill("sub")})
	f.publish("owner/repo", "new")
	f.pack("p.zip", "zipped")
	s, files := f.serveGit(), f.serveTLS(http.FileServer(http.Dir(f.Dir)))
	f.git(".", "config", "--global", "url."+s.URL+"/.insteadOf", "https://github.com/")
	f.Env = append(f.Env, "GIT_ALLOW_PROTOCOL=http")
	archive := `{"name": %q, "source": {"source": "archive", "url": "` + files.URL + `/p.zip", "sha256": %q}}`
	f.commit("m", map[string]string{"local/skills/s/SKILL.md": skill("local"), catalog: catalogOf(
		`{"name": "local", "source": "./local"}`,
		`{"name": "github", "source": {"source": "github", "repo": "owner/repo"}}`,
		fmt.Sprintf(`{"name": "url", "source": {"source": "url", "url": "%s/owner/repo", "ref": "main", "sha": %q}}`, s.URL, pinned),
		`{"name": "subdir", "source": {"source": "git-subdir", "url": "owner/repo", "path": "sub"}}`,
		fmt.Sprintf(archive, "archive", tree.SumOf([]byte(f.Read("p.zip"))).Hex()),
		fmt.Sprintf(archive, "swapped", tree.SumOf(nil).Hex()),
		`{"name": "command", "source": {"source": "command", "command": "touch ran"}}`,
		`{"name": "future", "source": {"source": "telepathy"}}`,
	)})
	location := fmt.Sprintf("git = %q", s.URL+"/m")
	f.use(location, "local", "github", "url", "subdir", "archive")
	f.MustRun("build")
	f.equal("fetches", s.hits.Load(), int32(3))
	f.publish("owner/repo", "newer")
	f.remove(f.Cache)
	f.MustRun("build", "--locked")
	for name, body := range map[string]string{"local": "local", "github": "new", "url": "old", "subdir": "sub", "archive": "zipped"} {
		f.wantSkill(name, body)
	}
	for name, want := range map[string]string{"swapped": "pin-mismatch", "command": "shell command", "future": "telepathy"} {
		f.use(location, name)
		f.MustFail(want, "build")
	}
}

func TestAnEntryThatMovesItsPin(t *testing.T) {
	f := newFixture(t)
	f.use(`path = "m"`, "p")
	for i, body := range []string{"one", "two"} {
		commit := f.publish("repo", body)
		f.Write("m/"+catalog, catalogOf(fmt.Sprintf(`{"name": "p", "source": {"source": "url", "url": %q, "sha": %q}}`, f.fileURL("repo"), commit)))
		if i > 0 {
			f.MustFail("source-not-locked", "build", "--locked")
		}
		f.MustRun("build")
		f.wantSkill("p", body)
	}
}

func TestPluginsDefinedByTheirEntries(t *testing.T) {
	f := newFixture(t)
	f.writeAll("m", map[string]string{"skills/a/SKILL.md": skill(""), "skills/b/SKILL.md": skill(""), "lsp/README.md": ""})
	list := func(description string) {
		f.Write("m/"+catalog, catalogOf(
			`{"name": "a", "source": "./", "strict": false, "skills": ["./skills/a"]}`,
			`{"name": "b", "source": "./", "strict": false, "skills": ["./skills/b"]}`,
			`{"name": "lsp", "source": "./lsp", "strict": false, "description": "`+description+`",
			  "lspServers": {"go": {"command": "gopls", "extensionToLanguage": {".go": "go"}}}}`,
		))
	}
	list("before")
	f.use(`path = "m"`, "a", "b", "lsp")
	f.MustRun("build")
	for _, name := range []string{"a", "b"} {
		f.equal("the content of "+name, slices.Collect(maps.Keys(f.locked(name).Content)), []string{"skill:" + name})
	}
	before := f.locked("lsp")
	f.equal("the server", before.LSPServers["go"].Command, "gopls")
	list("after")
	f.MustFail("lsp", "build", "--locked")
	if f.MustRun("build"); f.locked("lsp").Marketplace.EntryDigest == before.Marketplace.EntryDigest {
		t.Error("the lock did not change with the entry")
	}
}

func TestARemoteCatalogueIsNotTrusted(t *testing.T) {
	f := newFixture(t)
	f.publish("mine", secret)
	s, marker := f.serveGit(), f.Path("ran")
	f.git(".", "config", "--global", "protocol.ext.allow", "always")
	git := func(url, ref string) string { return fmt.Sprintf(`{"source": "url", "url": %q, "ref": %q}`, url, ref) }
	tests := []struct{ source, want string }{
		{git(f.fileURL("mine"), ""), "untrusted-source"},
		{git(f.Path("mine"), ""), "untrusted-source"},
		{`{"source": "npm", "package": "p", "registry": "` + s.URL + `"}`, "untrusted-source"},
		{`{"source": "npm", "package": "../p", "registry": "` + s.URL + `"}`, "bad-source"},
		{git("ext::touch "+marker, ""), "bad-source"},
		{git("--upload-pack=touch "+marker, ""), "bad-source"},
		{git(s.URL+"/m", "--upload-pack=touch "+marker), "bad-source"},
		{git("../mine", ""), "source-outside-marketplace"},
		{fmt.Sprintf("%q", f.Path("mine")), "source-outside-marketplace"},
		{`{"source": "archive", "url": "mine.zip"}`, "invalid-entry"},
		{`"./link"`, "leads out of the source"},
	}
	var entries []string
	for i, test := range tests {
		entries = append(entries, fmt.Sprintf(`{"name": "p%d", "source": %s}`, i, test.source))
	}
	f.link(f.Path("mine"), "m/link")
	f.commit("m", map[string]string{catalog: catalogOf(entries...)})
	for i, test := range tests {
		f.use(fmt.Sprintf("git = %q", s.URL+"/m"), fmt.Sprint("p", i))
		f.MustFail(test.want, "build")
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("the catalogue ran a command")
	}
}

func TestAllowedSourceHosts(t *testing.T) {
	f := newFixture(t)
	f.publish("repo", "allowed")
	s := f.serveGit()
	f.Write("m/"+catalog, catalogOf(
		`{"name": "git", "source": {"source": "url", "url": "`+s.URL+`/repo"}}`,
		`{"name": "npm", "source": {"source": "npm", "package": "p", "registry": "`+s.URL+`"}}`,
	))
	declare := func(source, allowed string) {
		f.config("marketplace \"m\" { path = \"m\" }\nbundle \"p\" {\n%s\n}\npolicy { allowed_source_hosts = [%s] }", source, allowed)
	}
	direct := fmt.Sprintf("git = %q", s.URL+"/repo")
	for _, source := range []string{direct, "marketplace = \"m\"\nplugin = \"git\"", "marketplace = \"m\"\nplugin = \"npm\""} {
		declare(source, `"*.example.com"`)
		f.MustFail("policy-source-host", "build")
	}
	f.MustFail("policy-source-host", "marketplace", "list", s.URL+"/repo")
	f.equal("fetches", s.hits.Load(), int32(0))
	declare(direct, `"127.0.0.*"`)
	f.MustRun("build")
	declare(direct, "")
	f.MustFail("policy-source-host", "build", "--offline")
}

func TestAMarketplaceInAnArchive(t *testing.T) {
	f := newFixture(t)
	f.link("../skills", "m/p/skills")
	f.writeAll("m", map[string]string{"skills/s/SKILL.md": skill("wrapped"), catalog: catalogOf(`{"name": "p", "source": "./p"}`)})
	f.exec(".", "tar", "-czf", "m.tgz", "m")
	f.use(`archive = "m.tgz"`, "p")
	f.MustRun("build")
	f.wantSkill("p", "wrapped")
}
