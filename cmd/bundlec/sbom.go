package main

import (
	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/backends/sbom"
)

func (a *app) sbomCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sbom [DIR]",
		Short: "Print the artifact's bill of materials",
		Long: `Verify the artifact in DIR (dist by default) and print its bundles and vendored npm
packages, with their sources, hashes and licences, as CycloneDX 1.6 JSON. One
artifact always gives the same bytes.`,
		Example:           "  bundlec sbom > tools.cdx.json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDirAt(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withCargo(cmd.Context(), args, func(c cargo) error {
				bill, err := sbom.CycloneDX(c.Manifest, c.lock)
				if err == nil {
					_, err = a.stdout.Write(bill)
				}
				return err
			})
		},
	}
}
