package golden

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/golden/harness"
)

// TestEveryCodeIsDocumented keeps a code from appearing, vanishing or changing
// its severity unnoticed.
func TestEveryCodeIsDocumented(t *testing.T) {
	documented := make(map[string][]string)
	page := harness.ReadFile(t, filepath.Join(harness.Root(), "docs", "diagnostics.md"))
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\| (.+?) \\|").FindAllStringSubmatch(page, -1) {
		documented[row[1]] = strings.Split(row[2], ", ")
	}
	if diff := cmp.Diff(documented, severitiesInSource(t)); diff != "" {
		t.Errorf("docs/diagnostics.md is out of date (-documented +source):\n%s", diff)
	}
}

func severitiesInSource(t *testing.T) map[string][]string {
	byCode := make(map[string][]string)
	for _, name := range goList(t, "linux", "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, "./...") {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			severity, args := diagnosticCall(node)
			if severity == "" {
				continue
			}
			literal, ok := args[1].(*ast.BasicLit)
			if !ok {
				t.Fatalf("%s: a diagnostic's code is not a literal", name)
			}
			code := strings.Trim(literal.Value, `"`)
			byCode[code] = slices.Compact(slices.Sorted(slices.Values(append(byCode[code], severity))))
		}
	}
	return byCode
}

func diagnosticCall(node ast.Node) (severity string, args []ast.Expr) {
	if call, ok := node.(*ast.CallExpr); ok {
		if name, ok := call.Fun.(*ast.SelectorExpr); ok && fmt.Sprint(name.X) == "diag" {
			return map[string]string{"Errorf": "error", "Warnf": "warning"}[name.Sel.Name], call.Args
		}
	}
	return "", nil
}
