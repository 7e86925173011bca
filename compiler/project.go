// Package compiler drives a build: config and sources in, lock and artifact out.
//
// Bundles are compiled in parallel. Each is read once, parsed, checked and handed
// to the output, and then its contents are dropped, so memory follows the work in
// flight. What needs every bundle, such as names, comes afterwards.
package compiler

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/text"
)

// Folders is where a project and its user's shared files are, as absolute paths.
type Folders struct{ Dir, Cache, State string }

// Project is a config with its lock.
type Project struct {
	Folders
	Config *config.Config
	// Lock is nil before the first build.
	Lock *lockfile.Lock

	lockText []byte
	// diags is what was wrong with the config and the lock. A compilation goes on
	// with what could be read, and reports these with its own.
	diags diag.List
}

// Open reads the project in folders.Dir. It returns nil if there is nothing to compile.
func Open(ctx context.Context, folders Folders, vars map[string]string) (*Project, diag.List) {
	p := &Project{Folders: folders}
	var lockDiags diag.List
	var reading sync.WaitGroup
	reading.Go(func() { lockDiags = p.readLock() })
	p.Config, p.diags = config.Load(ctx, folders.Dir, vars)
	reading.Wait()
	if p.Config == nil || lockDiags.HasErrors() {
		return nil, append(p.diags, lockDiags...)
	}
	return p, nil
}

// ForPath returns a project with no config or lock on disk, whose one bundle is
// the folder or archive at path. An empty format is detected.
func ForPath(folders Folders, path string, isDir bool, format ir.Format) *Project {
	bundle := config.Bundle{Block: config.Block{Name: "plugin"}, Format: config.Field[ir.Format]{Value: format, Set: format != ""}}
	if absolute, err := filepath.Abs(path); err == nil && config.CheckName(filepath.Base(absolute)) == "" {
		bundle.Name = filepath.Base(absolute)
	}
	if location := (config.Field[string]{Value: path, Set: true}); isDir {
		bundle.Path = location
	} else {
		bundle.Archive = location
	}
	return &Project{Folders: folders, Config: &config.Config{Name: config.DefaultName, Bundles: []config.Bundle{bundle}}}
}

func (p *Project) lockPath() string { return filepath.Join(p.Dir, lockfile.FileName) }

func (p *Project) readLock() diag.List {
	data, err := readLimited(p.lockPath(), lockfile.MaxSize)
	if err == nil {
		data = text.Decode(data)
		p.Lock, err = lockfile.Decode(data)
	}
	if p.lockText = data; err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	source := diag.NewSource("", lockfile.FileName, data)
	d := diag.Errorf(source.File(), "invalid-lock", "cannot read the lock: %v", err).
		WithFix("restore it from version control, or delete it and build again, which resolves every pin anew")
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		d.Pos = source.Offset(int(syntax.Offset) - 1)
	}
	if conflict := bytes.Index(data, []byte("\n<<<<<<< ")); conflict >= 0 {
		d = diag.Errorf(source.Offset(conflict+1), "invalid-lock", "the lock has an unresolved merge conflict").
			WithFix("keep either side and run bundlec build, which adds whatever that side lacks")
	}
	if errors.Is(err, lockfile.ErrNewer) {
		d = d.WithFix("upgrade bundlec")
	}
	return diag.List{d}
}

func readLimited(path string, limit int64) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (info.Size() > limit || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf("it is not a regular file of at most %d MiB", limit>>20)
	}
	return os.ReadFile(path)
}
