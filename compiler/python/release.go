package python

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// chooseRelease holds the launched package at one release, whose tools are the ones pinned. Left
// alone, uv would go back to any old release that suits the oldest Python or needs no sdist.
func (c *command) chooseRelease(ctx context.Context, uv *uv, p problem, environments []environment) (problem, error) {
	trials := slices.DeleteFunc(slices.Clone(environments), func(env environment) bool {
		return env.platform != environments[0].platform || c.rulesOut(env) != nil
	})
	if len(trials) > 1 && c.python.versions != nil { // The config wants its oldest version served too.
		trials = trials[:1]
	}
	release, err := c.newestRelease(ctx, uv, p, trials)
	if release == "" {
		return p, err
	}

	alone := p
	alone.options = append(slices.Clone(p.options), "--no-deps")
	latest, err := c.newestRelease(ctx, uv, alone, trials[:1])
	if compareReleases(latest, release) > 0 {
		// If all that it lacks is an sdist's wheel, the launcher would build that, and so must stay.
		_, obstacle := uv.compile(ctx, c.heldAt(p, latest), trials[len(trials)-1], solution{})
		if obstacle != nil && strings.Contains(obstacle.Error(), "no usable wheels") {
			release = latest
		}
	}
	return c.heldAt(p, release), err
}

// newestRelease returns the newest version of the launched package that uv chooses in any of
// the environments, or nothing if none has a solution.
func (c *command) newestRelease(ctx context.Context, uv *uv, p problem, environments []environment) (newest string, err error) {
	for _, env := range environments {
		s, err := uv.compile(ctx, p, env, solution{})
		if err != nil && !errors.As(err, new(noSolutionError)) {
			return "", err
		}
		for _, found := range s.packages {
			if found.name == c.launched && compareReleases(found.version, newest) >= 0 {
				newest = found.version
			}
		}
	}
	return newest, nil
}

func (c *command) heldAt(p problem, release string) problem {
	p.constraints = append(slices.Clone(p.constraints), c.launched+"=="+release)
	return p
}
