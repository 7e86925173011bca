package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/text"
)

// census counts components: by kind those in the build, and then the rest.
func census(bundles ...*ir.Bundle) string {
	kinds, statuses := make(map[ir.Kind]int), make(map[ir.Status]int)
	for _, b := range bundles {
		for _, c := range b.Components {
			if statuses[c.Status]++; c.Active() {
				kinds[c.Kind]++
			}
		}
	}
	nouns := map[ir.Kind]string{
		ir.KindMCPServer: "MCP server", ir.KindLSPServer: "language server",
		ir.KindHooks: "hook set", ir.KindSettings: "settings file",
	}
	var counts []string
	for _, kind := range ir.Kinds() {
		if n := kinds[kind]; n > 0 {
			counts = append(counts, text.Count(n, cmp.Or(nouns[kind], strings.ReplaceAll(string(kind), "-", " "))))
		}
	}
	for _, status := range []ir.Status{ir.Excluded, ir.Rejected} {
		if n := statuses[status]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return cmp.Or(strings.Join(counts, ", "), "no components")
}
