package packed

import (
	"fmt"
	"io"
	"slices"

	"github.com/bundlec/bundlec/ir/tree"
)

// Unpacked returns the files of the folder dir with their contents and relative to it,
// given the artifact's files with theirs. It serves every environment: a package that only
// some of them use lies in its VariantDir.
func Unpacked(artifact tree.Tree, dir string) (tree.Tree, error) {
	read := func(path string) ([]byte, error) {
		f, _ := artifact.Lookup(path) // Open has found every path that is asked for.
		return f.Data, nil
	}
	folder, err := Open(artifact, dir, read)
	if err == nil {
		folder, err = folder.withAllVariants()
	}
	if err != nil || len(folder.Packages) == 0 {
		return artifact.Sub(dir), err
	}
	files := slices.Clone(artifact.Sub(dir))
	keep := func(f tree.File, contents io.Reader) error {
		data, err := io.ReadAll(contents)
		files = append(files, tree.NewFile(f.Path, data, f.Executable))
		return err
	}
	for _, p := range folder.Packages {
		archive, _ := artifact.Lookup(p.Archive)
		err := archive.Stream(func(r io.Reader) error { return p.Unpack(r, folder.Files, keep) })
		if err != nil {
			return nil, err
		}
	}
	unpacked := tree.New(files...)
	if unpacked.Digest() != folder.Files.Digest() {
		return nil, fmt.Errorf("the archives of %s do not hold what its layout says", dir)
	}
	return unpacked, nil
}
