package compiler

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/backends/assemble"
	"github.com/bundlec/bundlec/backends/host"
	"github.com/bundlec/bundlec/backends/lock"
	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/compiler/npm"
	"github.com/bundlec/bundlec/compiler/output"
	"github.com/bundlec/bundlec/compiler/passes"
	"github.com/bundlec/bundlec/compiler/python"
	"github.com/bundlec/bundlec/compiler/source"
	"github.com/bundlec/bundlec/compiler/source/pyindex"
	"github.com/bundlec/bundlec/frontends"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/names"
)

// Options adjusts a compilation.
type Options struct {
	// Output is the artifact's folder; empty means manifest.DefaultDir.
	Output string
	// Locked makes any disagreement with the lock an error.
	Locked  bool
	Offline bool
	// Strict makes every warning an error.
	Strict bool
	// Progress, unless nil, is told of slow work as it starts.
	Progress func(string)
}

// mode is how a compilation differs from a build's, whose mode is the zero one. Each
// method of Project that compiles chooses its own.
type mode struct {
	passes.Mode
	// skipTargets leaves out the hosts' plugins, which the lock does not depend on.
	skipTargets bool
}

// relockMode is for the commands that work towards a new lock: update, pin, and a login
// before the first build. The pins that they start from are not final.
func relockMode() mode {
	return mode{Mode: passes.Mode{AllowUnpinned: true, AllowOverCap: true, Partial: true}, skipTargets: true}
}

// Result is a compiled project. If Diagnostics has errors, Lock and Manifest may
// be nil, and Program holds as much as could be read.
type Result struct {
	Program     *ir.Program
	Lock        *lockfile.Lock
	Manifest    *manifest.Manifest
	Targets     []*host.Report // what became of each component in each host
	Files       int            // in the artifact
	Diagnostics diag.List
	// LockWritten and ArtifactWritten say what changed on disk.
	LockWritten, ArtifactWritten bool

	encodedLock []byte
	// bundleDiags is what was reported before the program passes.
	bundleDiags diag.List
}

// compilation is one run of the compiler.
type compilation struct {
	*Project
	Options
	inputs   passes.Inputs
	resolver *source.Resolver
	files    *emitter
	// hasUnreadBundle is set if some bundle could not be read.
	hasUnreadBundle atomic.Bool
}

// compile hands the artifact's files to sink. The error is for what is wrong
// with the machine; what is wrong with the project is in the diagnostics.
func (p *Project) compile(ctx context.Context, opts Options, m mode, sink output.Sink) (*Result, error) {
	c := p.newCompilation(ctx, opts, m, sink)
	defer c.resolver.Close()

	result := &Result{Program: newProgram(p.Config)}
	if err := c.compileBundles(ctx, result); err != nil {
		return nil, err
	}
	if c.hasUnreadBundle.Load() || p.diags.HasErrors() {
		c.inputs.Partial = true
	}
	result.Diagnostics = slices.Concat(result.bundleDiags, passes.Program(result.Program, c.inputs))
	if !m.skipTargets {
		c.emitTargets(ctx, result)
	}
	result.Diagnostics = p.applyWarningPolicy(result.Diagnostics, opts.Strict)
	if !result.Diagnostics.HasErrors() && ctx.Err() == nil {
		if err := c.finish(result); err != nil {
			return nil, err
		}
	}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return result, c.files.err()
}

func (p *Project) newCompilation(ctx context.Context, opts Options, m mode, sink output.Sink) *compilation {
	resolver := source.NewResolver(ctx, source.Options{
		ProjectDir: p.Dir, CacheDir: p.Cache, Config: p.Config, Lock: p.Lock,
		Update: m.Update, Locked: opts.Locked, Offline: opts.Offline, Progress: opts.Progress,
		Outputs: []string{p.outputDir(opts), p.State},
	})
	offline, platforms := opts.Offline || m.SkipUncachedPackages, p.Config.Platforms.Values()
	index := pyindex.New(pyindex.Options{CacheDir: p.Cache, Offline: offline})
	files := &emitter{sink: sink}
	inputs := passes.Inputs{
		Config: p.Config, Lock: p.Lock, Mode: m.Mode,
		NPM: npm.New(resolver.PackageRegistry(offline), platforms), Python: python.New(index, platforms, p.Config.Python.Values()),
		Emit: files.putShared, Progress: opts.Progress,
	}
	return &compilation{Project: p, Options: opts, inputs: inputs, resolver: resolver, files: files}
}

// applyWarningPolicy drops the warnings that some policy accepts, and in a strict
// build makes errors of the rest.
func (p *Project) applyWarningPolicy(diags diag.List, strict bool) (kept diag.List) {
	var accepted config.Words
	for _, policy := range p.Config.Policies {
		accepted = append(accepted, policy.AcceptedWarnings...)
	}
	for _, d := range diags {
		accepts := func(pattern config.Field[string]) bool {
			return names.Match(pattern.Value, string(d.Code)) || names.Match(pattern.Value, ir.Qualified(d.Bundle, string(d.Code)))
		}
		if d.Severity == diag.Warning && slices.ContainsFunc(accepted, accepts) {
			continue
		}
		if strict {
			d.Severity = diag.Error
		}
		kept.Add(d)
	}
	return kept
}

func newProgram(cfg *config.Config) *ir.Program {
	p := &ir.Program{
		Name:          cfg.Name,
		MaxNameLength: cfg.Tools.MaxNameLength.Or(names.MaxLength),
		Platforms:     slices.Compact(slices.Sorted(slices.Values(cfg.Platforms.Values()))),
		Python:        slices.Compact(slices.Sorted(slices.Values(cfg.Python.Values()))),
		Policy:        cfg.Policies.Of("").Values,
		Bases:         lockedBases(cfg),
	}
	_, p.RequirePinned = cfg.Policies.RequiringPins()
	for _, target := range cfg.Targets {
		p.Targets = append(p.Targets, ir.Target{Host: target.Name, Origin: target.Pos, Gateway: target.Gateway.Or(true)})
	}
	return p
}

func (c *compilation) compileBundles(ctx context.Context, result *Result) error {
	enabled := slices.DeleteFunc(slices.Clone(c.Config.Bundles), func(b config.Bundle) bool { return !b.Enabled.Or(true) })
	bundles, diags := make([]*ir.Bundle, len(enabled)), make([]diag.List, len(enabled))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var ownDiags diag.List
	group.Go(func() error {
		result.Program.Own, ownDiags = passes.Own(ctx, c.inputs)
		return nil
	})
	for i, declared := range largestFirst(enabled, c.lockedSize) {
		group.Go(func() error {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			bundles[i], diags[i] = c.compileBundle(ctx, declared)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	result.Program.Bundles = slices.DeleteFunc(bundles, func(b *ir.Bundle) bool { return b == nil })
	result.bundleDiags = slices.Concat(c.diags, slices.Concat(diags...), ownDiags)
	return context.Cause(ctx)
}

// largestFirst yields jobs and their indexes in the order in which to start them, so that
// a stage does not end with one worker on a large job.
func largestFirst[T any](jobs []T, size func(T) int) iter.Seq2[int, T] {
	order, sizes := make([]int, len(jobs)), make([]int, len(jobs))
	for i, job := range jobs {
		order[i], sizes[i] = i, size(job)
	}
	slices.SortStableFunc(order, func(a, b int) int { return sizes[b] - sizes[a] })
	return func(yield func(int, T) bool) {
		for _, i := range order {
			if !yield(i, jobs[i]) {
				return
			}
		}
	}
}

// lockedSize stands for the size of a bundle that has not been read yet.
func (c *compilation) lockedSize(b config.Bundle) int {
	if locked := c.Lock.Bundle(b.Name); locked != nil {
		return len(locked.Content)
	}
	return 0
}

// compileBundle takes one bundle from its source to the output. It returns nil
// if the source could not be read.
func (c *compilation) compileBundle(ctx context.Context, declared config.Bundle) (*ir.Bundle, diag.List) {
	fetched, diags := c.resolver.Resolve(declared)
	if fetched == nil {
		c.hasUnreadBundle.Store(true)
		return nil, diags
	}
	files, patches, failures := c.resolver.Patch(declared, fetched)
	b, found := frontends.Load(frontends.Input{
		Name: declared.Name, Origin: declared.Pos, Files: files, Format: declared.Format.Value, Entry: fetched.Entry,
	})
	b.Source, b.LeftOut = fetched.Source, fetched.LeftOut
	b.Digest = fetched.Files.Digest()
	if failures.HasErrors() { // These are not the files to judge, but outdated still needs their revision.
		found, b.Components, b.Alternates = failures, nil, nil
	} else if len(patches) > 0 {
		b.Patches, b.PatchedDigest = patches, files.Digest()
	}
	b.IncludeFiles, b.ExcludeFiles = declared.IncludeFiles.Values(), declared.ExcludeFiles.Values()
	diags.Add(found...)
	if found.HasErrors() && len(b.Components) == 0 {
		c.hasUnreadBundle.Store(true)
		b.Files = nil
		return b, diags
	}
	diags.Add(c.checkDigest(b)...)
	diags.Add(passes.Bundle(ctx, b, declared, c.inputs)...)
	c.files.put(manifest.BundleDir(b.Name), b.Files)
	b.Files = b.Files.WithoutData().With(b.PackedFiles...)
	return b, diags
}

// finish makes the lock and the manifest, which describe everything else.
func (c *compilation) finish(result *Result) (err error) {
	result.Lock, result.Manifest = lock.Of(result.Program), assemble.Manifest(result.Program)
	if result.encodedLock, err = result.Lock.Encode(); err != nil {
		return err
	}
	if c.Locked {
		result.Diagnostics.Add(c.checkLocked(result)...)
	}
	if c.Merging() {
		result.Diagnostics.Add(c.merge.Check(result.Lock)...)
	}
	others := c.files.all()
	top, err := assemble.TopFiles(result.Program, result.Manifest, result.encodedLock, others)
	c.files.put(".", top)
	result.Files = len(others) + len(top)
	return err
}
