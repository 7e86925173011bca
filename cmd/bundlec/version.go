package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/manifest"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the lock and artifact formats that it writes",
		Example: "  bundlec version",
		Args:    cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Fprintf(a.stdout, "bundlec %s (lock format %d, artifact format %d)\n", cli.Version(), lockfile.FormatVersion, manifest.FormatVersion)
		},
	}
}
