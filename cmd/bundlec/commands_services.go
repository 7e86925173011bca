package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/compiler"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/runtime/artifact"
	"github.com/bundlec/bundlec/runtime/supervise"
)

func (a *app) servicesCommands() []*cobra.Command {
	return []*cobra.Command{a.hookCommand(), a.loginCommand(), a.logoutCommand()}
}

// artifactDir is the artifact that a command works with.
type artifactDir struct{ path string }

func (d *artifactDir) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&d.path, "artifact", compiler.DefaultOutput, "use the artifact in `DIR`")
	_ = cmd.MarkFlagDirname("artifact") // the flag was just added
}

// withLauncher opens the artifact for this machine, user and working directory.
func (d *artifactDir) withLauncher(use func(*supervise.Launcher) error) error {
	state, err := cli.StateDir()
	if err != nil {
		return err
	}
	workspace, err := os.Getwd()
	if err != nil {
		return err
	}
	opened, err := artifact.Open(d.path)
	if err != nil {
		return err
	}
	defer opened.Close()
	return use(&supervise.Launcher{Artifact: opened, State: state, Workspace: workspace, Environ: os.Environ()})
}

// complete offers words from the manifest for a command's first argument.
func (d *artifactDir) complete(words func(*manifest.Manifest) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		_ = os.Chdir(cmd.Flag("directory").Value.String()) // completion has nobody to complain to
		opened, err := artifact.Open(d.path)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer opened.Close()
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return words(opened.Manifest), cobra.ShellCompDirectiveNoFileComp
	}
}
