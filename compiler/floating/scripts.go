package floating

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/compiler/shell"
	"github.com/bundlec/bundlec/frontends/hostfile"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// maxScriptSize keeps builds fast. A larger file is a whole program with its libraries, not a wrapper.
const maxScriptSize = 256 << 10

// language is a way to read scripts, with what asks for it.
type language struct {
	read       func(shell.Script, func(shell.Command))
	extensions string
	programs   launcher.Syntax
	// inline matches the option whose value is the code.
	inline func(string) bool
}

func matches(pattern string) func(string) bool {
	compiled := text.LazyRegexp(pattern)
	return func(s string) bool { return compiled().MatchString(s) }
}

var languages = []language{
	{shell.Script.Bash, ".sh .bash .zsh", launcher.NewSyntax("sh, bash, zsh, dash, ksh, ash, fish, source, ., eval, trap", "-o -euo -eo"), matches(`^-[a-z]*c$`)},
	{shell.Script.Lines, ".cmd .bat", launcher.NewSyntax("cmd", ""), matches(`(?i)^/[ck]$`)},
	{shell.Script.Lines, ".ps1", launcher.NewSyntax("pwsh, powershell, iex, invoke-expression", "-ExecutionPolicy -ep -WindowStyle"), matches(`(?i)^-c(ommand)?$`)},
	{shell.Script.Python, ".py", launcher.NewSyntax("python, py", "-W -X"), matches(`^-c$`)},
	{shell.Script.JavaScript, ".js .mjs .cjs .ts .mts .cts", launcher.NewSyntax("node, tsx, ts-node", "-r --require --import --loader --env-file"), isEvalOption},
	{shell.Script.JavaScript, "", launcher.BunRun, isEvalOption},
	{shell.Script.JavaScript, "", launcher.NewSyntax("deno run, deno", denoValued), isEvalOption},
}

var isEvalOption = text.OneOf("-e -p --eval")

// interpret follows a command that runs code: an argument, a file of the bundle, or its input.
func (t *tracer) interpret(s step, line launcher.CommandLine) {
	// Scripts search for Python most, and a file's name still picks its language. Yet the
	// program may be another, such as jq, so what it is fed does not count as code.
	isGuess := strings.HasPrefix(line.Program, "${") && strings.HasSuffix(line.Program, "}")
	if isGuess {
		line.Program, s.Input = "python", ""
	}
	for _, l := range languages {
		call, ok := line.Match(l.programs)
		if !ok {
			continue
		}
		rest := line.Words[call.Operand:]
		s.Dir = projectDir(s, call)
		flag := slices.IndexFunc(line.Words, l.inline)
		switch {
		case text.OneOf("python py")(line.Program) && call.Has("-m"):
			t.runRest(s, rest)
		case line.Program == "eval":
			t.readInline(s, l, strings.Join(line.Words, " "), nil)
		case line.Program == "trap" && len(rest) > 0:
			t.readInline(s, l, rest[0], nil)
		case flag >= 0 && text.OneOf("cmd pwsh powershell")(line.Program): // All that follows is the code.
			t.readInline(s, l, strings.Join(line.Words[flag+1:], " "), nil)
		case flag >= 0 && flag < call.Operand && len(rest) > 0:
			t.readInline(s, l, rest[0], rest[1:])
		case len(rest) == 0 || call.Has("- -s"):
			t.readInline(s, l, s.Input, nil)
		default:
			if !isGuess {
				t.reportIfFetched(s, "a program", rest[0])
			}
			if file, ok := t.file(s, rest[0]); ok {
				t.readFile(s, file, line.Program, rest[1:])
				t.checkImports(line, call, file)
				t.readPassedScript(s, file, rest[1:])
			}
		}
		return
	}
}

// readPassedScript follows `node runner.js hook.js`. Outside a shell we cannot see what becomes of
// an argument, so one script that is given another of its language is taken to run it.
func (t *tracer) readPassedScript(s step, runner tree.File, args []string) {
	l := languageOf(runner)
	if len(args) == 0 || l <= 0 { // The first language is the shell's.
		return
	}
	if file, ok := t.file(s, args[0]); ok && languageOf(file) == l {
		t.readFile(s, file, "", args[1:])
	}
}

// languageOf returns the index of the language that a file's name asks for, or -1.
func languageOf(file tree.File) int {
	return slices.IndexFunc(languages, func(l language) bool { return text.OneOf(l.extensions)(strings.ToLower(path.Ext(file.Path))) })
}

// readInline reads code that stands in a command, whose position it keeps.
func (t *tracer) readInline(s step, l language, code string, args []string) {
	if _, isOutput := shell.Printer(code); isOutput {
		t.reportIfFetched(s, "a program", code)
		return
	}
	if len(args) == 0 {
		args = []string{s.Words[0]}
	}
	t.read(l, shell.Script{Text: code, Args: args, Dir: s.Dir, Variables: maps.Clone(s.variables)}, func(int) diag.Pos { return s.pos })
}

// mayRead counts a text against maxRead, and reports whether it fits.
func (t *tracer) mayRead(size int) bool {
	t.bytesRead += max(size, minRead)
	return t.bytesRead <= maxRead
}

// contents returns a file's data, or nothing if that is too much to read.
func (t *tracer) contents(file tree.File) []byte {
	if len(file.Data) > maxScriptSize || !t.mayRead(len(file.Data)) {
		return nil
	}
	return file.Data
}

func (t *tracer) read(l language, script shell.Script, pos func(line int) diag.Pos) {
	if t.mayRead(len(script.Text)) {
		l.read(script, func(c shell.Command) { t.run(step{Command: c, pos: pos(c.Line), variables: script.Variables}) })
	}
}

// readFile reads a script of the bundle, which a program runs or else the system does.
func (t *tracer) readFile(s step, file tree.File, program string, args []string) {
	// A sourced file sets its caller's variables, so each caller reads it.
	isSourced := program == "source" || program == "."
	start := strings.Join(append([]string{file.Path, path.Clean(s.Dir)}, args...), "\x00")
	if len(file.Data) > maxScriptSize || t.started[start] && !isSourced {
		return
	}
	t.started[start] = true

	script := shell.Script{Text: string(text.Decode(file.Data)), Args: append([]string{root + "/" + file.Path}, args...), Dir: s.Dir, Variables: s.variables}
	if !isSourced {
		script.Variables = maps.Clone(s.variables)
	}
	pos := func(line int) diag.Pos { return diag.Pos{Bundle: t.bundle.Name, File: file.Path, Line: line} }
	first, _, _ := strings.Cut(script.Text, "\n")
	if interpreter, ok := strings.CutPrefix(first, "#!"); ok && program == "" && t.mayRead(len(first)) {
		// The first line may be a launcher's, as in "#!/usr/bin/env -S uv run".
		words := append(strings.Fields(interpreter), script.Args...)
		t.run(step{Command: shell.Command{Words: words, Dir: s.Dir}, pos: pos(1), variables: script.Variables})
		if program = launcher.ProgramName(words[0]); program == "env" && len(words) > 1 {
			program = words[1]
		}
	}
	byExtension := languageOf(file)
	byProgram := slices.IndexFunc(languages, func(l language) bool {
		_, ok := commandLine([]string{program}).Match(l.programs)
		return ok
	})
	if byExtension >= 0 {
		t.read(languages[byExtension], script, pos)
	} else if byProgram >= 0 {
		t.read(languages[byProgram], script, pos)
	}
	// A batch file that starts with a label may be a script for Bash as well.
	if strings.HasPrefix(first, ":") || program == "" && byExtension < 0 && !text.IsBinary(file.Data) {
		t.read(languages[0], script, pos)
	}
}

var denoConfigs = []string{"deno.json", "deno.jsonc"}

var packageScripts = launcher.NewSyntax("npm run, npm run-script, npm, pnpm run, pnpm, yarn run, yarn, deno task", nodeValued)

// runPackageScript follows a command such as `npm start` into a package.json or deno.json of the bundle.
func (t *tracer) runPackageScript(s step, line launcher.CommandLine) {
	syntax := packageScripts
	if line.Program == "bun" {
		syntax = launcher.BunRun
	}
	call, ok := line.Match(syntax)
	if !ok || call.Operand >= len(line.Words) {
		return
	}
	name, after := line.Words[call.Operand], line.Scan(syntax, call.Operand+1)
	call.Options = append(call.Options, after.Options...)
	dir, inBundle := bundlePath(projectDir(s, call))
	if !inBundle {
		return
	}
	file, _ := t.nearest(dir, "package.json")
	key := "scripts"
	if config, ok := t.nearest(dir, denoConfigs...); ok && line.Program == "deno" {
		file, key = config, "tasks"
	}
	var declared map[string]map[string]string
	_ = hostfile.Decode(file.Path, t.contents(file), &declared) // It skips the values of other types, and then fails.
	if declared[key][name] == "" {
		return
	}
	s.Dir = root + "/" + path.Dir(file.Path)
	scripts := max(0, bytes.Index(file.Data, []byte(`"`+key+`"`)))
	for _, name := range []string{"pre" + name, name, "post" + name} {
		s.pos = t.posAt(file, scripts+max(0, bytes.Index(file.Data[scripts:], []byte(`"`+name+`"`))))
		t.readInline(s, languages[0], declared[key][name], nil)
	}
}

func (t *tracer) posAt(file tree.File, offset int) diag.Pos {
	return diag.Pos{Bundle: t.bundle.Name, File: file.Path, Line: bytes.Count(file.Data[:offset], []byte("\n")) + 1}
}

// bundlePath returns a path relative to the bundle, and whether it leads there.
func bundlePath(name string) (string, bool) {
	prefix := rootPrefix().FindString(name)
	name = path.Join(".", name[len(prefix):])
	return name, prefix != "" && !tree.Within(name, "..")
}

// file returns the file of the bundle that a word of a command names. Where the command's folder
// is not known, a relative path may start at its own script or at the bundle's root.
func (t *tracer) file(s step, word string) (tree.File, bool) {
	for _, dir := range []string{s.Dir, root + "/" + path.Dir(s.pos.File), root} {
		if name, inBundle := bundlePath(shell.Resolve(dir, strings.ReplaceAll(word, `\`, "/"))); inBundle {
			if file, ok := t.bundle.Files.Lookup(name); ok {
				return file, true
			}
		}
	}
	return tree.File{}, false
}

// nearest returns a file with one of the names in a folder of the bundle, or else in one above it.
func (t *tracer) nearest(dir string, names ...string) (tree.File, bool) {
	for _, name := range names {
		if file, ok := t.bundle.Files.Lookup(path.Join(dir, name)); ok {
			return file, true
		}
	}
	if dir == "." {
		return tree.File{}, false
	}
	return t.nearest(path.Dir(dir), names...)
}
