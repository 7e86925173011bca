package main

import (
	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/cmd/internal/serve"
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
		ValidArgsFunction: completeDirAt(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.Run(cmd.Context(), cmd.Flags().Arg(0))
		},
	}
	flags.AddAll(cmd.Flags())
	completeAgents(cmd)
	return cmd
}
