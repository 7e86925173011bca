package main

import "github.com/spf13/cobra"

func (a *app) shipCommands() []*cobra.Command { return nil }
