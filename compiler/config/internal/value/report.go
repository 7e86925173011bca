package value

import (
	"strings"
	"unicode"

	"github.com/bundlec/bundlec/ir/diag"
)

// TooDeep reports a value that is nested past MaxDepth, and stands in for it.
func TooDeep(pos diag.Pos, diags *diag.List) *Node {
	diags.Add(diag.Errorf(pos, "config-limit", "this value is nested deeper than the limit of %d levels", MaxDepth).
		WithFix("flatten it"))
	return &Node{Pos: pos}
}

// Duplicate is the error for a name that is declared twice.
func Duplicate(name string, first, second diag.Pos) diag.Diagnostic {
	return diag.Errorf(second, "config-duplicate", "%q is declared twice", name).
		WithNote(first, "the other declaration").WithFix("merge the two, or rename one")
}

// Clause puts an interpreter's sentence into the style of our messages. A first
// word in capitals, such as JSON, keeps them.
func Clause(sentence string) string {
	letters := []rune(strings.TrimSuffix(strings.Join(strings.Fields(sentence), " "), "."))
	if len(letters) > 1 && !unicode.IsUpper(letters[1]) {
		letters[0] = unicode.ToLower(letters[0])
	}
	return string(letters)
}
