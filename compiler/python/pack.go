package python

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
)

// Limits on one tree, far above real use. The size is that of one environment.
const (
	maxWheels = 10_000
	maxSize   = 2 << 30
)

const (
	// parallelFetches hides an index's latency.
	parallelFetches = 8
	// parallelReads is lower, since a wheel is held in memory while it is read.
	parallelReads = 2
)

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
	if len(wheels) > maxWheels {
		return layout, nil, launcher.Refuse(fmt.Errorf("there are %d wheels, past the limit of %d", len(wheels), maxWheels))
	}
	// Other trees may be waiting for a fetch, so this tree's failure must not cancel one.
	group, untilFailure := errgroup.WithContext(ctx)
	group.SetLimit(parallelFetches)
	for _, w := range wheels {
		group.Go(func() (err error) {
			if err = untilFailure.Err(); err == nil {
				w.storedWheel, err = e.stored.Do(w.Digest, func() (storedWheel, error) { return e.storeWheel(ctx, w, store) })
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return layout, nil, err
	}
	for _, w := range wheels {
		layout.Packages = append(layout.Packages, packed.Package{Archive: w.archive, Dir: installedDir, Environments: w.Environments, Files: w.files})
	}
	if err := checkInstalled(packages.Environments, wheels, layout); err != nil {
		return packed.Layout{}, nil, launcher.Refuse(err)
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
	read, err := readWheel(archive, buffer)
	e.buffers <- buffer
	if err != nil {
		return storedWheel{}, fmt.Errorf("%s: %w", w.File, launcher.Refuse(err))
	}
	store(archive)
	return read, nil
}

// checkInstalled returns why the wheels of some environment cannot be installed together.
func checkInstalled(environments []string, wheels []*placedWheel, layout packed.Layout) error {
	_, _, mayClash := layout.Files().Clash() // This is rare, and saves a search of each environment.
	for _, environment := range environments {
		var size int64
		for _, w := range wheels {
			if len(w.Environments) == 0 || slices.Contains(w.Environments, environment) {
				size += w.size
			}
		}
		if size > maxSize {
			return fmt.Errorf("for %s they unpack to more than the limit of %d GiB", environment, maxSize>>30)
		}
		if !mayClash {
			continue
		}
		if first, second, found := layout.For(environment).Files().Clash(); found {
			return fmt.Errorf("the file %.200q clashes with %.200q on a file system that ignores case or Unicode form", second, first)
		}
	}
	return nil
}
