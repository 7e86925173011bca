package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Script is a program to be read, with what is known of how it is started.
//
// Unlike Steps, its methods refuse nothing. They take every branch and every function
// once, and give the commands as far as the text alone tells.
type Script struct {
	Text string
	// Args has the script's path and then its arguments.
	Args []string
	// Dir is the folder in which it starts.
	Dir string
	// Variables has the words in each known variable. Reading adds to it.
	Variables map[string][]string
}

// Command is a simple command that a script may run.
type Command struct {
	// Words has no quotes. A value that is not known is "${NAME}" for a variable, and
	// "$(program)" for what a program prints.
	Words []string
	// Input is a here-document, or the output of the program that starts its pipeline.
	Input string
	// Output is the file to which it prints, if the script names one.
	Output string
	Dir    string
	Line   int
}

func outputOf(program string) string { return "$(" + program + ")" }

// Printer returns the program whose output a word stands for, if it stands for one.
func Printer(word string) (program string, ok bool) {
	program, ok = strings.CutPrefix(word, "$(")
	return strings.TrimSuffix(program, ")"), ok && strings.HasSuffix(word, ")") && !strings.Contains(word, " ")
}

// A script can double a variable on each line, so values are cut at these sizes.
const (
	maxWord  = 8 << 10
	maxWords = 100
)

// maxNesting bounds the substitutions that are expanded inside one another. Each is also
// read as a command, so without a bound the work would grow as the square of their depth.
const maxNesting = 8

// maxAlternatives bounds how often one command is read again with other values.
const maxAlternatives = 4

// Bash calls run for each command of a script for Bash or a shell like it.
func (s Script) Bash(run func(Command)) {
	file, err := syntax.NewParser().Parse(strings.NewReader(s.Text), "")
	if err != nil { // It may be for another shell, such as fish.
		s.Lines(run)
		return
	}
	r := bashReader{Script: s, run: run, inputs: map[*syntax.Stmt]string{}, forwarders: map[string]int{}, alternatives: map[string][][]string{}}
	r.read(file)
}

type bashReader struct {
	Script
	run    func(Command)
	inputs map[*syntax.Stmt]string
	// forwarders are the functions that run their arguments, as one that retries does. Each
	// has the number of words before that command, its own name included.
	forwarders map[string]int
	// alternatives has the values that a variable keeps if a branch is not taken.
	alternatives map[string][][]string
	// branchEnd is the offset up to which commands may be skipped.
	branchEnd uint
	// nesting counts the substitutions that are being expanded.
	nesting int
}

func (r *bashReader) read(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Subshell:
			r.readApart(n.Stmts)
			return false
		case *syntax.CmdSubst:
			r.readApart(n.Stmts)
			return false
		case *syntax.FuncDecl:
			r.readFunction(n)
			return false
		case *syntax.Assign:
			r.assign(n)
		case *syntax.WordIter:
			for _, item := range r.fields(n.Items) {
				r.set(n.Name, []string{item})
			}
		case *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause:
			r.branchEnd = max(r.branchEnd, n.End().Offset())
		case *syntax.BinaryCmd:
			r.branchEnd = max(r.branchEnd, n.End().Offset())
			if n.Op == syntax.Pipe {
				r.inputs[n.Y] = r.output([]*syntax.Stmt{n.X})
			}
		case *syntax.Stmt:
			r.readStatement(n)
		}
		return true
	})
}

// readApart reads commands whose `cd` and `shift` do not outlast them.
func (r *bashReader) readApart(statements []*syntax.Stmt) {
	inner := *r
	for _, statement := range statements {
		inner.read(statement)
	}
}

func (r *bashReader) readFunction(f *syntax.FuncDecl) {
	arguments := []string{r.Args[0], "${1}", "${2}", "${3}"}
	inner := *r
	inner.Args = arguments
	inner.run = func(c Command) {
		// What starts with one argument and ends with the last is "$@", perhaps after `shift`.
		if i := slices.Index(arguments, c.Words[0]); i > 0 && slices.Contains(c.Words, "${3}") && f.Name != nil {
			r.forwarders[f.Name.Value] = i
		}
		r.run(c)
	}
	inner.read(f.Body)
}

func (r *bashReader) assign(a *syntax.Assign) {
	switch {
	case a.Name == nil || a.Append:
	case a.Array != nil:
		var words []*syntax.Word
		for _, element := range a.Array.Elems {
			words = append(words, element.Value)
		}
		r.set(a.Name, r.fields(words))
	case a.Value != nil:
		r.set(a.Name, []string{r.text(a.Value)})
	}
}

func (r *bashReader) set(variable *syntax.Lit, value []string) {
	name := variable.Value
	if old, known := r.Variables[name]; !known || variable.Pos().Offset() >= r.branchEnd {
		delete(r.alternatives, name)
	} else if len(r.alternatives[name]) < maxAlternatives {
		r.alternatives[name] = append(r.alternatives[name], old)
	}
	r.Variables[name] = value
}

func (r *bashReader) readStatement(s *syntax.Stmt) {
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok {
		return
	}
	c := Command{Words: r.command(call), Input: r.inputs[s], Line: int(call.Pos().Line())}
	for _, redirect := range s.Redirs {
		switch {
		case redirect.Hdoc != nil:
			c.Input = r.text(redirect.Hdoc)
		case redirect.Op == syntax.WordHdoc:
			c.Input = r.text(redirect.Word)
		case redirect.Op == syntax.RdrOut && redirect.N == nil:
			c.Output = r.text(redirect.Word)
		}
	}
	if slices.Equal(c.Words, []string{"shift"}) && len(r.Args) > 1 {
		r.Args = slices.Concat(r.Args[:1], r.Args[2:])
	}
	for _, words := range r.otherCommands(call) {
		other, apart := c, r.Script // Its `cd` must not last.
		other.Words = words
		apart.emit(other, r.run)
	}
	r.emit(c, r.run)
}

// command returns the words of a call, without a function that only passes them on.
func (r *bashReader) command(call *syntax.CallExpr) []string {
	words := r.fields(call.Args)
	for len(words) > 0 && r.forwarders[words[0]] > 0 {
		words = words[min(len(words), r.forwarders[words[0]]):]
	}
	return words
}

// otherCommands returns what a call is if one of its variables has a value from another branch.
func (r *bashReader) otherCommands(call *syntax.CallExpr) (commands [][]string) {
	syntax.Walk(call, func(node syntax.Node) bool {
		if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil {
			name := p.Param.Value
			for _, value := range r.alternatives[name] {
				r.Variables[name], value = value, r.Variables[name]
				commands = append(commands, r.command(call))
				r.Variables[name] = value
			}
		}
		_, isNested := node.(*syntax.Stmt)
		return !isNested && len(commands) < maxAlternatives
	})
	return commands
}

// emit passes a command to run, unless it only changes the script's folder.
func (s *Script) emit(c Command, run func(Command)) {
	if len(c.Words) == 0 {
		return
	}
	c.Dir = s.Dir
	if slices.Contains([]string{"cd", "pushd", "set-location", "push-location"}, strings.ToLower(c.Words[0])) {
		s.Dir = Resolve(s.Dir, c.Words[len(c.Words)-1])
	} else {
		run(c)
	}
}

// Resolve returns the path that a name has in a folder. It is not cleaned, since its
// first part may be a variable.
func Resolve(dir, name string) string {
	if strings.IndexAny(name, "/$~") == 0 || len(dir) > maxWord {
		return name
	}
	return dir + "/" + name
}

// firstCall returns the words of the command with which a list or a pipeline starts.
func firstCall(s *syntax.Stmt) []*syntax.Word {
	switch c := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		return firstCall(c.X)
	case *syntax.CallExpr:
		return c.Args
	}
	return nil
}

// fields expands words as a command's arguments. Only a word that is one variable and
// nothing else can become several.
func (r *bashReader) fields(words []*syntax.Word) (fields []string) {
	for _, word := range words {
		if word == nil || len(fields) > maxWords {
			break
		}
		parts := word.Parts
		quotes, isQuoted := parts[0].(*syntax.DblQuoted)
		if isQuoted && len(parts) == 1 {
			parts = quotes.Parts
		}
		var variable *syntax.ParamExp
		if len(parts) == 1 {
			variable, _ = parts[0].(*syntax.ParamExp)
		}
		switch {
		case variable == nil:
			fields = append(fields, r.text(word))
		case isQuoted:
			fields = append(fields, r.variable(variable)...)
		default:
			fields = append(fields, strings.Fields(r.text(word))...)
		}
	}
	return fields[:min(len(fields), maxWords)]
}

func (r *bashReader) text(word *syntax.Word) string { return r.join(word.Parts) }

func (r *bashReader) join(parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		if b.Len() > maxWord {
			break
		}
		switch p := part.(type) {
		case *syntax.Lit:
			b.WriteString(strings.ReplaceAll(p.Value, `\"`, `"`))
		case *syntax.SglQuoted:
			b.WriteString(p.Value)
		case *syntax.DblQuoted:
			b.WriteString(r.join(p.Parts))
		case *syntax.ParamExp:
			b.WriteString(strings.Join(r.variable(p), " "))
		case *syntax.CmdSubst:
			b.WriteString(r.output(p.Stmts))
		case *syntax.ProcSubst:
			b.WriteString(r.output(p.Stmts))
		}
	}
	return b.String()[:min(b.Len(), maxWord)]
}

func (r *bashReader) variable(p *syntax.ParamExp) []string {
	if p.Param == nil {
		return nil
	}
	name := p.Param.Value
	value, known := r.Variables[name]
	if name == "BASH_SOURCE" {
		name = "0"
	}
	if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(r.Args) {
		value, known = r.Args[i:i+1], true
	} else if name == "@" || name == "*" {
		value, known = r.Args[1:], true
	}
	hasWord := p.Exp != nil && p.Exp.Word != nil
	switch {
	case !known && hasWord && (p.Exp.Op == syntax.DefaultUnset || p.Exp.Op == syntax.DefaultUnsetOrNull):
		return []string{r.text(p.Exp.Word)}
	case !known:
		return []string{"${" + name + "}"}
	case hasWord && p.Exp.Op == syntax.RemSmallSuffix && p.Exp.Word.Lit() == "/*":
		return []string{strings.Join(value, " ") + "/.."}
	}
	return value
}

// output returns what commands print. It knows the ways in which a script finds its own
// folder, or a program.
func (r *bashReader) output(statements []*syntax.Stmt) string {
	if len(statements) == 0 {
		return ""
	}
	var words []string
	if r.nesting++; r.nesting <= maxNesting {
		words = r.fields(firstCall(statements[0]))
	}
	r.nesting--
	if len(words) == 0 {
		return outputOf("")
	}
	switch last := words[len(words)-1]; path.Base(words[0]) {
	case "dirname":
		return last + "/.."
	case "cd", "realpath", "readlink", "which", "command":
		return last
	case "pwd":
		return r.Dir
	}
	return outputOf(words[0])
}
