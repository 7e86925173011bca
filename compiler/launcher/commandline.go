package launcher

import (
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
)

// CommandLine is a server's program and arguments.
type CommandLine struct {
	// Program is the command's bare name: "npx" for `C:\node\NPX.cmd`. It is empty
	// for a program that the bundle ships.
	Program string
	// Words are the server's arguments in their text form, in which a reference is "${…}".
	Words []string
	// Start is the index of the program's first argument, past any `cmd /c`.
	Start int
}

// Parse returns the command line of a server.
func Parse(s *ir.Server) CommandLine {
	var line CommandLine
	for _, arg := range s.Args {
		line.Words = append(line.Words, arg.String())
	}
	if !s.Command.Uses(template.Root) {
		command, _ := s.Command.Expand(func(template.Part) (string, bool) { return "", false })
		line.Program = ProgramName(command)
	}
	if line.Program == "cmd" && len(line.Words) > 1 && strings.EqualFold(line.Words[0], "/c") && !strings.Contains(line.Words[1], " ") {
		line.Program, line.Start = ProgramName(line.Words[1]), 2
	}
	return line
}

// ProgramName returns a command's bare name, as CommandLine has it.
func ProgramName(command string) string {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// Invocation is a launcher's options, up to its first operand.
type Invocation struct {
	Options []Option
	// Operand is an index of Words, or their number if there is no operand.
	Operand int
	// AfterDashes says that "--" came before the operand.
	AfterDashes bool
	// Form is the one that matched, such as "npm exec".
	Form string
}

// Has reports whether any option of a space-separated list was given.
func (call Invocation) Has(list string) bool {
	names := strings.Fields(list)
	return slices.ContainsFunc(call.Options, func(o Option) bool { return slices.Contains(names, o.Name) })
}

// Option is one option of a launcher.
type Option struct {
	Name, Value string
	Index       int // of the word that holds the value
}

// Match reports whether the command line is one of a syntax's forms. Options may
// stand before, between and after the words of a subcommand.
func (l CommandLine) Match(syntax Syntax) (Invocation, bool) {
	for _, form := range syntax.forms {
		if call, ok := l.matchForm(syntax, form); ok {
			return call, true
		}
	}
	return Invocation{}, false
}

func (l CommandLine) matchForm(syntax Syntax, form string) (Invocation, bool) {
	words := strings.Fields(form)
	if words[0] != l.Program {
		return Invocation{}, false
	}
	call := l.Scan(syntax, l.Start)
	for _, subcommand := range words[1:] {
		if call.Operand >= len(l.Words) || l.Words[call.Operand] != subcommand {
			return Invocation{}, false
		}
		earlier := call.Options
		call = l.Scan(syntax, call.Operand+1)
		call.Options = append(earlier, call.Options...)
	}
	call.Form = form
	return call, true
}

// Scan reads options from Words[from:] up to an operand.
func (l CommandLine) Scan(syntax Syntax, from int) Invocation {
	var options []Option
	i := from
	for ; i < len(l.Words) && strings.HasPrefix(l.Words[i], "-"); i++ {
		if l.Words[i] == "--" {
			return Invocation{Options: options, Operand: i + 1, AfterDashes: true}
		}
		word := l.Words[i]
		for syntax.clusters && len(word) > 2 && word[1] != '-' && word[2] != '=' {
			if syntax.takesValue(word[:2]) {
				word = word[:2] + "=" + word[2:]
			} else {
				options, word = append(options, Option{word[:2], "", i}), "-"+word[2:]
			}
		}
		name, value, attached := strings.Cut(word, "=")
		if !attached && syntax.takesValue(name) && i+1 < len(l.Words) {
			i++
			value = l.Words[i]
		}
		options = append(options, Option{name, value, i})
	}
	return Invocation{Options: options, Operand: i}
}
