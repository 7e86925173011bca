package jsonneteval

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"github.com/google/go-jsonnet/toolutils"

	"github.com/bundlec/bundlec/ir/template"
)

// parseReferences reads a string as HCL would: "$${" is a literal "${", and any
// other "${" starts a reference.
func parseReferences(s string) (template.Template, error) {
	var pieces []template.Template
	for {
		before, rest, found := strings.Cut(s, "${")
		if !found {
			return template.Join(append(pieces, template.Literal(s))...), nil
		}
		if strings.HasSuffix(before, "$") {
			pieces, s = append(pieces, template.Literal(before+"{")), rest
			continue
		}
		inner, after, closed := strings.Cut(rest, "}")
		reference, known := parseReference(inner)
		if !closed || !known {
			return nil, fmt.Errorf("%.40q does not start a reference", "${"+inner)
		}
		pieces, s = append(pieces, template.Literal(before), reference), after
	}
}

func parseReference(inner string) (template.Template, bool) {
	switch kind := template.Kind(inner); kind {
	case template.Root, template.Data, template.Workspace, template.Home:
		return template.Ref(kind), true
	}
	if strings.Contains(inner, "${") { // a default cannot hold another reference
		return nil, false
	}
	return template.ShellVariable(strings.TrimPrefix(inner, "env."))
}

var errInspected = errors.New("a reference has no value until a server starts, so it cannot be transformed")

// inspectFunction returns its argument, unless that is a string with a reference.
func inspectFunction() *jsonnet.NativeFunction {
	return &jsonnet.NativeFunction{Name: "inspect", Params: ast.Identifiers{"value"}, Func: func(args []any) (any, error) {
		s, _ := args[0].(string)
		if text, err := parseReferences(s); err == nil {
			if _, static := text.Static(); !static {
				return nil, errInspected
			}
		}
		return args[0], nil
	}}
}

// guards is std, but for the functions that would quietly work on the spelling
// of a reference where their caller means its value.
const guards = `local inspect = std.native("inspect"); std + {
  asciiLower(str):: super.asciiLower(inspect(str)),
  asciiUpper(str):: super.asciiUpper(inspect(str)),
  base64(input):: super.base64(inspect(input)),
  encodeUTF8(str):: super.encodeUTF8(inspect(str)),
  isEmpty(str):: super.isEmpty(inspect(str)),
  md5(s):: super.md5(inspect(s)),
  sha1(s):: super.sha1(inspect(s)),
  sha256(s):: super.sha256(inspect(s)),
  sha3(s):: super.sha3(inspect(s)),
  sha512(s):: super.sha512(inspect(s)),
  split(str, c):: super.split(inspect(str), c),
  splitLimit(str, c, maxsplits):: super.splitLimit(inspect(str), c, maxsplits),
  strReplace(str, from, to):: super.strReplace(inspect(str), from, to),
  stringChars(str):: super.stringChars(inspect(str)),
  substr(str, from, len):: super.substr(inspect(str), from, len),
}`

// guardReferences points std.NAME at the guards, in a program and its imports.
// The interpreter keeps the syntax trees that it hands out, so it runs these.
func (e *evaluator) guardReferences(program ast.Node) {
	guarded, _ := jsonnet.SnippetToAST("<guards>", guards) // a constant, which the tests run
	seen := map[ast.Node]bool{program: true}
	var visit func(ast.Node)
	visit = func(node ast.Node) {
		for _, child := range toolutils.Children(node) {
			visit(child)
		}
		switch node := node.(type) {
		case *ast.Index:
			object, _ := node.Target.(*ast.Var)
			name, _ := node.Index.(*ast.LiteralString)
			if object != nil && object.Id == "std" && name != nil && strings.Contains(guards, " "+name.Value+"(") {
				node.Target = guarded
			}
		case *ast.DesugaredObject: // Children leaves these out
			for _, assertion := range node.Asserts {
				visit(assertion)
			}
		case *ast.Import:
			// A bad import is an error only if evaluation reaches it.
			if imported, _, err := e.vm.ImportAST(node.Loc().FileName, node.File.Value); err == nil && !seen[imported] {
				seen[imported] = true
				visit(imported)
			}
		}
	}
	visit(program)
}
