package floating

import (
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/compiler/shell"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
)

// root is how the words of a command name the bundle's folder. Every vendor's variable
// for it ends in the same way.
const root = "${PLUGIN_ROOT}"

var rootPrefix = text.LazyRegexp(`^\$\{\w*PLUGIN_ROOT\}`)

// Scripts can call each other without end, so we bound what is read for one declared command,
// and what is found for one component.
const (
	maxRead = 1 << 20
	// minRead is what the shortest script counts as, which bounds the depth too.
	minRead  = 1 << 10
	maxFound = 100
)

// tracer follows a component's commands through shells and the bundle's scripts.
type tracer struct {
	bundle    *ir.Bundle
	found     []Finding
	bytesRead int
	// started has each file that was read, with its folder and arguments.
	started map[string]bool
	// saved has the names of the files that a program such as curl wrote, with that program.
	saved map[string]string
	// first is the first command that names something to download, whether or not it floats.
	first download
}

func newTracer(b *ir.Bundle) *tracer {
	return &tracer{bundle: b, started: map[string]bool{}, saved: map[string]string{}}
}

// start returns the step of a declared command.
func (t *tracer) start(pos diag.Pos, dir string, words ...string) step {
	t.bytesRead = 0
	return step{Command: shell.Command{Words: words, Dir: dir}, pos: pos, variables: map[string][]string{}}
}

// step is a command, with where it stands.
type step struct {
	shell.Command
	pos       diag.Pos
	variables map[string][]string
	// isServer says that this is a server's own command.
	isServer bool
}

// Trace returns the downloads that float among the commands that a component runs, and in the
// bundle's scripts that those run.
func Trace(b *ir.Bundle, c *ir.Component) []Finding {
	t := newTracer(b)
	switch {
	case c.Server() != nil:
		spec := c.Server().Effective()
		line := launcher.Parse(&ir.Server{ServerSpec: spec})
		if d, ok := findDownload(line); ok && d.exact != nil {
			if f := d.finding(); f != nil {
				return []Finding{*f} // Only here are its Args the server's.
			}
		}
		words := spell(append([]template.Template{spec.Command}, spec.Args...)...)
		s := t.start(diag.Pos{}, shell.Resolve(".", spell(spec.Cwd)[0]), words[line.Start:]...)
		s.isServer = true
		t.run(s)
		t.runProxied(s)
	case c.Hooks != nil:
		for _, h := range c.Hooks.Handlers {
			if h.IsShell() {
				t.run(t.start(h.Origin, ".", "sh", "-c", spell(h.Action)[0]))
			} else if h.Type == "command" {
				t.run(t.start(h.Origin, ".", append(spell(h.Action), spell(h.Args...)...)...))
			}
		}
	case c.HookPack != nil:
		t.run(t.start(c.Origin, ".", "node", root+"/"+c.HookPack.Handler))
	case c.Document != nil:
		for _, inline := range c.Document.InlineCommands {
			command := inline.Text
			for _, placeholder := range slices.Sorted(maps.Keys(c.Document.Placeholders)) {
				if meaning := c.Document.Placeholders[placeholder]; meaning.Uses(template.Root) {
					command = strings.ReplaceAll(command, placeholder, spell(meaning)[0])
				}
			}
			t.run(t.start(inline.Origin, ".", "sh", "-c", command))
		}
	}
	return t.found
}

// spell returns templates as a shell would have them. A reference with a default has that value.
func spell(templates ...template.Template) (words []string) {
	for _, t := range templates {
		word, _ := t.Expand(func(p template.Part) (string, bool) {
			switch p.Kind {
			case template.Root:
				return root, true
			case template.Env:
				return "${" + p.Value + "}", !p.HasDefault
			}
			return "${" + strings.TrimPrefix(string(p.Kind), "bundle.") + "}", true
		})
		words = append(words, word)
	}
	return words
}

func (t *tracer) report(s step, f *Finding) {
	if f == nil || len(t.found) == maxFound {
		return
	}
	if slices.ContainsFunc(t.found, func(known Finding) bool { return known.Pos == s.pos && known.Why == f.Why }) {
		return
	}
	f.Pos, f.Args, f.OwnCommand = s.pos, nil, s.isServer
	t.found = append(t.found, *f)
}

// run takes one command.
func (t *tracer) run(s step) {
	for len(s.Words) > 0 && variableSetting().MatchString(s.Words[0]) {
		s.Words = s.Words[1:]
	}
	if len(s.Words) == 0 || t.bytesRead > maxRead {
		return
	}
	if file, ok := t.file(s, s.Words[0]); ok && strings.Contains(s.Words[0], "/") {
		t.readFile(s, file, "", s.Words[1:])
		return
	}
	line := commandLine(s.Words)
	if call, ok := line.Match(wrappers); ok {
		t.runRest(s, wrapped(line, call))
		return
	}
	t.checkFetchedFiles(s, line)
	if d, ok := findDownload(line); ok {
		t.download(s, d)
	}
	t.interpret(s, line)
	t.runPackageScript(s, line)
}

// commandLine takes a program with a version, such as python3.12, for the program. So it does
// a variable that is named after one, such as $NPM_BIN.
func commandLine(words []string) launcher.CommandLine {
	line := launcher.CommandLine{Program: launcher.ProgramName(words[0]), Words: words[1:]}
	line.Program = versionSuffix().ReplaceAllString(programVariable().ReplaceAllString(line.Program, "$1"), "$1")
	// With no subcommand, Yarn installs.
	if line.Program == "yarn" && !slices.ContainsFunc(line.Words, func(w string) bool { return !strings.HasPrefix(w, "--") || w == "--version" }) {
		line.Words = append([]string{"install"}, line.Words...)
	}
	return line
}

// runProxied takes a launcher among a server's arguments, which a proxy for another transport
// starts. It is one argument, or all that follow "--".
func (t *tracer) runProxied(s step) {
	for i, word := range s.Words[1:] {
		// The argument may be a shell's script too, whose downloads must not be reported in two ways.
		words, command := strings.Fields(word), []string{"sh", "-c", word}
		if word == "--" {
			words, command = s.Words[i+2:], s.Words[i+2:]
		}
		if len(words) < 2 {
			continue
		}
		if d, ok := findDownload(commandLine(words)); ok && !d.installs {
			t.runRest(s, command)
		}
	}
}

// runRest takes the command that another one starts.
func (t *tracer) runRest(s step, words []string) {
	s.Words, s.isServer = words, false
	t.run(s)
}

var (
	variableSetting = text.LazyRegexp(`^\w+=`)
	versionSuffix   = text.LazyRegexp(`^(python|pip)[\d.]+$`)
	programVariable = text.LazyRegexp(`^\$\{(?:\w*_)?(np[mx]|pnpm|yarn|bunx?|uvx?|pipx?|deno|docker|node|python|py|bash)3?_?(?:bin|cmd|path|exe)?\}$`)

	// wrappers run the rest of their command line.
	wrappers = launcher.NewSyntax("env, exec, command, nohup, setsid, time, timeout, gtimeout, flock, find, nice, stdbuf, sudo, xargs, call, start, start-process, wsl, "+
		"cross-env, corepack, dotenv, dotenvx run, op run, doppler run, infisical run, aws-vault exec, direnv exec, mise exec, mise x, "+
		"conda run, poetry run, pipenv run, bundle exec, pnpm exec", "-u -n -s -k -I -e -f --env-file --name --project --config")
	// wrapperOperand is a number, a switch of cmd's, or the title of a window.
	wrapperOperand = text.LazyRegexp(`^(\d+|/[a-zA-Z]+|)$`)
)

func wrapped(line launcher.CommandLine, call launcher.Invocation) []string {
	words := slices.DeleteFunc(slices.Clone(line.Words[call.Operand:]), func(w string) bool { return strings.EqualFold(w, "-ArgumentList") })
	switch line.Program {
	case "command":
		if len(call.Options) > 0 { // It only looks the program up.
			return nil
		}
	case "timeout", "gtimeout", "flock": // A limit of time or a file comes first.
		return words[min(1, len(words)):]
	case "find":
		if i := slices.IndexFunc(line.Words, text.OneOf("-exec -execdir")); i >= 0 {
			return line.Words[i+1:]
		}
		return nil
	}
	if dashes := slices.Index(words, "--"); dashes >= 0 && !call.AfterDashes && strings.Contains(call.Form, " ") {
		words = words[dashes+1:]
	}
	for len(words) > 0 && wrapperOperand().MatchString(words[0]) {
		words = words[1:]
	}
	return words
}

// download reports a downloader's command, and follows what it goes on to run.
func (t *tracer) download(s step, d download) {
	if t.first.line.Program == "" && len(d.fetched()) > 0 {
		t.first = d
	}
	f, rest := d.finding(), d.line.Words[d.call.Operand:]
	dir, inBundle := bundlePath(projectDir(s, d.call))
	_, isNPM := d.line.Match(launcher.NPM)
	_, isUVRun := d.line.Match(launcher.UVRun)
	switch {
	case isUVRun && f == nil && len(rest) > 0:
		f = t.uvRun(s, d)
	case f == nil:
	case isNPM && len(rest) > 0 && !strings.Contains(strings.TrimPrefix(rest[0], "@"), "@"):
		// It runs the project's own copy of a program, if there is one.
		f.OwnDependencies = inBundle
		if d.call.Form == "npx" || d.call.Form == "bunx" {
			f.Remedy += ", or keep to the project's own copy with --no-install"
		}
		if inBundle && t.hasProgram(dir, rest[0]) {
			f = nil
		}
	case d.locked != "" && d.line.Program != "uv" && len(d.operands) == 0:
		f.OwnDependencies = true
	}
	t.report(s, f)
	if len(rest) > 0 && (isNPM || isUVRun) {
		s.Dir = projectDir(s, d.call)
		if file, ok := t.file(s, rest[0]); ok {
			t.readFile(s, file, "", rest[1:])
		} else {
			t.runRest(s, rest)
		}
	}
}

func (t *tracer) hasProgram(dir, name string) bool {
	_, ok := t.nearest(dir, "node_modules/.bin/"+name)
	return ok
}

// projectDir returns the folder of the project that a package manager works on.
func projectDir(s step, call launcher.Invocation) string {
	for _, o := range call.Options {
		if slices.Contains([]string{"--prefix", "--cwd", "-C", "--dir", "--directory", "--project"}, o.Name) {
			return shell.Resolve(s.Dir, o.Value)
		}
	}
	return s.Dir
}
