package passes

import (
	"slices"
	"testing"
)

func TestEachPassFollowsThoseItReliesOn(t *testing.T) {
	checkOrder(t, bundlePasses)
	checkOrder(t, programPasses)
}

func checkOrder[T any](t *testing.T, table []pass[T]) {
	var done []string
	for _, p := range table {
		for _, needed := range p.after {
			if !slices.Contains(done, needed) {
				t.Errorf("pass %q runs before %q", p.name, needed)
			}
		}
		done = append(done, p.name)
	}
}

func TestDescribeHidden(t *testing.T) {
	for in, want := range map[string]string{
		"plain — “typographic” 中文":             "",
		"\ufeffa byte-order mark":              "",
		"👩\u200d💻 and می\u200cخواهم":           "",
		"one\npass\u200dword":                  "1 hidden character from line 2: U+200D",
		"👩\u200d\u200d\u200c":                  "2 hidden characters from line 1: U+200D U+200C",
		"\xff a long run of text \u202e\u202e": "2 hidden characters from line 1: U+202E",
		"tags \U000e0041":                      "1 hidden character from line 1: U+E0041",
	} {
		if got := describeHidden([]byte(in)); got != want {
			t.Errorf("describeHidden(%q) = %q, want %q", in, got, want)
		}
	}
}
