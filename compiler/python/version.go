package python

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// release returns the major, minor and patch number of a version such as "3.12".
func release(version string) []int {
	numbers := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2]) // What is missing is zero.
	return numbers
}

// compareReleases orders the versions of a package by their first three numbers.
func compareReleases(a, b string) int { return slices.Compare(release(a), release(b)) }

var versionClause = regexp.MustCompile(`^\s*(~=|===?|!=|[<>]=?)\s*v?(\d+(?:\.\d+){0,2})(\.\*)?[\w.]*\s*$`)

// admits reports whether a specifier such as ">=3.10,<3.13" allows the first release of a
// Python version. That release stands for all, as it does when uv resolves. A specifier
// that cannot be read allows nothing.
func admits(specifier, version string) bool {
	have := release(version)
	for clause := range strings.SplitSeq(specifier, ",") {
		if strings.TrimSpace(clause) == "" {
			continue
		}
		match := versionClause.FindStringSubmatch(clause)
		if match == nil {
			return false
		}
		want, length := release(match[2]), strings.Count(match[2], ".")+1
		order := slices.Compare(have, want)
		equal := order == 0 || match[3] != "" && slices.Equal(have[:length], want[:length])
		holds := map[string]bool{
			"==": equal, "===": equal, "!=": !equal,
			"<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0,
			"~=": order >= 0 && slices.Equal(have[:length-1], want[:length-1]),
		}
		if !holds[match[1]] {
			return false
		}
	}
	return true
}
