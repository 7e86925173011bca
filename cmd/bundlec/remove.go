package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/compiler/edit"
)

func (a *app) removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a bundle from bundles.hcl",
		Long: `Delete the bundle NAME from bundles.hcl or, if there is none, the marketplace NAME.
Comments outside the block stay. The lock changes only at the next build.`,
		Example:           "  bundlec remove review",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeBundles(cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.editProject(cmd.Context(), func(project edit.Project) error {
				blockType, diags := project.Remove(cmd.Context(), args[0])
				if diags.HasErrors() {
					return a.report(diags)
				}
				fmt.Fprintf(a.stdout, "Removed %s %q\nNext: bundlec build\n", blockType, args[0])
				return nil
			})
		},
	}
	a.configFlags(cmd)
	return cmd
}
