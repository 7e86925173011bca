package compiler

import (
	"context"
	"os"
	"path/filepath"

	"github.com/bundlec/bundlec/compiler/output"
	"github.com/bundlec/bundlec/ir/manifest"
)

// Draft is a throwaway artifact, for reaching servers before the project is
// ready to be built: a server must be logged in to before it can be pinned, and
// may have to be pinned before a build passes.
type Draft struct {
	*Result
	Dir string // empty of files if Diagnostics has errors
}

// Draft compiles the project into a temporary folder, whether or not its servers
// are pinned. The caller must Close the result.
func (p *Project) Draft(ctx context.Context, opts Options) (_ *Draft, err error) {
	scratch, err := os.MkdirTemp("", "bundlec-draft-")
	if err != nil {
		return nil, err
	}
	draft := &Draft{Dir: filepath.Join(scratch, manifest.DefaultDir)}
	defer func() {
		if err != nil {
			draft.Close()
		}
	}()
	stage, err := output.NewStage(draft.Dir)
	if err != nil {
		return nil, err
	}
	defer stage.Close()
	opts.relocking = true
	if draft.Result, err = p.compile(ctx, opts, stage); err == nil && !draft.Diagnostics.HasErrors() {
		_, err = stage.Commit()
	}
	return draft, err
}

// Close removes the draft.
func (d *Draft) Close() { os.RemoveAll(filepath.Dir(d.Dir)) }
