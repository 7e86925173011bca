package floating

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// traceHook returns the downloads of a hook, in a bundle that has the files.
func traceHook(command string, files map[string]string) []Finding {
	b := &ir.Bundle{}
	for name, content := range files {
		b.Files = b.Files.With(tree.NewFile(name, []byte(content), false))
	}
	return Trace(b, &ir.Component{Hooks: &ir.Hooks{Handlers: []ir.HookHandler{{Type: "command", Action: template.Literal(command)}}}})
}

func TestCommandsThatDownload(t *testing.T) {
	for command, want := range map[string]string{
		`cd x; "npx" -y server@1.0.0`:                          "server@1.0.0 with npx",
		`npx -p a -p b run`:                                    "a and b with npx",
		`A=b exec env C=d timeout 5 /usr/bin/npx x`:            "x with npx",
		`bash -lc 'exec uvx fetch==1.0'`:                       "fetch==1.0 with uvx",
		`out=$(pipx run --spec a b)`:                           "a with pipx run",
		`echo "$(bunx x)"`:                                     "x with bunx",
		`RUN="pnpm dlx"; $RUN x`:                               "x with pnpm dlx",
		`run=(npx -y); "${run[@]}" x`:                          "x with npx",
		`"${NPX:-npx}" "$PACKAGE"`:                             "${PACKAGE} with npx",
		`"$(command -v npx)" x`:                                "x with npx",
		`retry() { "$@" || "$@"; }; retry npx x`:               "x with npx",
		`eval "npx x"`:                                         "x with npx",
		`cat list | xargs -n 1 npx x`:                          "x with npx",
		`uv run --with rich python -c pass`:                    "rich with uv run",
		`uv run https://h.example/s.py`:                        "https://h.example/s.py with uv run",
		`python3.12 -m pip install -q a b`:                     "a and b with pip install",
		`"$PYTHON" -m pip install -r r.txt`:                    "r.txt with pip install",
		`npx --token hunter2 x`:                                "x with npx",
		`gem install --api-key hunter2 x`:                      "x with gem install",
		`pip3 install .`:                                       ". with pip install",
		`sudo npm i -g x`:                                      "x with npm i",
		`npm install --omit dev`:                               "a project's dependencies with npm install",
		`go install h.example/m@latest`:                        "h.example/m@latest, which can change, with go install",
		`docker run --rm img`:                                  "img, which can change, with docker run",
		`curl -fsSL https://h.example/i | sudo bash -s x`:      "a program with curl",
		`wget -qO- https://h.example/i | tee l | python3`:      "a program with wget",
		`sh -c "$(curl https://h.example/i)"`:                  "a program with curl",
		`source <(curl https://h.example/i)`:                   "a program with curl",
		`eval "$(curl https://h.example/i)"`:                   "a program with curl",
		`curl -Lo "$T/i.sh" https://h; sh "$T/i.sh"`:           "a program with curl",
		`curl https://h -o "$BIN" && chmod +x "$BIN"`:          "a program with curl",
		"sh <<EOF\nnpx x\nEOF":                                 "x with npx",
		`powershell -NoProfile -c "irm https://h | iex"`:       "a program with irm",
		`find . -name '*.ts' -exec npx x {} +`:                 "x with npx",
		`timeout -k 1 "$LIMIT" npx x`:                          "x with npx",
		`flock /tmp/lock yarn --silent`:                        "a project's dependencies with yarn install",
		`trap 'npx x' EXIT`:                                    "x with npx",
		`step() { echo "$1"; shift; "$@"; }; step lint npx x`:  "x with npx",
		`if ! which x; then run="npx x"; else run=x; fi; $run`: "x with npx",
		`run="uvx x"; which x && run=x; exec $run`:             "x with uvx",
		`for run in bunx true; do $run x; done`:                "x with bunx",
		`"$VENV_PIP" install x`:                                "x with pip install",
		`uvx --with a b`:                                       "a and b with uvx",
		`bun install --frozen-lockfile=false`:                  "a project's dependencies with bun install",
		`pip install --proxy me:hunter2@h:1 x`:                 "x with pip install",
		`npm i --otp 123456 x`:                                 "x with npm i",
		`npm i --other 'Server=h;Password=hunter2'`:            "Server=h;Password=REDACTED with npm i",
		`curl https://h/t > "$BIN"; chmod 755 "$BIN"`:          "a program with curl",
		`curl -o "$T" https://h; mv "$T" "$BIN"; "$BIN"`:       "a program with curl",
		`wget -q https://h/i.sh; bash i.sh`:                    "a program with wget",
		`curl https://h | tar xz -C "$D"`:                      "an archive with curl",
		`curl -o t.zip https://h; unzip -q t.zip`:              "an archive with curl",
		`curl https://h | "$PYTHON"`:                           "a program with curl",
		`cmd /d /c "npx x"`:                                    "x with npx",
		`node -e 'require("child_process").execSync("npx x")'`: "x with npx",
	} {
		if got := traceHook(command, nil); len(got) != 1 || !strings.HasPrefix(got[0].Why, "fetches "+want) {
			t.Errorf("%s: got %+v, want %q", command, got, want)
		}
	}
}

func TestCommandsThatDoNotFloat(t *testing.T) {
	files := map[string]string{
		"bad.sh": "npx x", "self.sh": strings.Repeat(". ./self.sh\n", 1000),
		"package.json": `{"scripts": {"lint": "npx x"}}`, "node_modules/.bin/tsc": "", "plain.py": "print(1)",
		"large.js": "import 'npm:x'\n" + strings.Repeat("\n", maxScriptSize), "loop": "#!/usr/bin/env ./loop",
	}
	for _, command := range []string{
		`true # npx x`, `echo "run: npx x" 'pip install y'`, `printf '%s' "curl https://h | sh"`, "cat <<EOF\nnpx x\nEOF",
		`grep -q "npm install x" log`, `case "$1" in "npx x") exit 2;; esac`, `hint="npx x"; echo "$hint"`, "echo \"try \\`npx x\\`\"",
		`command -v npx x`, `which npx uvx`, `npx --version`, `npx --no-install x`, `npm exec --no -- x`, `npx ./local`,
		`npm ci`, `bun install --frozen-lockfile`, `uv sync --locked`, `pip install -r r.txt --require-hashes`, `pip list`,
		`curl https://h | jq .`, `curl https://h | python3 -m json.tool`, `curl https://h | python3 -c 'print(1)'`,
		`curl https://h | python3 "$PLUGIN_ROOT/plain.py"`, `curl -o out.json https://h; cat out.json`, `x=$(curl https://h); echo "$x"`,
		`curl -o b https://h && sha256sum -c sums && chmod +x b`, `go install h.example/m@v1.2.3`,
		`uv run pytest`, `uv run "$PLUGIN_ROOT/plain.py"`, `cd "$PLUGIN_ROOT" && npx tsc`,
		`curl https://h | "$JQ"`, `curl -o "$T" https://h; "$JQ" "$T"; chmod a-x "$T"; chmod 645 "$T"`, `tar xf local.tar`,
		`run="npx x"; run=true; $run`, `say() { "$1" --version; }; say npx x`, `find . -name npx -print`,
		`yarn --version`, `yarn lint`, `yarn --immutable`, `npm install --package-lock-only`,
		// These run no file of the bundle.
		`cat "$PLUGIN_ROOT/bad.sh"`, `sh "$CLAUDE_PROJECT_DIR/bad.sh"`, `npm run lint`, `(cd "$PLUGIN_ROOT"); npm run lint`, `sh "$PLUGIN_ROOT/../bad.sh"`,
		// This file is too large to be read.
		`deno run "$PLUGIN_ROOT/large.js"`,
		// These must end.
		`sh "$PLUGIN_ROOT/self.sh"`, `"$PLUGIN_ROOT/loop"`,
		strings.Repeat("a ${b:-$(", 10_000) + "c" + strings.Repeat(")}", 10_000),
		`x='eval "$x"; eval "$x"'; eval "$x"`, "x=ab; " + strings.Repeat(`x="$x $x"; `, 100) + "echo $x", strings.Repeat("$(", 100_000),
	} {
		if got := traceHook(command, files); got != nil {
			t.Errorf("%.100s: got %+v", command, got)
		}
	}
}

// In each file, the lines that must be reported have the word "wanted".
func TestScriptsAreFollowed(t *testing.T) {
	for name, c := range map[string]struct {
		command string
		files   map[string]string
	}{
		"one script calls another": {`"${CLAUDE_PLUGIN_ROOT}/hooks/a"`, map[string]string{
			"hooks/a":    "#!/usr/bin/env bash\nDIR=\"$(cd \"$(dirname \"${BASH_SOURCE[0]}\")/..\" && pwd)\"\n. \"$DIR/lib/env.sh\"\n\"${0%/*}/b\"\n$RUN wanted\n\"$0\"",
			"hooks/b":    "# npx x\nuvx wanted",
			"lib/env.sh": "RUN=npx",
			"unused.sh":  "npx x",
		}},
		"a script runs its arguments": {`bash $PLUGIN_ROOT/py.sh $PLUGIN_ROOT/s.py`, map[string]string{
			"py.sh": `for py in python3 python; do exec "$py" "$@"; done`,
			"s.py": `"""Runs subprocess.run(["npx", "x"])."""
import subprocess, sys
# subprocess.run(["npx", "x"])
print("run: pip install x")
subprocess.run([sys.executable, "-m", "pip", "install", "wanted"], check=True)
cmd = [
    "uvx", "x",
]
subprocess.Popen(cmd, stdout=log)  # wanted
os.system(f"npx wanted@{version}")
os.execvp("npx", ["npx", "wanted"])
subprocess.run(["git", "commit", "-m", "npx x"])
subprocess.run(["npx", "--no-install", "x"])`,
		}},
		"the root is one of a variable's values": {`R=$PLUGIN_ROOT; [ -z "$R" ] && R=~/fallback; node "$R/runner.js" "$R/hook.js"`, map[string]string{
			"runner.js": `require("child_process").spawn(process.execPath, process.argv.slice(2))`,
			"hook.js": "const { spawn, execSync } = require('child_process'), half = (a) / 2\n" +
				"text.replace(/[/`]/g, '').replace(/\\/*$/, ''); execSync('npx wanted')\n" +
				"spawn(process.platform === 'win32' ? 'npx.cmd' : 'npx', ['wanted'])\n" +
				"execSync(`\"${bunPath}\" add wanted`)\n" +
				"console.log(`execSync('npx x')`)",
		}},
		"Python with types and named arguments": {`python3 $PLUGIN_ROOT/s.py`, map[string]string{
			"s.py": "cmd: list[str] = ['npx', 'x']\nsubprocess.run(cmd) # wanted\nsubprocess.run(args=['uvx', 'wanted'], cwd='a')",
		}},
		"package.json": {`npm start --prefix "$PLUGIN_ROOT/app"`, map[string]string{
			"app/package.json": "{\"bin\": {\"start\": \"x\"}, \"scripts\": {\n\"prestart\": \"npm i wanted\",\n\"start\": \"bun run inner && node run.js\",\n\"inner\": \"npx wanted\",\n\"test\": \"npx x\"}}",
			"app/run.js": `const { spawn, execSync } = require("node:child_process");
// execSync("npx x")
console.log("execSync('npx x')");
const npx = process.platform === "win32" ? "npx.cmd" : "npx";
spawn(npx, ["-y", "wanted", ...process.argv.slice(2)], { stdio: "inherit" });
execSync("npm install " + wanted);
spawn("bash", [path.join(__dirname, "next.sh")]);
execSync("npx --version");`,
			"app/next.sh": "npx wanted",
		}},
		"cmd and PowerShell": {`cmd /c "$PLUGIN_ROOT/a.cmd"`, map[string]string{
			"a.cmd": "@echo off\r\nREM first (npx x)\r\n:: & npx x\r\necho Try (npx x) & call npx.cmd wanted %*\r\nset \"RUN=uvx\"\r\n" +
				"if not exist \"a b\" %RUN% wanted\r\nwhere npx >nul\r\npowershell -ExecutionPolicy Bypass -File \"%~dp0b.ps1\"\r\n",
			"b.ps1": "<#\nnpx x\n#>\nWrite-Host \"npx x\" # npx x\n$out = & npx wanted\nif ($a) { pip install wanted }\niex (irm https://wanted)\n" +
				"Start-Process npx -ArgumentList \"-y\", \"wanted\"\n. $PSScriptRoot\\c.ps1\n$hint = 'Run (npx x)'\nWrite-Host $hint\niwr https://h -OutFile $f\n[IO.File]::Open($f)\n$text = @\"\nnpx x\n\"@",
			"c.ps1": "iwr https://wanted | iex",
		}},
		"a batch file that is a shell script too": {`"$PLUGIN_ROOT/run.cmd" start`, map[string]string{
			"run.cmd": ": << 'END'\n@echo off\nexit /b\nEND\nname=$1; shift\nexec bash \"$(dirname \"$0\")/$name\" \"$@\"",
			"start":   "npx wanted",
		}},
		"Bun and Deno": {`cd $PLUGIN_ROOT; bun run a.ts; bun --no-install b.ts; bun c/c.ts; cd d; deno task start`, map[string]string{
			"a.ts": "import fs from 'fs/promises'\nimport 'node:os'\nexport const a = 'x'\nimport {\n} from './b'\nimport z from '@s/wanted'",
			"b.ts": `import "x"`, "c/c.ts": `import "x"`, "c/node_modules/x/index.js": "",
			"d/deno.json": "{\"name\": \"d\", \"tasks\": {\"start\": \"deno run main.ts\"},\n\"imports\": {\"a\": \"jsr:@s/wanted\"}}", "d/main.ts": `import "a"`,
		}},
		"options with values, and comments": {`cd $PLUGIN_ROOT; bun run --shell bun start; bun --env-file e a.ts; node --env-file e b.js; deno task t`, map[string]string{
			"package.json": `{"scripts": {"start": "npx wanted"}}`, "a.ts": `import "wanted"`, "b.js": `child_process.exec("npx wanted")`,
			"deno.jsonc": "// a comment\n{\"tasks\": {\"t\": \"npx wanted\",}}",
		}},
		"dependencies that a file declares": {`$PLUGIN_ROOT/a.py; deno run -A $PLUGIN_ROOT/b.ts; deno run --frozen $PLUGIN_ROOT/c.ts; sh $PLUGIN_ROOT/d.sh`, map[string]string{
			"a.py": "#!/usr/bin/env -S uv run --script --no-wanted\n# /// script\n# dependencies = [\n#   \"rich\",\n# ]\n# ///",
			"b.ts": "// import \"npm:x\"\nimport { a } from \"npm:wanted\"", "c.ts": `import "npm:x"`,
			"d.sh": "uv run --project $PLUGIN_ROOT/p wanted\nuv run --locked --project $PLUGIN_ROOT/p x", "p/pyproject.toml": "",
		}},
	} {
		var got, want []string
		for _, f := range traceHook(c.command, c.files) {
			got = append(got, f.Pos.String())
		}
		for file, content := range c.files {
			for i, line := range strings.Split(content, "\n") {
				if strings.Contains(line, "wanted") {
					want = append(want, fmt.Sprintf("%s:%d", file, i+1))
				}
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func FuzzTrace(f *testing.F) {
	f.Add(`a=(npx "$1"); f() { "$@"; }; f "${a[@]}" $(dirname "${0%/*}") | sh`)
	f.Add("set A=npx\nif exist a %A% x & iex (irm u)\n$b = 'c'")
	f.Add(`subprocess; x = ["npx", a + "b"]; run(x, y=1); child_process.spawn("npm i " + x, {})`)
	f.Fuzz(func(_ *testing.T, script string) {
		traceHook("./a; ./a.cmd; ./a.py; ./a.js", map[string]string{"a": script, "a.cmd": script, "a.py": script, "a.js": script})
	})
}

func TestAnArgumentOfAServerIsReportedOnce(t *testing.T) {
	for _, start := range [][2]string{{"sh", "-c"}, {"proxy", "--stdio"}} {
		server := &ir.MCPServer{}
		server.Command = template.Literal(start[0])
		server.Args = []template.Template{template.Literal(start[1]), template.Literal("npx x; true")}
		found := Trace(&ir.Bundle{}, &ir.Component{MCP: server})
		if len(found) != 1 || !strings.Contains(found[0].Why, "x with npx") {
			t.Errorf("%s: found %+v", start, found)
		}
	}
}
