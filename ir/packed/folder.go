package packed

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// Folder is a folder of an artifact, whether or not any of it is packed.
type Folder struct {
	Dir      string
	Packages []Package
	// Files is all that it has once it is unpacked, relative to Dir.
	Files tree.Tree
	// Stored is the files of the artifact that it is made from: those under Dir, its
	// layout and its archives.
	Stored tree.Tree

	artifact tree.Tree
	layout   Layout
}

// Open describes the folder dir of an artifact with these files, as far as it is the same
// in every environment. It reads the layout alone.
func Open(artifact tree.Tree, dir string, read func(path string) ([]byte, error)) (*Folder, error) {
	folder := &Folder{Dir: dir, Files: artifact.Sub(dir), Stored: artifact.Under(dir), artifact: artifact}
	name := manifest.LayoutFile(dir)
	if !artifact.Has(name) {
		return folder, nil
	}
	data, err := read(name)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &folder.layout); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", name, text.ExplainJSON(err))
	}
	for _, p := range folder.layout.Packages {
		if !artifact.Has(p.Archive) {
			return nil, fmt.Errorf("%s names the archive %q, which the manifest does not list", name, p.Archive)
		}
	}
	return folder.with(folder.layout.For(""))
}

// For describes the folder as it is in one environment.
func (f *Folder) For(environment string) (*Folder, error) {
	if !slices.ContainsFunc(f.layout.Packages, Package.IsVariant) {
		return f, nil
	}
	return f.with(f.layout.For(environment))
}

// withAllVariants describes the folder with the packages of every environment side by side.
func (f *Folder) withAllVariants() (*Folder, error) {
	if !slices.ContainsFunc(f.layout.Packages, Package.IsVariant) {
		return f, nil
	}
	all := slices.Clone(f.layout.Packages)
	for i, p := range all {
		if p.IsVariant() {
			all[i].Dir = p.VariantDir()
		}
	}
	return f.with(Layout{all})
}

// with describes the folder with these of its packages.
func (f *Folder) with(chosen Layout) (*Folder, error) {
	folder := *f
	folder.Packages = chosen.withoutShadowed()
	folder.Files = chosen.Files().With(f.artifact.Sub(f.Dir)...)
	folder.Stored = f.artifact.Under(f.Dir).With(f.artifact.Only(chosen.Stored(f.Dir))...)
	for _, file := range folder.Files {
		if err := tree.CheckPath(file.Path); err != nil {
			return nil, fmt.Errorf("%s lists the file %q, but %w", manifest.LayoutFile(f.Dir), file.Path, err)
		}
	}
	return &folder, nil
}

// For returns the part of the layout that one environment uses.
func (l Layout) For(environment string) Layout {
	return Layout{slices.DeleteFunc(slices.Clone(l.Packages), func(p Package) bool {
		return p.IsVariant() && !slices.Contains(p.Environments, environment)
	})}
}

// withoutShadowed returns the packages without the files that a later one in the same
// folder replaces, so that each file is written once.
func (l Layout) withoutShadowed() []Package {
	sharing := make(map[string]int)
	for _, p := range l.Packages {
		sharing[p.Dir]++
	}
	packages := slices.Clone(l.Packages)
	placed := make(map[[2]string]bool)
	for i, p := range slices.Backward(packages) {
		if sharing[p.Dir] == 1 {
			continue
		}
		packages[i].Files = slices.DeleteFunc(slices.Clone(p.Files), func(f File) bool {
			key := [2]string{p.Dir, f.Path}
			shadowed := placed[key]
			placed[key] = true
			return shadowed
		})
	}
	return packages
}

// IsVariant reports whether only some environments use the package.
func (p Package) IsVariant() bool { return len(p.Environments) > 0 }

// VariantDir takes the place of a variant's Dir where all environments are unpacked at once.
func (p Package) VariantDir() string {
	return fmt.Sprintf("variants/%.12s", path.Base(p.Archive)) // The name starts with a digest.
}
