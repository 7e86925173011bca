package sources

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

func TestOneDigestFromEverySource(t *testing.T) {
	f := newFixture(t)
	f.link("../../skills", "repo/plugins/p/skills")
	f.commit("repo", map[string]string{
		"skills/s/SKILL.md": skill("linked"), "plugins/p/run.sh": "#!/bin/sh\n", "plugins/p/é/日本語.md": "crlf\r\n", "plugins/p/empty": "",
		"plugins/p/.env": secret, "plugins/p/.DS_Store": "", "plugins/p/.env.example": "KEY=",
	})
	f.exec(".", "tar", "-czf", "p.tgz", "repo")
	f.exec("repo", "tar", "-cf", "../p.tar", ".")
	f.git("repo", "archive", "--prefix=repo-main/", "-o", "../p.zip", "HEAD")
	sources := map[string][2]string{
		"folder": {"path", "./repo"}, "git": {"git", f.fileURL("repo")}, "relative": {"git", "./repo"},
		"tgz": {"archive", "p.tgz"}, "tar": {"archive", "p.tar"}, "zip": {"archive", "p.zip"},
	}
	var config strings.Builder
	for name, source := range sources {
		fmt.Fprintf(&config, "bundle %q {\n%s = %q\nsubdir = \"plugins/p\"\n}\n", name, source[0], source[1])
	}
	f.config("%s", &config)
	f.MustRun("build")
	for name := range sources {
		f.equal("the digest from "+name, f.locked(name).Digest, f.locked("folder").Digest)
		f.equal("the files from "+name, f.shipped(name), []string{".env.example", "empty", "run.sh", "skills/s/SKILL.md", "é/日本語.md"})
		f.equal("the script's mode from "+name, f.dist()["bundles/"+name+"/run.sh"][:10], "-rwxr-xr-x")
	}
}

func TestTheProjectAsItsOwnSource(t *testing.T) {
	f := newFixture(t)
	f.config(`bundle "self" { path = "." }`)
	f.publish(".", "mine")
	f.Write(".env", secret)
	f.Env = append(f.Env, "BUNDLEC_CACHE="+f.Path("cache"))
	f.Write("cache/entry", "")
	f.MustRun("build", "-o", "deep/other")
	f.MustRun("build")
	first := f.dist()
	f.MustRun("build", "--check")
	f.MustRun("build")
	f.equal("the second build", f.dist(), first)
	f.equal("the files", f.shipped("self"), []string{"skills/s/SKILL.md"})
	listing := f.MustRun("inspect", "self").Stdout
	for _, name := range []string{".env", ".git", "dist", "deep/other", "bundles.lock.json"} {
		if !strings.Contains(listing, name) {
			t.Errorf("inspect does not list %s:\n%s", name, listing)
		}
	}
}

func TestWhatTheWorkTreeIgnores(t *testing.T) {
	f := newFixture(t)
	plugin := map[string]string{"skills/s/SKILL.md": skill(""), "debug.log": "", "keep.log": "", "out/main.js": "", "mine.txt": ""}
	f.writeAll("tracked", map[string]string{"skills/s/SKILL.md": skill(""), "forced.log": ""})
	f.commit(".", map[string]string{"README": ""})
	f.commit(".", map[string]string{".gitignore": "\ufeff*.log\r\n!keep.log\r\nout/\r\nvendor/\r\n"})
	for _, dir := range []string{"tracked", "né [w]", "vendor/deep/p", "built"} {
		f.writeAll(dir, plugin)
	}
	f.commit("tracked/clone", map[string]string{".gitignore": "*.key", "a.key": "", "a.log": ""})
	f.check(os.MkdirAll(f.Home+"/.config/git", 0o755))
	f.check(os.WriteFile(f.Home+"/.config/git/ignore", []byte("mine.txt\n"), 0o644))
	f.git(".", "config", "core.fsmonitor", "touch ran")
	f.config(`
bundle "tracked" { path = "tracked" }
bundle "untracked" { path = "né [w]" }
bundle "vendored" { path = "vendor/deep/p" }
bundle "built" {
  path          = "built"
  include_files = ["out"]
  exclude_files = ["*.txt"]
}`)
	// A wrapper counts the processes.
	git, err := exec.LookPath("git")
	f.check(err)
	f.Write("bin/git", fmt.Sprintf("#!/bin/sh\necho >> %q\nexec %q \"$@\"\n", f.Path("calls"), git))
	f.Env = append(f.Env, "PATH="+f.Path("bin")+":"+os.Getenv("PATH"))
	f.MustRun("build")

	const s = "skills/s/SKILL.md"
	f.equal("tracked", f.shipped("tracked"), []string{"clone/.gitignore", "clone/a.log", "forced.log", "keep.log", "mine.txt", s})
	f.equal("untracked", f.shipped("untracked"), []string{"keep.log", "mine.txt", s})
	f.equal("vendored", f.shipped("vendored"), []string{"debug.log", "keep.log", "mine.txt", "out/main.js", s})
	f.equal("built", f.shipped("built"), []string{"keep.log", "out/main.js", s})
	f.equal("git processes, for two work trees", len(f.Read("calls")), 2)
	if _, ran := harness.Files(t, f.Dir)["ran"]; ran {
		t.Error("the work tree's fsmonitor ran")
	}

	f.config(`bundle "vendored" { path = "vendor/deep/p" }`)
	f.MustRun("build")
	f.Env = append(f.Env, "PATH=")
	f.MustFail("git is not installed", "build")
}

func TestAFolderThatOnlyLooksLikeAWorkTree(t *testing.T) {
	f := newFixture(t)
	f.writeAll("p", map[string]string{".git/config": secret, "sub/.git": "gitdir: ../gone", "skills/s/SKILL.md": skill("")})
	f.config(`bundle "p" { path = "p" }`)
	f.MustRun("build")
	f.equal("the files", f.shipped("p"), []string{"skills/s/SKILL.md"})
}

func TestLineEndings(t *testing.T) {
	f := newFixture(t)
	f.commit("repo", map[string]string{"skills/s/SKILL.md": skill("text"), "binary": "\x00\n"})
	f.config("bundle \"folder\" { path = \"clone\" }\nbundle \"git\" { git = %q }", f.fileURL("repo"))
	f.git(".", "clone", "-q", "repo", "clone")
	f.MustRun("build")

	f.git(".", "config", "--global", "core.autocrlf", "true")
	f.remove(f.Path("clone"), f.Cache)
	f.git(".", "clone", "-q", "repo", "clone")
	if stderr := f.MustFail(`"folder" differ from the lock only in their line endings`, "build", "--locked").Stderr; strings.Contains(stderr, `"git"`) {
		t.Errorf("the git bundle changed too:\n%s", stderr)
	}
}

func TestBadLocalSources(t *testing.T) {
	f := newFixture(t)
	f.writeAll(".", map[string]string{"file": secret, "link/skills/s/SKILL.md": skill(""), "pipe/skills/s/SKILL.md": skill("")})
	f.link("../file", "link/out")
	f.exec("pipe", "mkfifo", "fifo")
	f.exec("link", "tar", "-cPf", "../slip.tar", "skills", "../file")
	for declaration, want := range map[string]string{
		`path = "missing"`:             "source-not-found",
		`path = "https://x.example/r"`: "declare a URL with git or archive",
		`git = "repo.git"`:             `a path that starts with "./"`,
		`archive = "missing"`:          "source-not-found",
		`path = "file"`:                "not a folder",
		`archive = "link"`:             "not a file",
		`archive = "pipe/fifo"`:        "not a file",
		`archive = "file"`:             "not a tar, tgz or zip",
		`archive = "slip.tar"`:         `"../file" is refused`,
		`path = "link"`:                `the symlink "out"`,
		`path = "pipe"`:                "special-file",
	} {
		f.config(`bundle "b" { %s }`, declaration)
		f.MustFail(want, "build")
	}
}

// A config's text is in NFC, whatever was typed.
func TestDecomposedNames(t *testing.T) {
	const name = "cafe\u0301"
	f := newFixture(t)
	f.writeAll(name+"/"+name, map[string]string{"skills/s/SKILL.md": skill("found"), name + "/notes.txt": ""})
	f.config("bundle %[1]q {\npath = %[1]q\nsubdir = %[1]q\nexclude_files = [%[1]q]\n}", name)
	f.MustRun("build")
	f.equal("the files", f.shipped("caf\u00e9"), []string{"skills/s/SKILL.md"})
	f.MustRun("remove", name)
}
