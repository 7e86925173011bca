package npm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// placedPackage is a package with its install path. Its Name is always set.
type placedPackage struct {
	Path string
	ir.Package
}

// place returns a tree's packages, sorted by path. A lock can be edited, so the paths
// are checked before they decide where files go.
func place(packages *ir.Packages) ([]placedPackage, error) {
	var placed []placedPackage
	for _, at := range slices.Sorted(maps.Keys(packages.Tree)) {
		p := packages.Tree[at]
		folder, ok := pathName(at)
		p.Name = cmp.Or(p.Name, folder)
		if !ok || tree.CheckPath(at) != nil || !packageName.MatchString(p.Name) || tree.StrongestIntegrity(p.Integrity) == "" {
			return nil, fmt.Errorf("the lock's entry %q is not a package with an integrity hash inside node_modules", at)
		}
		placed = append(placed, placedPackage{at, p})
	}
	return placed, nil
}

// storedPackage is a package whose tarball is in the artifact.
type storedPackage struct {
	*tarball
	archive  string            // its path there
	programs map[string]string // see programsIn
}

// Pack implements launcher.Ecosystem.
func (e *Ecosystem) Pack(ctx context.Context, packages *ir.Packages, store func(archive tree.File)) (packed.Layout, tree.Tree, error) {
	placed, err := place(packages)
	if err != nil {
		return packed.Layout{}, nil, err
	}
	placed = selectFor(e.platforms, placed)
	stored, err := e.storeAll(ctx, placed, store)
	if err != nil {
		return packed.Layout{}, nil, err
	}
	layout := packed.Layout{Packages: make([]packed.Package, len(placed))}
	var loose []tree.File
	// Only a launcher's packages are on a server's PATH.
	forWindows := packages.Entry != "" && slices.ContainsFunc(e.platforms, func(p string) bool { return strings.HasPrefix(p, "windows/") })
	// Of two programs with one name, npm keeps the first and tree.New the last.
	for i, p := range slices.Backward(placed) {
		var rewritten []tree.File
		layout.Packages[i], rewritten = installed(stored[i], p.Path, placed)
		loose = append(append(loose, rewritten...), shimsFor(p, stored[i], forWindows)...)
	}
	return layout, tree.New(loose...), checkClashes(layout, loose)
}

// checkClashes refuses packages that would overwrite each other on some file system. Each
// was checked alone, so only its folder and its own node_modules can meet another's.
func checkClashes(layout packed.Layout, loose []tree.File) error {
	files := slices.Clone(loose)
	for _, p := range layout.Packages {
		for i, f := range p.Files {
			if top, _, _ := strings.Cut(f.Path, "/"); i == 0 || strings.EqualFold(top, "node_modules") {
				files = append(files, tree.File{Path: p.Dir + "/" + f.Path})
			}
		}
	}
	return launcher.CheckClashes(tree.New(files...))
}

// storeAll fetches and reads each package, and passes its tarball to store unless
// another tree has done so.
func (e *Ecosystem) storeAll(ctx context.Context, packages []placedPackage, store func(tree.File)) ([]storedPackage, error) {
	read := func(archive tree.File) (storedPackage, error) {
		t, err := readTarball(archive)
		if err != nil {
			return storedPackage{}, err
		}
		archive.Path = manifest.ArchiveFile(archive.Sum, ".tgz")
		store(archive)
		return storedPackage{t, archive.Path, programsIn(t.files)}, nil
	}
	var size atomic.Int64
	stored := make([]storedPackage, len(packages))
	return stored, launcher.FetchAll(ctx, packages, func(i int, p placedPackage) (err error) {
		stored[i], err = e.stored.Do(published(p.Package), func() (storedPackage, error) { return fromTarball(ctx, e, p.Package, read) })
		if err != nil {
			return err
		}
		return launcher.CheckSize(size.Add(stored[i].size))
	})
}

// shimsFor returns the entries for a top-level package's programs in
// node_modules/.bin. An artifact has no links, so each is a shell script. For Windows
// a program that node runs has a batch file too.
func shimsFor(p placedPackage, stored storedPackage, forWindows bool) []tree.File {
	folder := strings.TrimPrefix(p.Path, "node_modules/")
	if strings.Contains(folder, "node_modules/") {
		return nil
	}
	var shims []tree.File
	for name, file := range stored.programs {
		quoted := text.ShellQuote("/../" + folder + "/" + file)
		script := fmt.Appendf(nil, "#!/bin/sh\nexec \"${0%%/*}\"%s \"$@\"\n", quoted)
		shims = append(shims, tree.NewFile(binDir+name, script, true))
		if options, ok := nodeOptions(tree.File{Path: file, Data: stored.shebangs[file]}); ok && forWindows {
			shims = append(shims, tree.NewFile(binDir+name+".cmd", batchShim(options, folder+"/"+file), false))
		}
	}
	return shims
}

// batchShim returns a batch file that has node run a script, given from node_modules.
func batchShim(options []string, script string) []byte {
	escape := strings.NewReplacer("%", "%%", `"`, `""`).Replace
	words := []string{"@node.exe"}
	for _, option := range options {
		words = append(words, `"`+escape(option)+`"`)
	}
	return []byte(strings.Join(words, " ") + ` "%~dp0../` + escape(script) + "\" %*\r\n")
}

// installed lays a package out in dir as npm would leave it: its programs executable, and
// nothing where a package nested in it belongs. It also returns the files that npm would
// rewrite, which cannot come from the archive.
func installed(p storedPackage, dir string, all []placedPackage) (layout packed.Package, rewritten []tree.File) {
	files := p.files
	if files.IsDir("node_modules") {
		for _, other := range all {
			if nested, ok := strings.CutPrefix(other.Path, dir+"/"); ok && files.IsDir(nested) {
				files = files.Without(func(f tree.File) bool { return tree.Within(f.Path, nested) })
			}
		}
	}
	programs := slices.Collect(maps.Values(p.programs))
	layout = packed.Package{Archive: p.archive, Dir: dir}
	for _, f := range files {
		isProgram := slices.Contains(programs, f.Path)
		if isProgram && hasCRLFShebang(f.Data) {
			// The carriage return would become part of the interpreter's name.
			rewritten = append(rewritten, tree.NewFile(dir+"/"+f.Path, bytes.Replace(f.Data, []byte("\r\n"), []byte("\n"), 1), true))
			continue
		}
		layout.Files = append(layout.Files, packed.File{Entry: p.entries[f.Path], Path: f.Path, Digest: f.Sum, Executable: f.Executable || isProgram})
	}
	return layout, rewritten
}

// programsIn returns those of a package's declared programs that it really has.
func programsIn(files tree.Tree) map[string]string {
	programs := manifestOf(files).programs()
	maps.DeleteFunc(programs, func(_, file string) bool { return !files.Has(file) })
	return programs
}
