// Package source turns a bundle's declaration into its files. It finds the
// location, keeps or makes the pin, and fetches through the cache.
package source

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/bundlec/bundlec/compiler/cache"
	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/compiler/source/folder"
	"github.com/bundlec/bundlec/compiler/source/git"
	"github.com/bundlec/bundlec/compiler/source/registry"
	"github.com/bundlec/bundlec/compiler/source/volume"
	"github.com/bundlec/bundlec/frontends/marketplace"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/text"
)

// maxFetches is how many fetches run at once. They wait on the network, so it
// does not depend on the number of processors.
const maxFetches = 8

// Options is what a Resolver works from.
type Options struct {
	ProjectDir, CacheDir string
	Config               *config.Config
	Lock                 *lockfile.Lock // may be nil
	// Update, if set, says which bundles are resolved afresh in spite of the lock.
	Update func(bundle string) bool
	// Locked refuses to resolve what the lock lacks; Offline refuses to fetch.
	Locked, Offline bool
	// OnDemand fetches nothing until it is asked for.
	OnDemand bool
	// Outputs has the absolute paths of our own outputs, which no bundle includes.
	Outputs []string
	// Progress, if set, is given one printable line for each fetch, one at a time.
	Progress func(string)
}

// Bundle is the files of one bundle, and where they came from.
type Bundle struct {
	*volume.Result
	Source ir.Source
	Entry  *marketplace.Entry // nil unless a marketplace led here
	folder string             // see folderOf
}

// Resolver resolves the bundles of one build. It is safe for concurrent use.
type Resolver struct {
	opts    Options
	cache   cache.Cache
	folders *folder.Opener
	git     git.Store
	npm     *registry.Client

	// Bundles share fetches, so those run under the resolver's context and not a caller's.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	fetchSlots chan struct{}

	pins     cache.Memo[origin, origin]
	shared   cache.Memo[origin, volume.Dir]
	catalogs cache.Memo[catalogKey, *catalogResult]
	reported sync.Map

	mu      sync.Mutex // guards closers, and calls of Progress
	closers []io.Closer
}

// NewResolver returns a Resolver that has begun to fetch the remote sources of
// the config's enabled bundles. The caller closes it.
func NewResolver(ctx context.Context, opts Options) *Resolver {
	if dir, err := filepath.Abs(opts.ProjectDir); err == nil {
		opts.ProjectDir = dir
	}
	r := &Resolver{opts: opts, cache: cache.Cache{Dir: opts.CacheDir}, fetchSlots: make(chan struct{}, maxFetches)}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.folders = folder.NewOpener(r.ctx, r.declaredFolders(), append([]string{opts.CacheDir}, opts.Outputs...))
	r.git = git.Store{
		Cache: r.cache, Dir: opts.ProjectDir, Offline: opts.Offline, Fetching: r.reportFetch,
		Refs: new(cache.Memo[git.Remote, string]), Settings: new(cache.Memo[string, []string]),
	}
	if _, limited := opts.Config.Policies.Find(func(p config.Policy) bool { return p.AllowedSourceHosts.Set }); limited {
		r.git.CheckRedirect = r.checkHost
	}
	r.npm = registry.New(registry.Options{
		CacheDir: opts.CacheDir, ProjectDir: opts.ProjectDir, Offline: opts.Offline,
		CheckHost: r.checkHost, CheckVariable: r.checkVariable, Fetching: r.reportFetch,
	})
	for _, b := range opts.Config.Bundles {
		if b.Enabled.Or(true) && !b.Path.Set && !opts.OnDemand {
			r.background.Go(func() { r.locate(b) }) // Resolve reports any errors.
		}
	}
	return r
}

// Close stops the fetches that are under way, and releases the open sources.
func (r *Resolver) Close() {
	r.cancel()
	r.background.Wait()
	for _, closer := range r.closers {
		closer.Close()
	}
}

// Resolve returns a bundle's files, or nil if there is nothing to parse.
func (r *Resolver) Resolve(b config.Bundle) (*Bundle, diag.List) {
	if err := r.ctx.Err(); err != nil {
		return nil, diag.List{fetchDiagnostic(b.Pos, b.Name, err)}
	}
	at, diags := r.locate(b)
	if at == nil {
		return nil, diags
	}
	root, subdir, release, err := r.openFolder(at)
	if err != nil {
		return nil, append(diags, fetchDiagnostic(at.pos, at.origin.String(), err))
	}
	defer release()
	result, problems := volume.Collect(root, volume.Request{
		Bundle: b.Name, Subdir: subdir, Pos: at.subdirPos, Include: b.IncludeFiles, Exclude: b.ExcludeFiles,
	})
	diags.Add(problems...)
	if result == nil {
		return nil, diags
	}
	if locked := r.opts.Lock.Bundle(b.Name); locked != nil && !diags.HasErrors() {
		if at.origin.kind == folderOrigin {
			result.KeepModesOf(locked)
			diags.Add(checkLineEndings(b, result.Files, locked.Digest)...)
		} else if r.opts.Update == nil || !r.opts.Update(b.Name) {
			result.KeepLineEndingsOf(locked.Digest)
		}
	}
	return &Bundle{Result: result, Source: at.source, Entry: at.entry, folder: r.folderOf(at)}, diags
}

func (r *Resolver) declaredFolders() (folders []string) {
	for _, l := range r.opts.Config.Locations() {
		if l.Path.Set {
			folders = append(folders, r.abs(l.Path.Value))
		}
	}
	return folders
}

// abs returns the absolute form of a path in the config.
func (r *Resolver) abs(path string) string {
	written := disk.Abs(r.opts.ProjectDir, path)
	// A config's text is in NFC, but names that were made on a Mac may be in NFD. A config
	// that was written on Windows may have backslashes.
	for _, spelling := range []string{norm.NFD.String(path), strings.ReplaceAll(path, `\`, "/")} {
		if other := disk.Abs(r.opts.ProjectDir, spelling); other != written && !exists(written) && exists(other) {
			return other
		}
	}
	return written
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (r *Resolver) reportFetch(what string) {
	if _, repeated := r.reported.LoadOrStore(what, true); repeated || r.opts.Progress == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.opts.Progress("fetching " + text.Line(redact.URL(what)))
}
