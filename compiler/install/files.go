package install

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/otiai10/copy"

	"github.com/bundlec/bundlec/compiler/output"
	"github.com/bundlec/bundlec/frontends/hostfile"
	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/tree"
)

// readFile decodes a file of settings into v. An absent file is an empty one.
func readFile(file string, v any) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return hostfile.Decode(file, data, v)
}

func writeFile(file string, data []byte) error {
	pending, err := output.PrepareFile(file, data)
	if err != nil {
		return err
	}
	defer pending.Close()
	_, err = pending.Commit()
	return err
}

// list returns the names in a folder, without hidden ones.
func list(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // An absent folder is an empty one.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && !tree.IsLitter(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// exists is true of a path that we may not look at, too.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func samePath(a, b string) bool { return a != "" && b != "" && disk.RealPath(a) == disk.RealPath(b) }

// hasFiles reports whether dir has these files, unchanged. It may have others, since a
// plugin's hooks may write beside their code.
func hasFiles(dir string, files tree.Tree) bool {
	for _, f := range files {
		if data, err := os.ReadFile(filepath.Join(dir, f.Path)); err != nil || tree.SumOf(data) != f.Sum {
			return false
		}
	}
	return true
}

// replaceDir puts in place of dir a new folder that has a copy of from at the path inner, or
// nothing if from is empty. Both folders are in scratch meanwhile, where the host does not
// look, so it never sees a part of either.
func replaceDir(dir, scratch, from, inner string) (err error) {
	scratch = filepath.Join(scratch, ".bundlec")
	if err := os.RemoveAll(scratch); err != nil { // An interrupted run may have left it.
		return err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(scratch)) }()
	next := filepath.Join(scratch, "next")
	err = cmp.Or(os.MkdirAll(scratch, 0o755), os.MkdirAll(filepath.Dir(dir), 0o755))
	if err == nil && from != "" {
		err = copy.Copy(from, filepath.Join(next, inner), copy.Options{
			Skip: func(info fs.FileInfo, _, _ string) (bool, error) { return tree.IsLitter(info.Name()), nil },
		})
	}
	if err == nil && exists(dir) {
		err = disk.Rename(dir, filepath.Join(scratch, "old"))
	}
	if err == nil && from != "" {
		err = disk.Rename(next, dir)
	}
	return err
}
