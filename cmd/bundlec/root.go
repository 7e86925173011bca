package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/cmd/internal/cli"
)

func (a *app) rootCommand() *cobra.Command {
	var dir string
	root := &cobra.Command{
		Use:   "bundlec",
		Short: "Compile agent plugins into a lockfile and a verified artifact",
		Long: `bundlec compiles a declared set of Claude, Codex, Cursor and Agent Plugins bundles
into a lockfile and a static, verified artifact, and serves it to any MCP client.`,
		Example: `  bundlec init
  bundlec add ./plugins/review
  bundlec build
  bundlec serve`,
		Version:       cli.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			// Cobra checks these only later, when a failure would no longer count as usage.
			if err := cmd.ValidateRequiredFlags(); err != nil {
				return err
			}
			if err := cmd.ValidateFlagGroups(); err != nil {
				return err
			}
			a.started = true
			if err := os.Chdir(dir); err != nil {
				return fmt.Errorf("cannot use the folder given by -C: %w", err)
			}
			return nil
		},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVarP(&dir, "directory", "C", ".", "run as if started in `DIR`")
	_ = root.MarkPersistentFlagDirname("directory") // fails only for an unknown flag

	root.AddCommand(slices.Concat(
		a.leadCommands(), a.configCommands(), a.sourcesCommands(),
		a.gatewayCommands(), a.servicesCommands(), a.shipCommands(),
	)...)
	return root
}
