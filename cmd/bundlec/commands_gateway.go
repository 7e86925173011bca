package main

import "github.com/spf13/cobra"

func (a *app) gatewayCommands() []*cobra.Command {
	return []*cobra.Command{a.serveCommand(), a.toolsCommand(), a.callCommand()}
}
