package npm

import (
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
)

// commandLine is a server's program and arguments.
type commandLine struct {
	// program is the command's bare name: "npx" for `C:\node\NPX.cmd`. It is empty
	// for a program that the bundle ships.
	program string
	args    []template.Template
	// words are the arguments in their text form, in which a reference is "${…}".
	words []string
	// start is the index of the program's first argument, past any `cmd /c`.
	start int
}

func newCommandLine(s *ir.Server) commandLine {
	line := commandLine{args: s.Args}
	for _, arg := range s.Args {
		line.words = append(line.words, arg.String())
	}
	if !s.Command.Uses(template.Root) {
		command, _ := s.Command.Expand(func(template.Part) (string, bool) { return "", false })
		line.program = programName(command)
	}
	if line.program == "cmd" && len(line.words) > 1 && strings.EqualFold(line.words[0], "/c") && !strings.Contains(line.words[1], " ") {
		line.program, line.start = programName(line.words[1]), 2
	}
	return line
}

func programName(command string) string {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// option is one option of a launcher, and where its value stands.
type option struct {
	name, value string
	index       int
}

// scan reads options from words[from:] up to an operand, and returns its index.
// It also says whether "--" came before the operand.
func (l commandLine) scan(from int, takesValue func(name string) bool) (options []option, operand int, dashes bool) {
	i := from
	for ; i < len(l.words) && strings.HasPrefix(l.words[i], "-"); i++ {
		if l.words[i] == "--" {
			return options, i + 1, true
		}
		name, value, attached := strings.Cut(l.words[i], "=")
		if !attached && takesValue(name) && i+1 < len(l.words) {
			i++
			value = l.words[i]
		}
		options = append(options, option{name, value, i})
	}
	return options, i, false
}

// after is like scan for a launcher whose options may stand before, between and
// after the words of a subcommand. It fails if the subcommand is another.
func (l commandLine) after(subcommand []string, takesValue func(string) bool) (options []option, operand int, dashes, ok bool) {
	options, operand, dashes = l.scan(l.start, takesValue)
	for _, word := range subcommand {
		if operand >= len(l.words) || l.words[operand] != word {
			return nil, 0, false, false
		}
		var more []option
		more, operand, dashes = l.scan(operand+1, takesValue)
		options = append(options, more...)
	}
	return options, operand, dashes, true
}

// oneOf returns a test for membership in a space-separated list.
func oneOf(list string) func(string) bool {
	members := strings.Fields(list)
	return func(s string) bool { return slices.Contains(members, s) }
}
