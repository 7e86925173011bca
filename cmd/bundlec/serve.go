package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/cmd/internal/serve"
	"github.com/bundlec/bundlec/runtime/artifact"
)

func (a *app) serveCommand() *cobra.Command {
	var flags serve.Flags
	cmd := &cobra.Command{
		Use:   "serve [DIR]",
		Short: "Offer the artifact's tools, prompts and resources as one MCP server",
		Long:  serve.About,
		Example: `  bundlec serve
  bundlec serve --agent reviewer
  bundlec serve /srv/dist --http 8080`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.Run(cmd.Context(), cmd.Flags().Arg(0))
		},
	}
	flags.AddAll(cmd.Flags())
	completeAgents(cmd)
	return cmd
}

func completeAgents(cmd *cobra.Command) {
	_ = cmd.RegisterFlagCompletionFunc("agent", completeFromArtifact(func(built *artifact.Artifact) []string { // the flag was just added
		return slices.Sorted(maps.Keys(built.Agents))
	}))
}

// completeFromArtifact completes from ./dist, and starts nothing.
func completeFromArtifact(words func(*artifact.Artifact) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		built, err := artifact.Open(cmd.Flag("directory").Value.String() + "/" + serve.DefaultDir)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer built.Close()
		return words(built), cobra.ShellCompDirectiveNoFileComp
	}
}
