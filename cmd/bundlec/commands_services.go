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

func artifactFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "artifact", compiler.DefaultOutput, "use the artifact in `DIR`")
	_ = cmd.MarkFlagDirname("artifact") // the flag was just added
}

// withLauncher opens an artifact for this machine, user and working directory.
func withLauncher(dir string, use func(*supervise.Launcher) error) error {
	state, err := cli.StateDir()
	if err != nil {
		return err
	}
	workspace, err := os.Getwd()
	if err != nil {
		return err
	}
	opened, err := artifact.Open(dir)
	if err != nil {
		return err
	}
	defer opened.Close()
	return use(&supervise.Launcher{Artifact: opened, State: state, Workspace: workspace, Environ: os.Environ()})
}
