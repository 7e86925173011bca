package npm

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
)

// UnmetEngines names the packages in a folder of an artifact whose "engines" rule out a version
// of Node, each with what it asks for. What it cannot read is left for verifying to report.
func UnmetEngines(artifact fs.FS, folder *packed.Folder, node string) []string {
	manifests := folder.Files.Without(func(f tree.File) bool {
		_, isPackage := pathName(path.Dir(f.Path))
		return f.Path != packageFile && (!isPackage || path.Base(f.Path) != packageFile)
	})
	var unmet []string
	check := func(f tree.File, contents io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(contents, maxHeld))
		declared, _ := decodeJSON[packageJSON](f.Path, data) // A damaged one asks for nothing.
		if wanted := declared.Engines["node"]; rulesOut(wanted, node) {
			unmet = append(unmet, fmt.Sprintf("%s asks for %s", cmp.Or(declared.Name, f.Path), wanted))
		}
		return err
	}
	read := func(name string, use func(io.Reader) error) {
		if file, err := artifact.Open(name); err == nil {
			defer file.Close()
			_ = use(file)
		}
	}
	for _, f := range manifests {
		read(folder.Dir+"/"+f.Path, func(loose io.Reader) error { return check(f, loose) })
	}
	for _, p := range folder.Packages {
		read(p.Archive, func(archive io.Reader) error { return p.Unpack(archive, manifests, check) })
	}
	slices.Sort(unmet)
	return slices.Compact(unmet)
}
