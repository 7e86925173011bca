package ship

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// standInUV answers as uv does, with the file that $RESOLVED names. It has no wheels for Windows.
const standInUV = `#!/bin/sh
case "$*" in
"python find"*+gil) [ -z "$NO_PYTHON" ] || { echo "error: $NO_PYTHON" >&2; exit 2; }; echo /usr/bin/python3 ;;
*--exclude-newer*) echo "was given a date" >&2; exit 2 ;;
*windows*) printf 'error: No solution found when resolving dependencies\n  cause: Because words has no wheels for Windows\n' >&2; exit 1 ;;
*--only-binary=:all:*) while read -r line; do echo "$line"; done <"$RESOLVED" ;;
*) exit 2 ;;
esac
`

// wordsByUVX declares a language server, which pin does not have to start.
const wordsByUVX = `
lsp_server "words" {
  command = "uvx"
  args    = ["words"]
  extension_to_language = { ".txt" = "text" }
}
`

// withStandInUV returns a project with nothing but uv on its PATH, and a function that publishes a version.
func withStandInUV(t *testing.T, config string) (p *harness.Project, release func(version string)) {
	p = harness.NewProject(t, map[string]string{"bundles.hcl": config, "../bin/uv": standInUV})
	if err := os.Chmod(p.Path("../bin/uv"), 0o755); err != nil {
		t.Fatal(err)
	}
	index := harness.NewPythonIndex(t, harness.JSONPages)
	p.UseIndex(index)
	p.Env = append(p.Env, "RESOLVED="+p.Path("../resolved.toml"), "PATH="+p.Path("../bin"))
	return p, func(version string) {
		wheel := harness.Wheel{Name: "words", Version: version, Scripts: map[string]string{"words": "words:main"}}
		index.Add(wheel)
		p.Write("../resolved.toml", fmt.Sprintf("[[packages]]\nname = 'words'\nversion = %q\nwheels = [{ url = '%s/%s', hashes = { sha256 = %q } }]\n",
			version, index.URL, wheel.File(), wheel.Locked(t).Digest.Hex()))
	}
}

func TestWheelsStayPinnedUntilUpdatedOrStale(t *testing.T) {
	t.Parallel()
	const strict = wordsByUVX + "policy { require_pinned = true }\n"
	p, release := withStandInUV(t, strict)
	release("1.0")
	p.MustFail("downloads its Python packages at launch", "build")
	harness.WantIn(t, p.MustRun("pin").Stderr, `server "words" will not start on windows/amd64`+"\n")
	harness.WantIn(t, p.Read("bundles.lock.json"), "words-1.0-py3-none-any.whl", "darwin/arm64/3.14")
	harness.WantNotIn(t, p.Read("bundles.lock.json"), "windows", "127.0.0.1")

	release("2.0")
	p.MustRun("pin")
	harness.WantIn(t, p.Run("outdated").Stdout, "1.0 -> 2.0")
	p.MustRun("update")
	harness.WantIn(t, p.Read("bundles.lock.json"), "words-2.0-py3-none-any.whl")

	for setting, wanted := range map[string]string{`python = ["3.12"]`: "for Python 3.12", `platforms = ["linux/arm64"]`: "on linux/arm64"} {
		p.Write("bundles.hcl", strict+setting)
		p.MustFail(`"words" is pinned, and "words, `+wanted+`" is wanted now`, "build")
	}
	p.Write("bundles.hcl", strict)
	p.Env = append(p.Env, "PATH="+t.TempDir())
	p.MustRun("build", "--locked", "--strict")
}

func TestADeclaredPlatformWithoutWheelsFloats(t *testing.T) {
	t.Parallel()
	p, release := withStandInUV(t, wordsByUVX+`platforms = ["linux/amd64", "windows/amd64"]`)
	release("1.0")
	harness.WantIn(t, p.MustRun("pin").Stderr, "floating-launcher", "words has no wheels for Windows", `take "windows/amd64" out`)
	harness.WantNotIn(t, p.Read("bundles.lock.json"), ".whl")
}

func TestAMissingUVStaysWithItsServer(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{"bundles.hcl": wordsByUVX + "mcp_server \"other\" { command = \"" + harness.Build(t, "./golden/gateway/mock") + "\" }\n"})
	p.Env = append(p.Env, "PATH="+t.TempDir())
	stderr := p.MustFail(`cannot resolve the Python packages of server "words": uv is not installed`, "pin").Stderr
	harness.WantNotIn(t, stderr, "npm")
	harness.WantIn(t, p.Read("bundles.lock.json"), `"pins"`)
}

func TestResolvingNeedsAPythonWithTheGIL(t *testing.T) {
	t.Parallel()
	p, _ := withStandInUV(t, wordsByUVX)
	for request, want := range map[string]string{
		"CPython 3+gil": "a CPython that is not free-threaded is not installed", "executable name `cpython3+gil`": "uv 0.9.8 or later is not installed",
	} {
		p.Env = append(p.Env, "NO_PYTHON=No interpreter found for "+request)
		p.MustFail(want, "pin")
	}
}

func TestPythonVersionsAreQuoted(t *testing.T) {
	t.Parallel()
	for file, config := range map[string]string{"bundles.hcl": `python = [3.10, "3.12.1"]`, "bundles.jsonnet": `{ python: [3.10, '3.12.1'] }`} {
		result := harness.NewProject(t, map[string]string{file: config}).MustFail(`put it in quotes, as in "3.10"`, "build")
		harness.WantIn(t, result.Stderr, `cannot be "3.12.1"`)
	}
}

func TestABundleCannotLiftTheLimitOnNewReleases(t *testing.T) {
	t.Parallel()
	p, release := withStandInUV(t, strings.Replace(wordsByUVX, `["words"]`, `["--exclude-newer=2999-01-01", "words"]`, 1))
	release("1.0")
	p.MustFail("was given a date", "pin")
	p.Env = append(p.Env, "UV_EXCLUDE_NEWER=7 days")
	p.MustRun("pin")
}
