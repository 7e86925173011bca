package supervise

import (
	"context"
	"slices"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/runtime/python"
)

// interpreter returns the Python that will run a server's packages, or nil if it has no such packages.
func (l *Launcher) interpreter(ctx context.Context, s *manifest.Server) (*python.Interpreter, error) {
	if len(s.PythonEnvironments) == 0 {
		return nil, nil
	}
	programs := func(name string) []string {
		found := slices.Collect(l.Environ.programs(name))
		if s.Sandbox == nil {
			return found
		}
		// Each is run unconfined, so none may lie where the server could have put it.
		places := l.placesOfServers()
		return slices.DeleteFunc(found, func(program string) bool {
			resolved, planted := places.resolve(program)
			return planted != "" || places.isUntrusted(resolved)
		})
	}
	return python.Search{Environ: l.Environ, Programs: programs}.Find(ctx, s.PythonEnvironments)
}
