package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/text"
)

var (
	// blockText is PowerShell's comments and strings of several lines.
	blockText = text.LazyRegexp(`(?s)<#.*?(#>|\z)|@"\r?\n.*?(\n"@|\z)|@'\r?\n.*?(\n'@|\z)`)
	// printedText is a comment, or what echo prints, in which a bracket starts no command.
	printedText = text.LazyRegexp(`(?i)^[\s@]*(rem\b|::).*|\becho\b("[^"]*"|\^.|[^&|;])*`)
	// condition is what cmd's `if` has before its command.
	condition  = text.LazyRegexp(`(?i)\bif\s+(/i\s+)?(not\s+)?((exist|defined|errorlevel)\s+("[^"]*"|\S+)|\S+\s*(==|\s(equ|neq|lss|leq|gtr|geq)\s)\s*("[^"]*"|\S+))`)
	assignment = text.LazyRegexp(`(?i)^[\s@]*(?:set\s+"?(\w+)=([^"]*)"?|\$(\w+)\s*=\s*["']([^"']*)["'])\s*$`)
	reference  = text.LazyRegexp(`(?i)%~dp0|%\w+%|\$(env:)?\w+`)
	lineToken  = text.LazyRegexp(`#.*|\|\|?|(\$\{[^}]*\}?|"[^"]*"?|'[^']*'?|[^\s&|;(){}"',])+|[&;(){}]`)
	unquote    = strings.NewReplacer(`"`, "", "'", "")
)

// Lines calls run for each command of a script for cmd or PowerShell. We have a parser
// for neither, so it goes by the rules that they share, a line at a time.
func (s Script) Lines(run func(Command)) {
	content := blockText().ReplaceAllStringFunc(s.Text, func(block string) string { return strings.Repeat("\n", strings.Count(block, "\n")) })
	for i, line := range strings.Split(strings.ReplaceAll(content, `\`, "/"), "\n") {
		line = s.expand(line[:min(len(line), maxWord)])
		if groups := assignment().FindStringSubmatch(line); groups != nil {
			s.Variables[strings.ToUpper(groups[1]+groups[3])] = []string{groups[2] + groups[4]}
			continue
		}
		for _, unread := range []*regexp.Regexp{printedText(), condition()} {
			line = unread.ReplaceAllString(line, "&")
		}
		for _, c := range splitLine(line) {
			c.Words, c.Line = c.Words[:min(len(c.Words), maxWords)], i+1
			s.emit(c, run)
		}
	}
}

// expand gives each variable that is read its value, or the spelling of an unknown one.
func (s Script) expand(line string) string {
	start := 0
	if groups := assignment().FindStringSubmatchIndex(line); groups != nil {
		start = max(groups[4], groups[8])
	}
	expanded := line[:start] + reference().ReplaceAllStringFunc(line[start:], func(ref string) string {
		name := strings.TrimPrefix(strings.ToUpper(strings.Trim(ref, "%$")), "ENV:")
		if name == "~DP0" || name == "PSSCRIPTROOT" {
			return s.Args[0] + "/../"
		}
		// Unlike cmd, PowerShell never takes a value for several words.
		value := strings.Join(s.Variables[name], " ")
		if value != "" && (ref[0] == '%' || !strings.Contains(value, " ")) {
			return value
		}
		return "${" + name + "}"
	})
	return expanded[:min(len(expanded), maxWord)]
}

func splitLine(line string) []Command {
	commands := []Command{{}}
	tokens := lineToken().FindAllString(line, -1)
	for i, token := range tokens {
		c := &commands[len(commands)-1]
		switch {
		case token[0] == '#', len(c.Words) == 0 && slices.Contains([]string{"else", "do", "then"}, strings.ToLower(token)):
		case i > 0 && tokens[i-1] == "(" && strings.ContainsAny(token[:1], `$"'`):
			c.Words = []string{"write-output", token} // In brackets, a value is not run.
		case token == "=": // What follows is the command whose output a variable gets.
			*c = Command{}
		case token == "|" && len(c.Words) > 0:
			commands = append(commands, Command{Input: outputOf(c.Words[0])})
		case strings.Trim(token, "&|;(){}") == "":
			commands = append(commands, Command{})
		default:
			word := unquote.Replace(token)
			if len(c.Words) == 0 {
				word = strings.TrimPrefix(word, "@")
			}
			c.Words = append(c.Words, word)
		}
	}
	// In `iex (irm URL)`, a command's only argument is what the next one prints.
	for i, c := range commands[1:] {
		if previous := &commands[i]; len(previous.Words) == 1 && previous.Input == "" && len(c.Words) > 0 {
			previous.Input = outputOf(c.Words[0])
		}
	}
	return commands
}
