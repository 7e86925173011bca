package main

import "github.com/spf13/cobra"

func (a *app) configCommands() []*cobra.Command { return nil }
