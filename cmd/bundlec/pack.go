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
	"github.com/bundlec/bundlec/cmd/internal/cli"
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
			return withCargo(cmd.Context(), args, func(c cargo) error {
				if file == "-" {
					return a.packToStdout(c.contents(cmd.Context()))
				}
				if err := checkArchivePath(file, c.Dir); err != nil {
					return err
				}
				digest, err := packToFile(file, c.contents(cmd.Context()))
				if err != nil {
					return fmt.Errorf("cannot write %s: %w", file, err)
				}
				fmt.Fprintf(a.stderr, "Packed the artifact %s into %s\n", c.Digest, text.Line(file))
				_, err = fmt.Fprintln(a.stdout, digest)
				return err
			})
		},
	}
	cmd.Flags().StringVarP(&file, "output", "o", "", "write the archive to `FILE`, or to stdout if it is -")
	_ = cmd.MarkFlagRequired("output") // the flag was just added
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

// packToFile replaces file only once the archive is whole.
func packToFile(file string, contents oci.Artifact) (tree.Sum, error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return tree.Sum{}, err
	}
	temp, err := os.CreateTemp(filepath.Dir(file), ".bundlec-pack-")
	if err != nil {
		return tree.Sum{}, err
	}
	defer os.Remove(temp.Name())
	hash := sha256.New()
	buffered := bufio.NewWriter(io.MultiWriter(temp, hash))
	if err := errors.Join(oci.Pack(buffered, contents), buffered.Flush(), temp.Chmod(0o644), temp.Close()); err != nil {
		return tree.Sum{}, err
	}
	return tree.Sum(hash.Sum(nil)), os.Rename(temp.Name(), file)
}
