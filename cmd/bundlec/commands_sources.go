package main

import "github.com/spf13/cobra"

func (a *app) sourcesCommands() []*cobra.Command { return nil }
