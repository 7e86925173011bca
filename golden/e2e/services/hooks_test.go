//go:build e2e

package services

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/golden/services/client"
)

// pack is a hook pack's metadata.openclaw, without braces, and its handler.ts.
type pack struct{ metadata, handler string }

func hookProject(t *testing.T, packs map[string]pack) *harness.Project {
	p := harness.NewProject(t, map[string]string{
		"bundles.hcl":                 `bundle "b" { path = "./b" }`,
		"b/.codex-plugin/plugin.json": `{"name": "b"}`,
		"b/lib é/word.txt":            "beside",
		"b/lib é/word.ts":             `import fs from "fs"; export const word: string = fs.readFileSync(new URL("word.txt", import.meta.url), "utf8");`,
		"b/lib é/old.cjs":             `exports.old = require("fs").readFileSync(__dirname + "/word.txt", "utf8");`,
	})
	for name, pack := range packs {
		p.Write("b/hooks/"+name+"/HOOK.md", "---\nmetadata: {openclaw: {"+pack.metadata+"}}\n---\n")
		p.Write("b/hooks/"+name+"/handler.ts", pack.handler)
	}
	p.MustRun("build")
	return p
}

func wantAll(t *testing.T, got string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(got, piece) {
			t.Errorf("%q is not in:\n%s", piece, got)
		}
	}
}

func TestTypeScriptHookRunsFromAMovedArtifact(t *testing.T) {
	packs := map[string]pack{"h": {`events: ["session"], export: onEvent, requires: {env: [WANTED]}`, `
		import { word } from "../../lib é/word";
		import { old } from "../../lib é/old.cjs";
		export async function onEvent(e: any): Promise<void> {
			console.log("chatter");
			await new Promise((done) => setTimeout(done, 1));
			e.messages.push([word, old, e.type, e.action, e.sessionKey, e.timestamp instanceof Date, e.context.n].join(" "));
			e.messages.push(process.env.WANTED + " " + process.env.UNWANTED);
			setInterval(() => {}, 1000);
		}`}}
	built := hookProject(t, packs)
	if diff := cmp.Diff(harness.Snapshot(t, built.Path("dist")), harness.Snapshot(t, hookProject(t, packs).Path("dist"))); diff != "" {
		t.Errorf("two builds differ:\n%s", diff)
	}
	elsewhere := harness.NewProject(t, nil)
	if err := errors.Join(os.Rename(built.Path("dist"), elsewhere.Path("moved")), os.RemoveAll(built.Dir)); err != nil {
		t.Fatal(err)
	}
	fire := []string{"hook", "fire", "session:compact:after", `{"n": 7}`, "--session", "key", "--artifact", "moved"}
	wantAll(t, elsewhere.MustRun(fire...).Stderr, "Skipped the hook b:h: it needs the environment variable WANTED")

	elsewhere.Env = append(elsewhere.Env, "WANTED=given", "UNWANTED=leaked")
	want := harness.Result{Stdout: "beside beside session compact:after key true 7\ngiven undefined\n", Stderr: "The hook b:h printed:\nchatter\n"}
	if diff := cmp.Diff(want, elsewhere.MustRun(fire...)); diff != "" {
		t.Error(diff)
	}

	elsewhere.Write("moved/bundles/b/.bundlec/hooks/h/handler.ts.mjs", "export function onEvent() {}")
	elsewhere.MustFail("handler.ts.mjs (changed)", fire...)
}

func TestManualsExample(t *testing.T) {
	page := harness.ReadFile(t, "../../../docs/hooks.md")
	p := hookProject(t, nil)
	for _, file := range regexp.MustCompile("(?s)`(hooks/\\S+)`:\n\n```\\w+\n(.*?)```").FindAllStringSubmatch(page, -1) {
		p.Write("b/"+file[1], file[2])
	}
	p.MustRun("build")
	session := regexp.MustCompile("(?s)```console\n\\$ (.*?)\n(.*?)```").FindStringSubmatch(page)
	if got := harness.Capture(t, p.Command("sh", "-c", session[1])); got.Stdout != session[2] {
		t.Errorf("got %+v, want %q", got, session[2])
	}
}

func TestFailingHooksStopNothingElse(t *testing.T) {
	const events = `events: ["command:new"]`
	p := hookProject(t, map[string]pack{
		"a-throws": {events, `export default (e) => { e.messages.push("first"); throw new Error("broken") }`},
		"b-exits":  {events, `export default () => { console.error("leaving"); process.exit(0) }`},
		"c-floods": {events, `export default (e) => { e.messages.push("x".repeat(5 << 20)) }`},
		"d-value":  {events, `export default 1`},
		"e-works":  {events, `export default (e) => { e.messages.push("last\u001b[2J") }`},
		"spins":    {`events: ["command:stop"]`, `export default () => { for (;;); }`},
	})
	got := p.MustFail("b:a-throws failed: Error: broken", "hook", "fire", "command:new")
	wantAll(t, got.Stderr, "b:b-exits failed: the handler did not return", "leaving", "limit of 4 MiB", "is not a function")
	if got.Stdout != "first\nlast\\u001b[2J\n" {
		t.Errorf("printed %q", got.Stdout)
	}
	p.MustFail("did not finish within 500ms", "hook", "fire", "command:stop", "--timeout", "500ms")
	wantAll(t, p.MustRun("hook", "fire", "command:nwe").Stderr, `did you mean "command:new"?`)
	if got := p.Run("hook", "fire", "command:new", "[]"); got.ExitCode != 2 {
		t.Errorf("a context that is no object: %+v", got)
	}
}

func TestGatewayFiresStartupAndShutdown(t *testing.T) {
	p := hookProject(t, map[string]pack{
		"broken": {`events: ["gateway:startup"]`, `export default () => { throw new Error("broken") }`},
		"notes": {`events: ["gateway"], requires: {env: [KEY]}`, `import fs from "node:fs";
			export default (e) => { fs.appendFileSync(e.context.workspaceDir + "/events", e.action + "\n"); e.messages.push("key " + process.env.KEY) }`},
	})
	p.Env = append(p.Env, "KEY=hunter2")
	wantAll(t, client.Start(t, p).Stop(), "Error: broken", "key REDACTED")
	if got := p.Read("events"); got != "startup\nshutdown\n" {
		t.Errorf("events: %q", got)
	}
}
