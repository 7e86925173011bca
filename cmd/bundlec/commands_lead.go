package main

import "github.com/spf13/cobra"

func (a *app) leadCommands() []*cobra.Command {
	return []*cobra.Command{a.buildCommand(), a.updateCommand(), a.pinCommand(), a.listCommand(), a.inspectCommand(), a.versionCommand()}
}
