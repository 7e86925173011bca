package plugin

import (
	"regexp"
	"slices"
	"strings"
)

// ReplaceInLines replaces the matches of a pattern in those lines of s that hold one of the
// marks. Few lines do, and a regular expression is too slow to try on the others.
func ReplaceInLines(s string, marks []string, pattern *regexp.Regexp, replace func(string) string) string {
	if !containsAny(s, marks) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for line := range strings.Lines(s) {
		if containsAny(line, marks) {
			line = pattern.ReplaceAllStringFunc(line, replace)
		}
		b.WriteString(line)
	}
	return b.String()
}

func containsAny(s string, marks []string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(s, mark) })
}
