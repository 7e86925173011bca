package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/compiler"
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
