package supervise

import (
	"context"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/runtime/python"
)

// interpreter returns the Python that will run a server's packages, or nil if it has no such packages.
func (l *Launcher) interpreter(ctx context.Context, s *manifest.Server) (*python.Interpreter, error) {
	if len(s.PythonEnvironments) == 0 {
		return nil, nil
	}
	search := python.Search{Environ: l.Environ, OnPath: l.Environ.programs}
	search.Getenv = l.Environ.get
	search.MayRun = func(program string) bool {
		if s.Sandbox == nil {
			return true
		}
		// It must not lie where the server could have put it.
		places := l.placesOfServers()
		resolved, planted := places.resolve(program)
		return planted == "" && !places.isUntrusted(resolved)
	}
	return search.Find(ctx, s.PythonEnvironments)
}
