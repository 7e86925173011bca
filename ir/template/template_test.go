package template

import (
	"slices"
	"testing"
)

func TestScanLeavesShellTextAndExpandsOnce(t *testing.T) {
	env := map[string]string{"A": "${B}", "B": "no", "EMPTY": ""}
	lookup := func(p Part) (string, bool) {
		value, ok := env[p.Value]
		return value, ok
	}
	for in, want := range map[string]string{
		"$HOME ${A} $$ ${not a name}": "$HOME ${B} $$ ${not a name}",
		"${UNSET:-fallback}":          "fallback",
		"${EMPTY:-fallback}":          "",
		"${${B}}":                     "${no}",
		"${B":                         "${B",
	} {
		if got, missing := Scan(in, ShellVariable).Expand(lookup); got != want || missing != nil {
			t.Errorf("%q = %q, missing %v; want %q", in, got, missing, want)
		}
	}
	if _, missing := Scan("Bearer ${T}", ShellVariable).Expand(lookup); len(missing) != 1 || missing[0].Value != "T" {
		t.Errorf("missing = %v, want T", missing)
	}
}

// FuzzTextForm checks that no text, however many dollar signs it has, turns into
// a reference or out of one on its way through the manifest.
func FuzzTextForm(f *testing.F) {
	for _, seed := range []string{"", "$", "$${A}", "${A:-$}$", "${env.SECRET}", "$$${bundle.root}", "a${B:-}c", "${A:-{$$}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		for _, want := range []Template{Literal(s), Scan(s, ShellVariable), Join(Literal(s), Ref(Root), Literal(s))} {
			if got, err := Parse(want.String()); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%#v is written %q and read as %#v, %v", want, want.String(), got, err)
			}
		}
	})
}
