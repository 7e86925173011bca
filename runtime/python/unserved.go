package python

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/interpreter"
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
	return fmt.Sprintf("no Python on this machine fits its packages (%s); they serve %s; %s",
		cmp.Or(strings.Join(distinct(found), ", "), "none was found"), describe(e.served), e.advice())
}

// advice says how to get a Python that is served, and how to have the first that was found served.
func (e *UnservedError) advice() string {
	if slices.ContainsFunc(e.found, func(in *Interpreter) bool { return strings.HasSuffix(in.Environment, " musl") }) {
		return "pinned wheels need glibc, so use a system or an image that has it"
	}
	platform, version := runtime.GOOS+"/"+runtime.GOARCH, ""
	// After a space the probe names a kind of Python that no tree serves.
	if i := slices.IndexFunc(e.found, func(in *Interpreter) bool { return !strings.Contains(in.Environment, " ") }); i >= 0 {
		platform, version = interpreter.Split(e.found[i].Environment)
	}
	var ways, lines []string
	if here := versionsOn(e.served, platform); here != nil {
		ways = append(ways, fmt.Sprintf("install one of those, as with `uv python install %s`", here[len(here)-1]))
	} else {
		lines = append(lines, "platforms = "+list(append(interpreter.Platforms(e.served), platform)))
	}
	if version != "" && !slices.Contains(interpreter.Versions(e.served), version) {
		lines = append(lines, "python = "+list(interpreter.Versions(append(slices.Clone(e.served), platform+"/"+version))))
	}
	if lines != nil {
		ways = append(ways, fmt.Sprintf("if the packages support it, put %s in the config and run `bundlec pin`", strings.Join(lines, " and ")))
	}
	return strings.Join(ways, ", or ")
}

// describe lists environments briefly, with those platforms together that have the same versions.
func describe(served []string) string {
	var order []string
	platforms := make(map[string][]string)
	for _, platform := range interpreter.Platforms(served) {
		versions := strings.Join(versionsOn(served, platform), ", ")
		order, platforms[versions] = append(order, versions), append(platforms[versions], platform)
	}
	var groups []string
	for _, versions := range distinct(order) {
		groups = append(groups, fmt.Sprintf("Python %s on %s", versions, strings.Join(platforms[versions], ", ")))
	}
	return strings.Join(groups, " and ")
}

func versionsOn(environments []string, platform string) []string {
	return interpreter.Versions(slices.DeleteFunc(slices.Clone(environments), func(environment string) bool { return !strings.HasPrefix(environment, platform+"/") }))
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
