package interpreter

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Split returns the platform and the Python version of an environment.
func Split(environment string) (platform, version string) {
	return path.Dir(environment), path.Base(environment)
}

// CompareVersions orders Python versions such as "3.9" and "3.12", oldest first.
func CompareVersions(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// Platforms returns the platforms of some environments, sorted.
func Platforms(environments []string) (platforms []string) {
	for _, environment := range environments {
		platform, _ := Split(environment)
		platforms = append(platforms, platform)
	}
	slices.Sort(platforms)
	return slices.Compact(platforms)
}

// Versions returns the versions of some environments, oldest first.
func Versions(environments []string) (versions []string) {
	for _, environment := range environments {
		_, version := Split(environment)
		versions = append(versions, version)
	}
	slices.SortFunc(versions, CompareVersions)
	return slices.Compact(versions)
}
