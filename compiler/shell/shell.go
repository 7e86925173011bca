// Package shell finds the commands in a command line or a script, without running it.
//
// Steps is strict, so that a policy can judge each thing that a line does. A glob over the
// whole line would let anything follow an allowed start. Script reads whatever it is given.
package shell

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxLength bounds how deep the parser can recurse.
const maxLength = 16 << 10

// plainVariable matches the start of $NAME, ${NAME} and ${NAME:-default}. The other
// expansions can assign to a variable, or evaluate one as code.
var plainVariable = regexp.MustCompile(`^\$([^{]|\{\w+(\}|:?-))`)

// Steps returns each simple command of a line, substituted ones included, with the
// variables that are set for it. A redirection to or from a file is a step too, such as
// "> notes.txt". It fails if the line does not parse, or has syntax that could do more
// than its steps show, such as a loop, a function or arithmetic.
func Steps(line string) (steps []string, ok bool) {
	// The parser takes a carriage return for a space, and Bash for part of a word. At the
	// end of a line, a space leaves the commands that Bash would find.
	line = strings.ReplaceAll(line, "\r\n", " \n")
	if len(line) > maxLength || strings.ContainsAny(line, "\r\x00") {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, false
	}
	source := func(n syntax.Node) string { return line[n.Pos().Offset():min(int(n.End().Offset()), len(line))] }
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.CallExpr:
			var words []string
			for _, assignment := range n.Assigns {
				words = append(words, source(assignment))
			}
			for _, arg := range n.Args {
				words = append(words, source(arg))
			}
			steps = append(steps, strings.Join(words, " "))
		case *syntax.Redirect:
			if target := source(n.Word); opensFile(n.Op, target) {
				steps = append(steps, n.Op.String()+" "+target)
			}
		case *syntax.ParamExp:
			if !plainVariable.MatchString(source(n)) {
				return nil, false
			}
		case *syntax.CmdSubst:
			// In backquotes, a backslash is read twice.
			if n.Backquotes && strings.Contains(source(n), `\`) {
				return nil, false
			}
		case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.IfClause, *syntax.Assign,
			*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.ProcSubst:
		default:
			return nil, false
		}
	}
	return steps, true
}

// opensFile is false for the redirections that only join or discard output, as in 2>&1.
func opensFile(op syntax.RedirOperator, target string) bool {
	joins := (op == syntax.DplOut || op == syntax.DplIn) && strings.Trim(target, "0123456789-") == ""
	return !joins && target != "/dev/null"
}
