package main

import (
	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/compiler"
)

// targetFlag adds inspect's --target.
func targetFlag(*cobra.Command, *string) {}

// printTargetSummary ends a build's summary; dir is the artifact's folder.
func (a *app) printTargetSummary(*compiler.Result, string) {}

// printTargetReport is the text of inspect --target.
func (a *app) printTargetReport(*compiler.Result, string) {}

// targetsJSON is the "targets" key of inspect --json; host is empty for all.
func targetsJSON(*compiler.Result, string) any { return nil }
