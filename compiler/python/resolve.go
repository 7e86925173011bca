package python

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
)

const (
	resolveTimeout  = 10 * time.Minute
	maxParallelRuns = 8
)

// outcome is what became of one environment.
type outcome struct {
	environment
	// solution has one wheel for each package.
	solution
	// unserved, unless nil, says why there is no solution.
	unserved error
}

// Resolve returns the wheels that the launcher would install today in each environment.
func (c *command) Resolve(ctx context.Context) (*ir.Packages, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, resolveTimeout, fmt.Errorf("uv did not finish in %s", resolveTimeout))
	defer cancel()
	uv, err := startUV(ctx, c.python.index)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(uv.dir)
	environments := slices.SortedFunc(slices.Values(c.python.environments()), leadFirst)
	p, err := c.problem(ctx, uv)
	if err == nil && c.launched != "" {
		p, err = c.chooseRelease(ctx, uv, p, environments)
	}
	if err != nil {
		return nil, err
	}

	// Environments go one at a time until one is served. That one fills uv's cache, and the
	// others keep its versions where they can, so that they share wheels.
	var lead solution
	var group errgroup.Group // A failure cancels nothing, since other trees may be waiting for the same download.
	group.SetLimit(maxParallelRuns)
	outcomes := make([]outcome, len(environments))
	for i, env := range environments {
		if lead.pylock != nil {
			group.Go(func() (err error) {
				outcomes[i], err = c.solve(ctx, uv, p, env, lead)
				return err
			})
			continue
		}
		if outcomes[i], err = c.solve(ctx, uv, p, env, lead); err != nil {
			return nil, err
		}
		lead = outcomes[i].solution
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := c.python.checkServed(outcomes); err != nil {
		return nil, err
	}
	packages := merge(slices.DeleteFunc(outcomes, func(o outcome) bool { return o.unserved != nil }))
	packages.Request, packages.ListedIn = c.Request(), c.listedIn
	return packages, nil
}

// problem returns what uv is to solve in each environment.
func (c *command) problem(ctx context.Context, uv *uv) (problem, error) {
	p := problem{c.requirements, c.constraints, c.resolverOptions()}
	cutoff := c.python.index.Cutoff()
	if cutoff.Date != "" { // A bundle must not lift the user's own limit.
		p.options = slices.DeleteFunc(p.options, func(option string) bool { return strings.HasPrefix(option, "--exclude-newer=") })
	}
	for name, date := range cutoff.Exceptions {
		p.options = append(p.options, "--exclude-newer-package="+name+"="+date)
	}
	if c.lock == nil {
		return p, nil
	}
	pins, err := c.lock.export(ctx, uv)
	// Resolving the lock's versions with what was declared shows that they still fit, and that none is missing.
	p.requirements = slices.Concat(pins, c.lock.declared, c.requirements)
	if c.needsOnlyLock() && c.lock.changesMetadata() {
		p.options = append(p.options, "--no-deps")
	}
	return p, err
}

// needsOnlyLock reports whether every package must come from the bundle's lock.
func (c *command) needsOnlyLock() bool { return c.lock != nil && c.requirements == nil }

// solve resolves one environment. That it cannot be served is an outcome, and no error.
func (c *command) solve(ctx context.Context, uv *uv, p problem, env environment, preferred solution) (outcome, error) {
	if err := c.rulesOut(env); err != nil {
		return outcome{environment: env, unserved: err}, nil
	}
	s, err := uv.compile(ctx, p, env, preferred)
	if err == nil {
		err = c.chooseWheels(ctx, s.packages, env)
	}
	if !errors.As(err, new(noSolutionError)) {
		return outcome{environment: env, solution: s}, err
	}
	// uv starts so if two requirements contradict each other, which a lock's own never do.
	if c.needsOnlyLock() && strings.HasPrefix(err.Error(), "Because you require") {
		err = noSolutionError{c.lock.outOfDate("does not fit what is required: " + err.Error())}
	}
	return outcome{environment: env, unserved: err}, nil
}

// rulesOut returns why an environment is not worth resolving, or nil.
func (c *command) rulesOut(env environment) error {
	if _, ok := targets[env.platform]; !ok {
		return fmt.Errorf("uv cannot resolve for %s", env.platform)
	}
	for _, specifier := range c.pythons {
		if !admits(specifier, env.version) {
			return fmt.Errorf("it asks for Python %s", specifier)
		}
	}
	return nil
}

// chooseWheels leaves each package with its best wheel.
func (c *command) chooseWheels(ctx context.Context, packages []candidate, env environment) (err error) {
	for i := range packages {
		p := &packages[i]
		where, isLocked := "the index", c.lock != nil && c.lock.restrict(p)
		if isLocked {
			where = "both the index and " + c.lock.file
		} else if c.needsOnlyLock() {
			return noSolutionError{c.lock.outOfDate("lacks " + p.name + ", which is needed")}
		}
		wheel, ok := bestWheel(p.wheels, env)
		switch {
		case !ok:
			return noSolutionError{fmt.Errorf("no wheel of %s %s for it is in %s", p.name, p.version, where)}
		case wheel.Digest.IsZero() && isLocked:
			return launcher.UnpinnableError{Reason: c.lock.file + " gives no SHA-256 digest for " + wheel.File, Fix: "make it again with `uv lock`, from an index that gives one"}
		case wheel.Digest.IsZero():
			if wheel.Digest, err = c.python.index.Digest(ctx, p.name, wheel.File); err != nil {
				return fmt.Errorf("%s: %w", wheel.File, err)
			}
		}
		p.wheels = []ir.Wheel{wheel}
	}
	return nil
}

// checkServed returns an error if no environment is served, or none of a platform or a
// version that the config declares.
func (e *Ecosystem) checkServed(outcomes []outcome) error {
	for _, wanted := range slices.Concat([]string{""}, e.versions, e.platforms) {
		matching := slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool {
			return wanted != "" && o.version != wanted && o.platform != wanted
		})
		if slices.ContainsFunc(matching, func(o outcome) bool { return o.unserved == nil }) {
			continue
		}
		// What uv found says more than that a version was ruled out.
		i := slices.IndexFunc(matching, func(o outcome) bool { return errors.As(o.unserved, new(noSolutionError)) })
		return unservedError(wanted, matching[max(i, 0)], i >= 0)
	}
	return nil
}

// unservedError explains by one example that a platform or a version is not served, or if
// wanted is empty, that nothing is.
func unservedError(wanted string, example outcome, wasResolved bool) error {
	why := example.unserved.Error()
	on := fmt.Sprintf("on %s with Python %s: %s", example.platform, example.version, why)
	switch unpinnable, ok := errors.AsType[launcher.UnpinnableError](example.unserved); {
	case ok:
		return unpinnable
	case wanted != "":
		return launcher.UnpinnableError{
			Reason: fmt.Sprintf("the config asks for %s, and it cannot run %s", wanted, on),
			Fix:    fmt.Sprintf("take %q out of the config's platforms or python, or launch a version that serves it", wanted),
		}
	case !wasResolved:
		return launcher.UnpinnableError{Reason: "it cannot run " + on, Fix: "list what it can run on in the config's python and platforms"}
	case strings.Contains(why, "not found in the package registry") || strings.Contains(why, "there is no version of"):
		// A wrong name or a refused credential is a failure, and no property of the launcher.
		return errors.New(why)
	}
	return launcher.Unpinnablef("it can be installed from wheels in no environment; %s", on)
}
