package compiler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/backends/host"
	"github.com/bundlec/bundlec/compiler/output"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/tree"
)

// emitter hands files to a sink and keeps the list for the manifest. After the
// first failure it writes no more, but lets the compilation find its diagnostics.
// It is safe for concurrent use.
type emitter struct {
	sink output.Sink

	mu      sync.Mutex
	listed  []tree.Tree // without contents
	shared  sync.Map    // the set of paths that were given to putShared
	failure error
}

// put writes files into the artifact's folder dir.
func (e *emitter) put(dir string, files tree.Tree) {
	if e.err() != nil {
		return
	}
	files = files.Prefixed(dir)
	e.fail(e.sink.Put(files))
	files = files.WithoutData()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listed = append(e.listed, files)
}

// putShared is put for a file that several bundles may ask for, with the same contents.
func (e *emitter) putShared(f tree.File) {
	if _, done := e.shared.LoadOrStore(f.Path, nil); !done {
		e.put(".", tree.Tree{f})
	}
}

// load returns files that were put, with their contents. It reads our own output, so
// that no source is read twice. Archives stay in the cache, and are streamed from there.
func (e *emitter) load(files tree.Tree) tree.Tree {
	files = slices.Clone(files)
	for i, f := range files {
		if f.Open != nil {
			continue
		}
		data, err := e.sink.Read(f.Path)
		if err == nil && tree.SumOf(data) != f.Sum {
			err = fmt.Errorf("%s changed during the build", f.Path)
		}
		e.fail(err)
		files[i].Data = data
	}
	return files
}

// all returns every file put so far, without contents.
func (e *emitter) all() tree.Tree {
	e.mu.Lock()
	defer e.mu.Unlock()
	return tree.New(slices.Concat(e.listed...)...)
}

func (e *emitter) fail(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.failure = cmp.Or(e.failure, err)
}

func (e *emitter) err() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.failure
}

// emitTargets writes every host's plugins. A bundle is read back once for all of
// them, and only its own files are in memory meanwhile.
func (c *compilation) emitTargets(ctx context.Context, result *Result) {
	targets, diags := host.Plan(result.Program)
	result.Diagnostics.Add(diags...)
	if len(targets) == 0 {
		return
	}
	bundles, all := result.Program.WithOwn(), c.files.all()
	pieces := make([][]host.Piece, len(targets))
	for t := range targets {
		pieces[t] = make([]host.Piece, len(bundles))
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	countInputs := func(b *ir.Bundle) int { return len(host.Inputs(b, all)) }
	for i, b := range largestFirst(bundles, countInputs) {
		group.Go(func() error {
			files := c.files.load(host.Inputs(b, all))
			if err := errors.Join(context.Cause(ctx), c.files.err()); err != nil {
				return err
			}
			for t, target := range targets {
				piece, err := target.Bundle(b, files)
				c.files.fail(err)
				c.files.put(target.Dir(), piece.Files)
				piece.Files = nil
				pieces[t][i] = piece
			}
			return nil
		})
	}
	if group.Wait() != nil {
		return // compile gets the error from the context or the emitter.
	}
	for t, target := range targets {
		files, report := target.Finish(pieces[t])
		c.files.put(target.Dir(), files)
		result.Targets = append(result.Targets, report)
		result.Diagnostics.Add(report.Diagnostics()...)
	}
}
