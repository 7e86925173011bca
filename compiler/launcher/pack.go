package launcher

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/ir/tree"
)

// Limits on one tree, far above real use.
const (
	maxArchives = 10_000
	maxSize     = 2 << 30
)

// parallelFetches hides a registry's latency.
const parallelFetches = 8

// FetchAll calls fetch for each of a tree's archives, several at a time, and starts no more
// once one has failed. It cancels none, since another tree may be waiting for the same archive.
func FetchAll[T any](ctx context.Context, archives []T, fetch func(i int, archive T) error) error {
	if len(archives) > maxArchives {
		return Refuse(fmt.Errorf("there are %d, past the limit of %d", len(archives), maxArchives))
	}
	group, untilFailure := errgroup.WithContext(ctx)
	group.SetLimit(parallelFetches)
	for i, archive := range archives {
		group.Go(func() error {
			if err := untilFailure.Err(); err != nil {
				return err
			}
			return fetch(i, archive)
		})
	}
	return group.Wait()
}

// CheckSize refuses packages that unpack to too many bytes.
func CheckSize(size int64) error {
	if size > maxSize {
		return Refuse(fmt.Errorf("they unpack to more than the limit of %d GiB", maxSize>>30))
	}
	return nil
}

// CheckClashes refuses packages whose files would overwrite each other on some file system.
func CheckClashes(files tree.Tree) error {
	if first, second, found := files.Clash(); found {
		return Refuse(fmt.Errorf("%.200q clashes with %.200q on a file system that ignores case or Unicode form", second, first))
	}
	return nil
}
