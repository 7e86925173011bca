package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/text"
)

// language is what it takes to find the commands that a program starts.
type language struct {
	// modules are the ways to start a process. A file that names none is not read.
	modules []string
	// calls are the functions that take a command.
	calls []string
	// token matches a comment, a string, a name or an operator. Its groups have the end of it that is skipped.
	token func() *regexp.Regexp
}

// A string or comment may lack its end. Otherwise each one that does would be searched anew.
const quotedString = `"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?`

// regexpLiteral may hold a quote that opens no string. Only the sign before it tells it from a division.
const regexpLiteral = `[(,=:\[!&|?] *(/(?:\\.|\[(?:\\.|[^\]\\\n])*\]?|[^/*\\\n])(?:\\.|\[(?:\\.|[^\]\\\n])*\]?|[^/\\\n])*/?)`

var (
	javaScript = language{
		modules: []string{"child_process", "execa", "cross-spawn", "Bun.spawn"},
		calls:   strings.Fields("spawn spawnSync exec execSync execAsync execFile execFileSync execa execaSync"),
		token:   text.LazyRegexp(`(//.*|/\*(?s:.*?)(?:\*/|\z))|` + regexpLiteral + `|` + quotedString + "|`(?:\\\\(?s:.)|[^`\\\\])*`?" + `|[\w$]+|[=!]=+|[\S\n]`),
	}
	python = language{
		modules: []string{"subprocess", "os.system", "os.popen", "os.exec"},
		calls:   strings.Fields("run call check_call check_output Popen system popen execvp execvpe execlp create_subprocess_exec create_subprocess_shell"),
		token:   text.LazyRegexp(`(#.*)|"""(?s:.*?)(?:"""|\z)|'''(?s:.*?)(?:'''|\z)|` + quotedString + `|\w+|[=!]=|[\S\n]`),
	}
)

// JavaScript calls run for each command that a JavaScript or TypeScript program spells
// out in a call such as spawn, or in a variable that it passes to one.
func (s Script) JavaScript(run func(Command)) { s.spawned(javaScript, run) }

// Python is like JavaScript, for calls such as subprocess.run.
func (s Script) Python(run func(Command)) { s.spawned(python, run) }

func (s Script) spawned(l language, run func(Command)) {
	if !slices.ContainsFunc(l.modules, func(module string) bool { return strings.Contains(s.Text, module) }) {
		return
	}
	var tokens []string
	var lines []int
	line := 1
	for _, groups := range l.token().FindAllStringSubmatch(s.Text, -1) {
		if token := strings.TrimRight(strings.TrimSuffix(groups[0], strings.Join(groups[1:], "")), " "); token != "" {
			tokens, lines = append(tokens, token), append(lines, line)
		}
		line += strings.Count(groups[0], "\n")
	}
	variables := map[string][]string{}
	for i := 0; i+2 < len(tokens); i++ {
		name, rest := tokens[i], tokens[i+2:min(len(tokens), i+maxWords)]
		if value := assigned(tokens[i+1 : min(len(tokens), i+maxWords)]); value != nil {
			variables[name] = wordsOf(value, variables, "\n", ";", ",")
		}
		if tokens[i+1] != "(" || !slices.Contains(l.calls, name) {
			continue
		}
		words := wordsOf(rest, variables)
		if len(words) > 1 && words[0] == words[1] { // os.execvp takes the program's name twice.
			words = words[1:]
		}
		if len(words) > 0 && strings.Contains(words[0], " ") {
			words = []string{"sh", "-c", strings.Join(words, " ")}
		}
		s.emit(Command{Words: words, Line: lines[i]}, run)
	}
}

// assigned takes the tokens after a name, and returns those after the "=" if the name is being set.
// A type may stand in between.
func assigned(tokens []string) []string {
	i := slices.IndexFunc(tokens, func(token string) bool { return token == "=" || token == "\n" || token == "," })
	if i < 0 || tokens[i] != "=" || i > 0 && tokens[0] != ":" {
		return nil
	}
	return tokens[i+1:]
}

// wordsOf returns a word for each expression in a list of them, with inner lists flattened.
// It stops at a bracket that it did not open, at options, and at any of ends outside brackets.
// An expression stands for its last string, which suits both a choice and a joined path.
func wordsOf(tokens []string, variables map[string][]string, ends ...string) (words []string) {
	var open []string // brackets
	var value []string
	previous := ""
	for _, token := range tokens {
		closes := token == ")" || token == "]"
		if token == "{" || len(open) == 0 && (closes || slices.Contains(ends, token)) {
			break
		}
		if token == "=" && len(open) == 0 && ends == nil {
			if previous != "args" {
				return words // The rest are arguments with names.
			}
			value = nil
			continue
		}
		isString := len(token) > 1 && strings.ContainsAny(token[:1], "\"'`")
		known, isKnown := variables[token]
		switch {
		case token == "(" || token == "[":
			open = append(open, token)
		case closes:
			open = open[:len(open)-1]
		case token == "," && !slices.Contains(open, "("):
			words, value = append(words, value...), nil
		case previous == "+" && len(value) == 1 && isString:
			value = []string{value[0] + strings.Trim(token, token[:1])}
		case previous == "+" && len(value) == 1:
			value = []string{value[0] + "${" + token + "}"}
		case isString:
			value = []string{strings.Trim(token, token[:1])}
		case value == nil && isKnown:
			value = known
		case value == nil && strings.Trim(token, ".*+\n") != "":
			value = []string{"${" + token + "}"}
		}
		previous = token
	}
	words = append(words, value...)
	return words[:min(len(words), maxWords)]
}
