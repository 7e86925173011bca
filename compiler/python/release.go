package python

import (
	"context"
	"errors"
	"slices"
)

// chooseRelease holds the launched package at one release, whose tools are the ones pinned. Left
// alone, uv would go back to any old release that suits the oldest Python or needs no sdist.
func (c *command) chooseRelease(ctx context.Context, uv *uv, p problem, environments []environment) (problem, error) {
	trial := p
	if len(p.requirements)+len(p.constraints) == 1 { // Otherwise the launcher itself may rule out a release.
		trial.options = append(slices.Clone(p.options), "--no-deps")
	}
	var newest string
	for _, env := range environments {
		if env.platform != environments[0].platform || c.rulesOut(env) != nil {
			continue
		}
		s, err := uv.compile(ctx, trial, env, solution{})
		if err != nil && !errors.As(err, new(noSolutionError)) {
			return p, err
		}
		for _, found := range s.packages {
			if found.name == c.launched && compareReleases(found.version, newest) >= 0 {
				newest = found.version
			}
		}
		if c.python.versions != nil { // The config wants its oldest version served too.
			break
		}
	}
	if newest != "" {
		p.constraints = append(slices.Clone(p.constraints), c.launched+"=="+newest)
	}
	return p, nil
}
