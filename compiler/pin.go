package compiler

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/backends/lock"
	"github.com/bundlec/bundlec/compiler/passes"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/manifest"
)

// maxParallelSurveys bounds the servers that Pin has running.
const maxParallelSurveys = 8

// Survey starts one server of the artifact in dir. It returns what the server offers,
// and an error for each definition that had to be skipped. The compiler runs no
// bundle code itself, so the caller supplies this.
type Survey func(ctx context.Context, dir string, server *manifest.MCPServer) (pins *ir.Pins, skipped []error, err error)

// Pinned is a server that Pin reached, and what it offers.
type Pinned struct {
	Server string // qualified
	*ir.Pins
}

// Pin resolves the packages and surveys the tools of the named servers, or of
// all, and records both in the lock. A server that lacks its packages, cannot be reached,
// or offers more than the lock can hold, keeps its old pins and is an error among the
// diagnostics, but the lock is still written.
// The caller must have held output.LockProject since Open.
func (p *Project) Pin(ctx context.Context, opts Options, servers []string, survey Survey) (*Result, []Pinned, error) {
	m := relockMode()
	m.Pin = p.selectServers(servers)
	temporary, err := p.buildTemporary(ctx, opts, m)
	if err != nil {
		return nil, nil, err
	}
	defer temporary.Close()
	result := temporary.Result
	if result.Diagnostics.HasErrors() {
		return result, nil, nil
	}
	if err := p.checkServerNames(result.Program, servers); err != nil {
		return nil, nil, err
	}
	outcomes := temporary.survey(ctx, m.Pin, survey)
	if err := context.Cause(ctx); err != nil {
		return nil, nil, err
	}
	pinned, surveyDiags := recordPins(result.Lock, outcomes)
	result.bundleDiags.Add(passes.WorkspaceCopies(result.Program, os.DirFS(p.Dir), m.Pin)...)
	if err := p.applyNewPins(result, opts, m); err != nil {
		return nil, nil, err
	}
	if !result.Diagnostics.HasErrors() {
		if err := p.writeLock(result, nil); err != nil {
			return nil, nil, err
		}
	}
	result.Diagnostics.Add(surveyDiags...)
	result.Diagnostics.Add(packageFailures(result.Program, m.Pin)...)
	return result, pinned, nil
}

// packageFailures says whose packages could not be had. That is only a warning for what was
// not selected, which does not fail this command but will fail the next build.
func packageFailures(program *ir.Program, selected func(*ir.Bundle, *ir.Component) bool) (diags diag.List) {
	add := func(failures diag.List, isSelected bool) {
		for _, d := range failures {
			if !isSelected {
				d.Severity = diag.Warning
			}
			diags.Add(d)
		}
	}
	for _, b := range program.Bundles {
		add(b.Unavailable, selected(b, nil))
	}
	for _, kind := range []ir.Kind{ir.KindMCPServer, ir.KindLSPServer} {
		for b, c := range program.Active(kind) {
			add(c.Server().Unavailable, selected(b, c))
		}
	}
	return diags.Sorted() // A server repeats its bundle's failure, and the first is kept.
}

// applyNewPins makes the result's lock again after its pins were changed. The bundles
// are as they were, so only the program passes run, which give the pins their names.
func (p *Project) applyNewPins(result *Result, opts Options, m mode) (err error) {
	diags := passes.Program(result.Program, passes.Inputs{Config: p.Config, Lock: result.Lock, Mode: m.Mode})
	result.Diagnostics = p.applyWarningPolicy(slices.Concat(result.bundleDiags, diags), opts.Strict)
	result.Lock, result.Manifest = lock.Of(result.Program), nil
	result.encodedLock, err = result.Lock.Encode()
	return err
}

// selectServers returns the passes.Mode.Pin for the named servers, or for all. A
// bundle's own dependencies are selected along with any of its servers.
func (p *Project) selectServers(names []string) func(*ir.Bundle, *ir.Component) bool {
	return func(b *ir.Bundle, server *ir.Component) bool {
		isNamed := func(c *ir.Component) bool {
			return c.Server() != nil && slices.ContainsFunc(names, p.serverName(b, c).Matches)
		}
		switch {
		case len(names) == 0:
			return true
		case server == nil:
			return slices.ContainsFunc(b.Components, isNamed)
		}
		return isNamed(server)
	}
}

// serverName returns what a user may call a server. Packages are resolved before
// prefixes are assigned, so a prefix counts only if the config or the lock has it.
func (p *Project) serverName(b *ir.Bundle, c *ir.Component) ir.ServerName {
	name := ir.ServerName{Bundle: b.Name, Key: c.Name}
	if c.MCP != nil && c.MCP.FixedPrefix {
		name.Prefix = c.MCP.Prefix
	} else if locked := p.Lock.MCPServer(b.Name, c.Name); locked != nil {
		name.Prefix = locked.Prefix
	}
	return name
}

func (p *Project) checkServerNames(program *ir.Program, servers []string) error {
	var known []string
	for _, kind := range []ir.Kind{ir.KindMCPServer, ir.KindLSPServer} {
		for b, c := range program.Active(kind) {
			known = append(known, p.serverName(b, c).Aliases()...)
		}
	}
	for _, name := range servers {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no server %q; %s", name, diag.Suggest(name, known))
		}
	}
	return nil
}

// surveyOutcome is what Survey returned for one server.
type surveyOutcome struct {
	bundle  string
	server  *ir.Component
	pins    *ir.Pins
	skipped []error
	err     error
}

// survey asks each selected MCP server what it offers. The outcomes are in the
// program's order, so that timing does not decide which servers fit in the lock.
func (t *TemporaryArtifact) survey(ctx context.Context, selected func(*ir.Bundle, *ir.Component) bool, survey Survey) (outcomes []*surveyOutcome) {
	var group errgroup.Group
	group.SetLimit(maxParallelSurveys)
	for b, c := range t.Program.Active(ir.KindMCPServer) {
		if !selected(b, c) || c.MCP.Unavailable != nil {
			continue
		}
		outcome := &surveyOutcome{bundle: b.Name, server: c}
		outcomes = append(outcomes, outcome)
		i := slices.IndexFunc(t.Manifest.MCPServers, func(s manifest.MCPServer) bool { return s.Bundle == b.Name && s.Key == c.Name })
		group.Go(func() error {
			outcome.pins, outcome.skipped, outcome.err = survey(ctx, t.Dir, &t.Manifest.MCPServers[i])
			return nil
		})
	}
	_ = group.Wait() // Each outcome has its own error.
	return outcomes
}

// recordPins puts what the servers offer in the lock.
func recordPins(l *lockfile.Lock, outcomes []*surveyOutcome) (pinned []Pinned, diags diag.List) {
	budget := lockfile.NewPinBudget(l)
	for _, outcome := range outcomes {
		c, err := outcome.server, outcome.err
		name := ir.Qualified(outcome.bundle, c.Name)
		if err == nil {
			err = replacePins(l.MCPServer(outcome.bundle, c.Name), outcome.pins, budget)
		}
		if err != nil {
			diags.Add(diag.Errorf(c.Origin, "pin-failed", "cannot pin server %q: %v", name, err).
				WithFix("fix that and run: bundlec pin %s\nuntil then it keeps any pins that it had", name))
			continue
		}
		for _, problem := range outcome.skipped {
			diags.Add(diag.Warnf(c.Origin, "pin-incomplete", "server %q: %v", name, problem).
				WithFix("the rest is pinned and served; only the server's author can fix this"))
		}
		pinned = append(pinned, Pinned{name, outcome.pins})
	}
	slices.SortFunc(pinned, func(a, b Pinned) int { return strings.Compare(a.Server, b.Server) })
	return pinned, diags
}

// replacePins gives a server new pins, if the budget allows. A tool that was pinned
// keeps its exposed name.
func replacePins(server *lockfile.MCPServer, next *ir.Pins, budget *lockfile.PinBudget) error {
	if old := server.Pins; old != nil {
		for name := range next.Tools {
			next.Tools.Expose(name, old.Tools[name].Exposed)
		}
		for name := range next.Prompts {
			next.Prompts.Expose(name, old.Prompts[name].Exposed)
		}
	}
	if err := budget.Replace(server.Pins, next); err != nil {
		return err
	}
	server.Pins = next
	return nil
}
