package python

import (
	"errors"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/compiler/source/pyindex"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

const (
	appProject = "[project]\nname = 'My.App'\nversion = '1.0'\ndependencies = ['a']\nscripts = { serve = 'my_app.cli:main' }\n[build-system]\n"
	appLock    = "[[package]]\nname = 'my-app'\nsource = { editable = '.' }\n"
)

func launcherFiles() map[string]string {
	return map[string]string{
		"inline.py":        "\ufeff#!/usr/bin/env python\r\n# /// script\r\n# requires-python = '>= 3.12'\r\n#\r\n# dependencies = ['a', 'b<2']\r\n# ///\r\n",
		"locked.py":        "# /// script\n# dependencies = ['a']\n# ///\n",
		"locked.py.lock":   "version = 1\n",
		"mac.py":           "# /// script\r# dependencies = ['a']\r# ///\r",
		"plain.py":         "print()\n",
		"empty.py":         "# /// script\n# dependencies = []\n# ///\n",
		"indexed.py":       "# /// script\n# dependencies = ['a']\n# [[tool.uv.index]]\n# url = 'https://index.example'\n# ///\n",
		"injected.py":      "# /// script\n# dependencies = [\"a\\n-e .\"]\n# ///\n",
		"trailing.py":      "# /// script\n# dependencies = ['a>=1 --no-binary a']\n# ///\n",
		"broken.py":        "# /// script\n# dependencies = [\n# ///\n",
		"requirements.txt": "# Comment\r\na>=1, \\\r\n  <2  # why\r\n\r\nb; os_name == 'nt'\r\n",
		"options.txt":      "--index-url https://index.example\na\n",

		"app/pyproject.toml": appProject, "app/uv.lock": appLock, "app/src/my_app/cli.py": "", "app/run.py": "",
		"app/inner/pyproject.toml": appProject,
		"flat/pyproject.toml":      appProject, "flat/uv.lock": appLock, "flat/my_app/cli.py": "",
		"odd/pyproject.toml": appProject, "odd/uv.lock": appLock, "odd/lib/my_app/cli.py": "",
		"rust/pyproject.toml": appProject + "build-backend = 'maturin'\n", "rust/uv.lock": appLock,
		"unlocked/pyproject.toml": appProject,
		"bare/pyproject.toml":     "[project]\nname = 'bare'\n",
		"early/uv.toml":           "prerelease = 'allow'\n",
		"set/uv.toml":             "index-url = 'https://index.example'\n",
	}
}

// recognize reads a command line in which "@/" is the bundle's root, and NAME=value before
// the command is a variable, or the cwd.
func recognize(t *testing.T, line string, files map[string]string) (launcher.Launcher, error) {
	t.Helper()
	s := &ir.Server{}
	s.Env = map[string]template.Template{}
	parse := func(word string) template.Template {
		parsed, err := template.Parse(strings.ReplaceAll(word, "@/", bundleRoot+"/"))
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	for word := range strings.FieldsSeq(line) {
		switch name, value, isVariable := strings.Cut(word, "="); {
		case s.Command != nil:
			s.Args = append(s.Args, parse(word))
		case name == "cwd":
			s.Cwd = parse(value)
		case isVariable:
			s.Env[name] = parse(value)
		default:
			s.Command = parse(word)
		}
	}
	var bundle tree.Tree
	for name, data := range files {
		bundle = bundle.With(tree.NewFile(name, []byte(data), false))
	}
	return New(pyindex.New(pyindex.Options{}), nil, nil).Recognize(s, bundle)
}

func TestLaunchersThatCanBePinned(t *testing.T) {
	const app = "project=My.App=1.0 path=@/app/src script=serve=my_app.cli:main "
	for _, c := range []struct{ line, request, runs string }{
		{"uvx a --from x", "a", "-- a --from x"},
		{"uvx -q a@1.2", "a==1.2", "-- a"},
		{"uvx.exe aws.a-b@latest", "aws.a-b", "-- aws.a-b"},
		{"cmd /c uvx a[x,y]@1 ${env.KEY}", "a[x,y]==1", "-- a ${env.KEY}"},
		{"uv -q tool run a>=1,<2", "a>=1,<2", "-- a"},
		{"uvx --from=a@1 --with b[x,y]>1,<2,c -w d serve", "a==1 b[x,y]>1,<2 c d", "-- serve"},
		{"uvx --prerelease allow -p python3.12 a", "a python==3.12.* --prerelease=allow", "-- a"},
		{"UV_PYTHON=3.13 UV_LINK_MODE=copy uvx a", "a python==3.13.*", "-- a"},
		{"UV_PYTHON=3.13 uvx -p 3.12 a", "a python==3.12.*", "-- a"},
		{"UV_PRERELEASE=disallow cwd=@/early uv run --with a a", "a --prerelease=disallow", "otherwise=search -- a"},
		{"uvx --with-requirements @/requirements.txt c", "c a>=1, <2 b; os_name == 'nt'", "-- c"},
		{"uvx --with a python -m a", "a", "-- python -m a"},
		{"uvx --from @/app serve", "a --from=app", app + "-- serve"},
		{"pipx run --spec a==1 serve x", "a==1", "-- serve x"},
		{"pipx run @/inline.py", "a b<2 python>=3.12", "-- python @/inline.py"},
		{"uv run @/inline.py x", "a b<2 python>=3.12", "-- python @/inline.py x"},
		{"cwd=@/app uv run --script ../locked.py", "locked.py.lock@", "-- python ../locked.py"},
		{"uv run @/mac.py", "a", "-- python @/mac.py"},
		{"uv run -qs @/mac.py", "a", "-- python @/mac.py"},
		{"uvx -qqp3.12 -nw b -w=c a", "a b c python==3.12.*", "-- a"},
		{"uv run --with a a-server", "a", "otherwise=search -- a-server"},
		{"uv run --with a @/plain.py", "a", "-- python @/plain.py"},
		{"uv run --project @/app --frozen --extra x serve", "app/uv.lock@", "otherwise=search " + app + "-- serve"},
		{"uv --directory @/app run -m my_app.cli", "app/uv.lock@", "directory=@/app " + app + "-- python -m my_app.cli"},
		{"uv run @/app/run.py", "app/uv.lock@", app + "-- python @/app/run.py"},
		{"cwd=@/flat/my_app uv run serve", "flat/uv.lock@", "otherwise=search " + strings.Replace(app, "app/src", "flat", 1) + "-- serve"},
	} {
		l, err := recognize(t, c.line, launcherFiles())
		if l == nil {
			t.Errorf("%s: not recognized: %v", c.line, err)
			continue
		}
		if got := l.Request(); got != c.request && (!strings.HasSuffix(c.request, "@") || !strings.HasPrefix(got, c.request)) {
			t.Errorf("%s: asks for %q, want %q", c.line, got, c.request)
		}
		replacement, _ := l.Replacement(t.Context(), nil)
		var words []string
		for _, word := range replacement {
			words = append(words, strings.ReplaceAll(word.String(), bundleRoot, "@"))
		}
		if _, got, _ := strings.Cut(strings.Join(words, " "), bootstrapFile+" "); got != c.runs {
			t.Errorf("%s: runs %q, want %q", c.line, got, c.runs)
		}
	}
}

func TestLaunchersThatFetchNothing(t *testing.T) {
	for _, line := range []string{
		"python3 @/inline.py", "uv --version", "uv run @/plain.py", "uv run @/empty.py", "pipx run @/plain.py",
		"uv run --no-project --env-file .env python x.py", "uv run --no-sync serve", "cwd=@/bare uv run python x.py",
	} {
		if l, err := recognize(t, line, launcherFiles()); l != nil || err != nil {
			t.Errorf("%s: got %v, %v", line, l, err)
		}
	}
}

func TestLaunchersThatCannotBePinned(t *testing.T) {
	for line, reason := range map[string]string{
		"uvx": "names no program",
		"uvx --from git+https://code.example/a a":        "comes from git",
		"uvx --with https://code.example/a.whl b":        "not a package in an index",
		"uvx a-1.0.tar.gz":                               "not a package in an index",
		"uvx a@${env.VERSION}":                           "no value until the server starts",
		"uvx --index-url https://index.example a":        "--index-url picks an index",
		"UV_DEFAULT_INDEX=https://index.example uvx a":   "UV_DEFAULT_INDEX picks an index",
		"PIP_INDEX_URL=https://index.example pipx run a": "PIP_INDEX_URL picks an index",
		"uvx --env-file .env a":                          "--env-file changes",
		"uvx --python pypy a":                            `interpreter "pypy"`,
		"uvx --with-requirements @/options.txt a":        "in options.txt",
		"uv run --with-editable . @/plain.py":            "--with-editable changes",
		"uv run @/indexed.py":                            "index in indexed.py picks an index",
		"cwd=@/set uv run --with a a":                    "index-url in set/uv.toml picks an index",
		"uv run @/injected.py":                           "not a package in an index",
		"uv run @/trailing.py":                           "not a package in an index",
		"uv run @/broken.py":                             "metadata of broken.py cannot be read",
		"uv run @/absent.py":                             "no file absent.py",
		"uv run server.py":                               "server.py is outside the bundle",
		"uv run serve":                                   "the project in ${workspace} is outside",
		"uv run --project @/../x --with a serve":         "outside the bundle",
		"uv run --project @/unlocked serve":              "unlocked/pyproject.toml has no uv.lock",
		"uv run --project @/app/inner serve":             "inner/pyproject.toml has no uv.lock",
		"uv run --project @/app --upgrade serve":         "--upgrade changes",
		"uv run --project @/odd serve":                   "neither in its own folder nor in src",
		"uv run --project @/rust serve":                  "has code to compile",
	} {
		_, err := recognize(t, line, launcherFiles())
		if !errors.As(err, new(launcher.UnpinnableError)) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", line, err, reason)
		}
	}
}

func TestRequestFollowsWhatDecidesThePackages(t *testing.T) {
	for _, c := range []struct {
		line, file, from, to string
		stale                bool
	}{
		{"uv run @/inline.py", "inline.py", "b<2", "b<3", true},
		{"uv run @/inline.py", "inline.py", "env python", "env python3", false},
		{"uv run @/locked.py", "locked.py", "['a']", "['a', 'b']", true},
		{"uv run @/locked.py", "locked.py.lock", "1", "2", true},
		{"uv run @/app/run.py", "app/uv.lock", "\n", "\nversion = '2'\n", true},
		{"uv run @/app/run.py", "app/pyproject.toml", "['a']", "['a>1']", true},
		{"uv run @/app/run.py", "app/pyproject.toml", "1.0", "1.1", false},
	} {
		files := launcherFiles()
		before, _ := recognize(t, c.line, files)
		files[c.file] = strings.Replace(files[c.file], c.from, c.to, 1)
		after, _ := recognize(t, c.line, files)
		if stale := before.Request() != after.Request(); stale != c.stale {
			t.Errorf("with %q in %s, stale is %t", c.to, c.file, stale)
		}
	}
}
