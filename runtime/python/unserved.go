package python

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// UnservedError says that this machine has no interpreter that a tree serves.
type UnservedError struct {
	served []string
	found  []*Interpreter
	broken []string // the programs that did not answer
}

func (e *UnservedError) Error() string {
	var found []string
	for _, in := range e.found {
		found = append(found, fmt.Sprintf("%s is %s", in.Path, in.Environment))
	}
	for _, program := range e.broken {
		found = append(found, program+" does not run")
	}
	return fmt.Sprintf("no Python on the PATH fits its packages (%s); they serve %s; %s",
		cmp.Or(strings.Join(distinct(found), ", "), "none was found"), describe(e.served), e.advice())
}

// advice has the config's lines that would serve the first interpreter that can be.
func (e *UnservedError) advice() string {
	const install = "install one of those"
	for _, in := range e.found {
		if strings.Contains(in.Environment, " ") { // The probe has named a kind that no tree serves.
			continue
		}
		platform, version := split(in.Environment)
		var lines []string
		if versions := versionsOf(e.served); !slices.Contains(versions, version) {
			lines = append(lines, "python = "+list(versionsOf(append(slices.Clone(e.served), in.Environment))))
		}
		if platforms := platformsOf(e.served); !slices.Contains(platforms, platform) {
			lines = append(lines, "platforms = "+list(append(platforms, platform)))
		}
		if lines != nil { // Otherwise both were asked for, and some package has no wheel for the pair.
			return fmt.Sprintf("%s, or put %s in the config and run `bundlec pin`", install, strings.Join(lines, " and "))
		}
	}
	return install
}

// describe lists environments briefly, with those platforms together that have the same versions.
func describe(served []string) string {
	var order []string
	platforms := make(map[string][]string)
	for _, platform := range platformsOf(served) {
		on := slices.DeleteFunc(slices.Clone(served), func(environment string) bool { return !strings.HasPrefix(environment, platform+"/") })
		versions := strings.Join(versionsOf(on), ", ")
		order, platforms[versions] = append(order, versions), append(platforms[versions], platform)
	}
	var groups []string
	for _, versions := range distinct(order) {
		groups = append(groups, fmt.Sprintf("Python %s on %s", versions, strings.Join(platforms[versions], ", ")))
	}
	return strings.Join(groups, " and ")
}

func split(environment string) (platform, version string) {
	i := strings.LastIndex(environment, "/")
	return environment[:max(i, 0)], environment[i+1:]
}

func platformsOf(environments []string) (platforms []string) {
	for _, environment := range environments {
		platform, _ := split(environment)
		platforms = append(platforms, platform)
	}
	return distinct(platforms)
}

// versionsOf returns the versions in some environments, oldest first.
func versionsOf(environments []string) (versions []string) {
	for _, environment := range environments {
		_, version := split(environment)
		versions = append(versions, version)
	}
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return slices.Compact(versions)
}

// distinct returns the first of each word, in order.
func distinct(words []string) (kept []string) {
	for _, word := range words {
		if !slices.Contains(kept, word) {
			kept = append(kept, word)
		}
	}
	return kept
}

func list(words []string) string { return `["` + strings.Join(words, `", "`) + `"]` }
