package main

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/bundlec/bundlec/backends/oci"
	"github.com/bundlec/bundlec/backends/sbom"
	"github.com/bundlec/bundlec/cmd/internal/cli"
	"github.com/bundlec/bundlec/compiler/floating"
	"github.com/bundlec/bundlec/compiler/output"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

func (a *app) packCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "pack [DIR] -o FILE",
		Short: "Write the artifact as a reproducible archive",
		Long: `Verify the artifact in DIR (dist by default), write it as a gzipped tar archive, and
print the archive's digest. One artifact always gives the same bytes.`,
		Example: `  bundlec pack -o tools.tar.gz
  mkdir tools && bundlec pack -o - | tar -xzf - -C tools`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDirAt(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withVerified(cmd.Context(), args, func(v verifiedArtifact) error {
				if file == "-" {
					return a.packToStdout(v.contents(cmd.Context()))
				}
				if err := checkArchivePath(file, v.Dir); err != nil {
					return err
				}
				hash := sha256.New()
				err := output.ReplaceFile(file, func(w io.Writer) error { return oci.Pack(io.MultiWriter(w, hash), v.contents(cmd.Context())) })
				if err != nil {
					return err
				}
				fmt.Fprintf(a.stderr, "Packed the artifact %s into %s\n", v.Digest, text.Line(file))
				_, err = fmt.Fprintln(a.stdout, tree.Sum(hash.Sum(nil)))
				return err
			})
		},
	}
	cmd.Flags().StringVarP(&file, "output", "o", "", "write the archive to `FILE`, or to stdout if it is -")
	_ = cmd.MarkFlagRequired("output") // fails only for an unknown flag
	return cmd
}

func (a *app) packToStdout(contents oci.Artifact) error {
	if isTerminal(a.stdout) {
		return cli.Usagef("an archive would garble the terminal; redirect stdout, or name a file with -o")
	}
	buffered := bufio.NewWriter(a.stdout)
	return errors.Join(oci.Pack(buffered, contents), buffered.Flush())
}

func checkArchivePath(file, artifactDir string) error {
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return cli.Usagef("%s is not a regular file; name a file with -o, or - for stdout", file)
	}
	path, err := filepath.Abs(file)
	if inside, _ := filepath.Rel(artifactDir, path); filepath.IsLocal(inside) {
		return cli.Usagef("%s is inside the artifact, which would then fail to verify; choose another place", file)
	}
	return err
}

func (a *app) sbomCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sbom [DIR]",
		Short: "Print the artifact's bill of materials",
		Long: `Verify the artifact in DIR (dist by default) and print its bundles, servers and
vendored packages, with their sources, hashes and licences, as CycloneDX 1.6 JSON.
What is not known is marked so. One artifact always gives the same bytes.`,
		Example:           "  bundlec sbom > tools.cdx.json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDirAt(0),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withVerified(cmd.Context(), args, func(v verifiedArtifact) error {
				bill, err := sbom.CycloneDX(v.Manifest, v.lock, v.ReadFile, floating.Fetches)
				if err == nil {
					_, err = a.stdout.Write(bill)
				}
				return err
			})
		},
	}
}
