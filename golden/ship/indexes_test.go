package ship

import (
	"runtime"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// reportingLauncher stands in for a launcher. It fails, so pin shows what it printed:
// its variables, and the lines of each .npmrc that one names.
const reportingLauncher = `#!/usr/bin/awk -f
BEGIN {
	for (name in ENVIRON) if (name ~ /config$/) {
		while ((getline line <ENVIRON[name]) > 0) printf "<npm_%s>", line >"/dev/stderr"
	} else if (tolower(name) ~ /^(uv|pip|npm)_/) printf "<%s=%s>", name, ENVIRON[name] >"/dev/stderr"
	print "<end>" >"/dev/stderr"
	exit 1
}
`

func TestAFloatingLauncherAsksTheUsersIndexesWithoutTheirLogins(t *testing.T) {
	const login = "https://me:hunter2@"
	files := map[string]string{
		"../home/.config/uv/uv.toml":   "[[index]]\nurl = '" + login + "uv.example'\n",
		"../home/.config/pip/pip.conf": "[global]\nindex-url = " + login + "pip.example\n",
		"../home/.npmrc":               "registry=" + login + "npm.example\n@a:registry=https://a.example\n//a.example/:_authToken=hunter2\n",
	}
	for name, c := range map[string]struct {
		settings, variables string
		files               map[string]string
		want                string
	}{
		"variables": {
			variables: "UV_DEFAULT_INDEX=a=" + login + "uv.example/f@x UV_INDEX_A_PASSWORD=hunter2 npm_config_@a:registry=https://a.example?hunter2 NPM_CONFIG_REGISTRY=" + login + "npm.example",
			want:      "UV_DEFAULT_INDEX=a=https://uv.example/f@x npm_config_@a:registry=https://a.example NPM_CONFIG_REGISTRY=https://npm.example",
		},
		"its own": {
			settings: `env = { UV_INDEX_URL = "own", NPM_CONFIG_REGISTRY = "own" }`, variables: "UV_DEFAULT_INDEX=https://uv.example npm_config_registry=https://npm.example",
			want: "UV_INDEX_URL=own NPM_CONFIG_REGISTRY=own",
		},
		"files that it reads itself": {files: files, want: "UV_INDEX_URL=https://pip.example"},
		"confined": {
			settings: "sandbox {}", files: files,
			want: "UV_EXTRA_INDEX_URL=https://uv.example UV_INDEX_URL=https://pip.example PIP_INDEX_URL=https://pip.example npm_registry=https://npm.example npm_@a:registry=https://a.example",
		},
		"confined with a grant":  {settings: `sandbox { read = ["${home}/.npmrc"] }`, files: map[string]string{"../home/.npmrc": files["../home/.npmrc"]}},
		"confined with no index": {settings: "sandbox {}", files: map[string]string{"../home/.config/uv/uv.toml": "no-index = true"}, want: "UV_OFFLINE=1"},
	} {
		t.Run(name, func(t *testing.T) {
			if strings.HasPrefix(name, "confined") && runtime.GOOS != "linux" {
				t.Skip("only Linux has a sandbox")
			}
			t.Parallel()
			p := harness.NewProject(t, c.files)
			p.Write("bundles.hcl", "mcp_server \"s\" {\ncommand = \"uvx\"\nargs = [\"private.tar.gz\"]\n"+c.settings+"\n}\n")
			p.Write("../bin/uvx", reportingLauncher)
			// These files take the place of any that this machine has.
			p.Write("../etc/uv/uv.toml", "")
			p.Env = append(p.Env, "PATH="+p.Path("../bin"), "XDG_CONFIG_DIRS="+p.Path("../etc"), "npm_config_prefix="+p.Path(".."))
			if c.files["../home/.config/pip/pip.conf"] == "" {
				p.Env = append(p.Env, "PIP_CONFIG_FILE=/dev/null")
			}
			p.Env = append(p.Env, strings.Fields(c.variables)...)

			printed := strings.ReplaceAll(p.MustFail("<end>", "pin").Stderr, "<PIP_CONFIG_FILE=/dev/null>", "")
			for variable := range strings.FieldsSeq(c.want) {
				harness.WantIn(t, printed, "<"+variable+">")
				printed = strings.ReplaceAll(printed, "<"+variable+">", "")
			}
			harness.WantNotIn(t, strings.ToLower(printed), "<uv_", "<pip_", "<npm_")
		})
	}
}

func TestOnlyAFloatingServerLearnsOfTheUsersIndexes(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, map[string]string{
		"bundles.hcl": "mcp_server \"fixed\" { command = \"installed\" }\nmcp_server \"floats\" {\ncommand = \"sh\"\nargs = [\"-c\", \"uvx private\"]\n}\n",
	})
	p.Write("../bin/installed", reportingLauncher)
	p.Write("../bin/uvx", reportingLauncher)
	p.Env = append(p.Env, "PATH="+p.Path("../bin")+":/bin", "UV_DEFAULT_INDEX=https://uv.example/hunter2/simple")
	harness.WantNotIn(t, p.MustFail("<end>", "pin", "fixed").Stderr, "uv.example")
	p.MustFail("uv.example", "pin", "floats")

	p.Write("bundles.hcl", p.Read("bundles.hcl")+"target \"codex\" {}\n")
	p.MustRun("build")
	entries := p.Read("dist/targets/codex/plugins/bundles/.mcp.json")
	if n := strings.Count(entries, "UV_DEFAULT_INDEX"); n != 1 {
		t.Errorf("Codex forwards the variable to %d servers, want the floating one alone:\n%s", n, entries)
	}
}

func TestTheLimitOnNewReleasesMayBeInTheUsersFile(t *testing.T) {
	t.Parallel()
	p, _ := withStandInUV(t, strings.Replace(wordsByUVX, `["words"]`, `["--exclude-newer=2999-01-01", "words"]`, 1))
	p.Write("../bin/uv", "#!/bin/sh\n[ $1 = python ] || { echo \"<$UV_EXCLUDE_NEWER> $*\" >&2; exit 2; }\n")
	p.Write("../uv.toml", "exclude-newer = '7 days'\nexclude-newer-package = { ours = false }\n")
	p.Env = append(p.Env, "UV_CONFIG_FILE="+p.Path("../uv.toml"))
	stderr := p.MustFail("<7 days>", "pin").Stderr
	harness.WantIn(t, stderr, "--exclude-newer-package=ours=false")
	harness.WantNotIn(t, stderr, "=2999")
	p.Env = append(p.Env, "UV_EXCLUDE_NEWER=1 day")
	p.MustFail("<1 day>", "pin")
}
