package compiler

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/compiler/output"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/manifest"
)

// surveysAtOnce bounds the servers that Pin has running.
const surveysAtOnce = 8

// Survey starts one server of the artifact in dir and returns what it offers.
// The compiler runs no bundle code itself, so the caller supplies this.
type Survey func(ctx context.Context, dir string, server manifest.MCPServer) (*manifest.Pins, error)

// Pinned is what Pin did with one server.
type Pinned struct {
	Server string // qualified
	Origin diag.Pos
	Pins   *manifest.Pins // nil if the server could not be reached
	Err    error
}

// Pin resolves the named servers' packages and surveys their tools, or those of
// all servers, and records both in the lock. A server that cannot be reached
// keeps its old pins. The caller must have held output.LockProject since Open.
func (p *Project) Pin(ctx context.Context, opts Options, servers []string, survey Survey) (*Result, []Pinned, error) {
	scratch, err := os.MkdirTemp("", "bundlec-pin-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(scratch)
	dir := filepath.Join(scratch, DefaultOutput)

	opts.relocking = true
	opts.pinning = func(b *ir.Bundle, wanted *ir.Component) bool {
		named := func(name string) bool { return slices.Contains(servers, name) }
		return len(servers) == 0 || slices.ContainsFunc(b.Components, func(c *ir.Component) bool {
			return c.Server() != nil && (c == wanted || wanted == nil) && slices.ContainsFunc(p.namesOf(b, c), named)
		})
	}
	draft, err := p.draft(ctx, opts, dir)
	if err != nil || draft.Diagnostics.HasErrors() {
		return draft, nil, err
	}
	if err := p.checkServerNames(draft.Program, servers); err != nil {
		return nil, nil, err
	}

	var group errgroup.Group
	group.SetLimit(surveysAtOnce)
	pinned := make([]Pinned, 0, len(draft.Manifest.MCPServers))
	for b, c := range draft.Program.Active(ir.KindMCPServer) {
		if !opts.pinning(b, c) {
			continue
		}
		pinned = append(pinned, Pinned{Server: ir.Qualified(b.Name, c.Name), Origin: c.Origin})
		outcome := &pinned[len(pinned)-1]
		i := slices.IndexFunc(draft.Manifest.MCPServers, func(s manifest.MCPServer) bool { return s.Bundle == b.Name && s.Key == c.Name })
		group.Go(func() error {
			if outcome.Pins, outcome.Err = survey(ctx, dir, draft.Manifest.MCPServers[i]); outcome.Err == nil {
				record(draft.Lock.ServersOf(b.Name).MCPServers[c.Name], outcome.Pins)
			}
			return context.Cause(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}

	// Compiling again with the new pins gives them their names.
	withPins := *p
	withPins.Lock = draft.Lock
	result, err := withPins.Relock(ctx, opts)
	return result, pinned, err
}

// draft builds an artifact in dir for servers to be started from.
func (p *Project) draft(ctx context.Context, opts Options, dir string) (*Result, error) {
	stage, err := output.NewStage(dir)
	if err != nil {
		return nil, err
	}
	defer stage.Close()
	result, err := p.compile(ctx, opts, stage)
	if err == nil && !result.Diagnostics.HasErrors() {
		_, err = stage.Commit()
	}
	return result, err
}

// namesOf returns what a user may call a server.
func (p *Project) namesOf(b *ir.Bundle, c *ir.Component) []string {
	names := []string{c.Name, ir.Qualified(b.Name, c.Name)}
	if c.MCP != nil && c.MCP.FixedPrefix {
		names = append(names, c.MCP.Prefix)
	} else if locked := p.Lock.ServersOf(b.Name).MCPServers[c.Name]; locked != nil {
		names = append(names, locked.Prefix)
	}
	return names
}

func (p *Project) checkServerNames(program *ir.Program, servers []string) error {
	var known []string
	for _, kind := range []ir.Kind{ir.KindMCPServer, ir.KindLSPServer} {
		for b, c := range program.Active(kind) {
			known = append(known, p.namesOf(b, c)...)
		}
	}
	for _, name := range servers {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no server %q; %s", name, diag.Suggest(name, known))
		}
	}
	return nil
}

// record replaces a server's pins. A tool that was pinned keeps its exposed name.
func record(server *lockfile.MCPServer, live *manifest.Pins) {
	var old lockfile.Pins
	if server.Pins != nil {
		old = *server.Pins
	}
	byName := func(list []manifest.Pin, old map[string]lockfile.Pin) map[string]lockfile.Pin {
		pins := make(map[string]lockfile.Pin, len(list))
		for _, pin := range list {
			pins[pin.Name] = lockfile.Pin{Exposed: old[pin.Name].Exposed, Definition: pin.Definition}
		}
		return pins
	}
	server.Pins = &lockfile.Pins{
		Capabilities: live.Capabilities, Instructions: live.Instructions,
		Tools: byName(live.Tools, old.Tools), Prompts: byName(live.Prompts, old.Prompts),
		Resources: live.Resources, ResourceTemplates: live.ResourceTemplates,
	}
}
