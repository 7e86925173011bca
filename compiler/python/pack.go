package python

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
)

// parallelReads is low, since a wheel is held in memory while it is read.
const parallelReads = 2

// placedWheel is a wheel of a tree, with what Pack learns of it.
type placedWheel struct {
	project string
	ir.Wheel
	storedWheel
}

// Pack implements launcher.Ecosystem.
func (e *Ecosystem) Pack(ctx context.Context, packages *ir.Packages, store func(archive tree.File)) (layout packed.Layout, loose tree.Tree, err error) {
	if err := checkTree(packages); err != nil {
		return layout, nil, fmt.Errorf("the lock is damaged: %w", err)
	}
	wheels := wheelsInOrder(packages)
	err = launcher.FetchAll(ctx, wheels, func(_ int, w *placedWheel) (err error) {
		w.storedWheel, err = e.stored.Do(w.Digest, func() (storedWheel, error) { return e.storeWheel(ctx, w, store) })
		return err
	})
	if err != nil {
		return layout, nil, err
	}
	for _, w := range wheels {
		layout.Packages = append(layout.Packages, packed.Package{Archive: w.archive, Dir: installedDir, Environments: w.Environments, Files: w.files})
	}
	if err := checkInstalled(packages.Environments, wheels, layout); err != nil {
		return packed.Layout{}, nil, err
	}
	return layout, bootstrapFiles(packages.Environments, layout), nil
}

// wheelsInOrder returns a tree's wheels. As with pip and uv, one replaces a file of an earlier
// one. Those that every environment uses come first, since the bootstrap joins them in that order.
func wheelsInOrder(packages *ir.Packages) []*placedWheel {
	var shared, variants []*placedWheel
	for _, key := range slices.Sorted(maps.Keys(packages.Tree)) {
		for _, w := range packages.Tree[key].Wheels {
			if placed := (&placedWheel{project: ir.PythonName(key), Wheel: w}); len(w.Environments) == 0 {
				shared = append(shared, placed)
			} else {
				variants = append(variants, placed)
			}
		}
	}
	return append(shared, variants...)
}

func (e *Ecosystem) storeWheel(ctx context.Context, w *placedWheel, store func(tree.File)) (storedWheel, error) {
	archive, err := e.fetch(ctx, w.project, w.Wheel)
	if err != nil {
		return storedWheel{}, fmt.Errorf("%s: %w", w.File, err)
	}
	archive.Path = manifest.ArchiveFile(archive.Sum, ".whl")
	buffer := <-e.buffers
	read, err := e.readWheel(ctx, archive, buffer)
	e.buffers <- buffer
	if err != nil {
		return storedWheel{}, fmt.Errorf("%s: %w", w.File, launcher.Refuse(err))
	}
	store(archive)
	return read, nil
}

// checkInstalled returns why the wheels of some environment cannot be installed together.
func checkInstalled(environments []string, wheels []*placedWheel, layout packed.Layout) error {
	mayClash := launcher.CheckClashes(layout.Files()) != nil // This is rare, and saves a search of each environment.
	for _, environment := range environments {
		var size int64
		for _, w := range wheels {
			if len(w.Environments) == 0 || slices.Contains(w.Environments, environment) {
				size += w.size
			}
		}
		err := launcher.CheckSize(size)
		if err == nil && mayClash {
			err = launcher.CheckClashes(layout.For(environment).Files())
		}
		if err != nil {
			return fmt.Errorf("for %s, %w", environment, err)
		}
	}
	return nil
}
