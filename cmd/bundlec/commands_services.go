package main

import "github.com/spf13/cobra"

func (a *app) servicesCommands() []*cobra.Command { return nil }
