package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/bundlec/bundlec/compiler/output"
	"github.com/bundlec/bundlec/ir/tree"
)

// emitter hands files to a sink and keeps the list for the manifest. After the
// first failure it writes no more, but lets the compilation find its diagnostics.
// It is safe for concurrent use.
type emitter struct {
	sink output.Sink

	mu      sync.Mutex
	listed  []tree.Tree // without contents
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

// load returns what was put under dir, with contents and with paths relative to
// dir. It reads our own output, so that no source is read twice.
func (e *emitter) load(dir string) tree.Tree {
	e.mu.Lock()
	var files tree.Tree
	for _, listed := range e.listed {
		files = append(files, listed.Under(dir)...)
	}
	e.mu.Unlock()
	for i, f := range files {
		data, err := e.sink.Read(f.Path)
		if err == nil && tree.SumOf(data) != f.Sum {
			err = fmt.Errorf("%s changed during the build", f.Path)
		}
		e.fail(err)
		files[i].Data = data
	}
	return tree.New(files...).Sub(dir)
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
