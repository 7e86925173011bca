package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/ir/diag"
)

func (a *app) sourcesCommands() []*cobra.Command {
	return []*cobra.Command{a.marketplaceCommand(), a.cacheCommand()}
}

// commandGroup completes a command that only holds others, so that naming none
// of them is wrong usage.
func commandGroup(group *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	var names []string
	for _, cmd := range commands {
		names = append(names, cmd.Name())
	}
	group.AddCommand(commands...)
	group.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cli.Usagef("%s needs a command: %s", group.Name(), strings.Join(names, " or "))
		}
		return cli.Usagef("unknown command %q; %s", args[0], diag.Suggest(args[0], names))
	}
	return group
}
