// Package edit changes a project's config on behalf of commands. An edit is
// saved whole, and only if it brings in no error.
package edit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bundlec/bundlec/compiler"
	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/compiler/output"
	"github.com/bundlec/bundlec/ir/diag"
)

// Project is where edits happen. The caller holds output.LockProject.
type Project struct {
	compiler.Folders
	Vars map[string]string
	// Progress, unless nil, is told of each fetch.
	Progress func(string)
}

// session is one edit.
type session struct {
	Project
	config *config.Config // as it was
	// known is the errors that the config had already. They do not stop an edit,
	// which may be what mends them.
	known diag.List
	*document
}

// begin starts an edit that adds or removes blocks, which only HCL allows.
func (p Project) begin(ctx context.Context) (*session, diag.List) {
	if slices.Equal(config.Find(p.Dir), []string{config.JsonnetFile}) {
		return nil, diag.List{diag.Errorf(diag.Pos{File: config.JsonnetFile}, "config-not-editable", "a Jsonnet config is a program, which bundlec cannot edit").
			WithFix("make the change in %s yourself", config.JsonnetFile)}
	}
	return p.open(ctx)
}

func (p Project) open(ctx context.Context) (*session, diag.List) {
	name, data, diags := config.Read(p.Dir)
	if diags.HasErrors() {
		return nil, diags
	}
	cfg, diags := config.Parse(ctx, p.Dir, name, data, p.Vars)
	if cfg == nil {
		return nil, diags
	}
	return &session{Project: p, config: cfg, known: diags, document: newDocument(data)}, nil
}

// save writes the document, or returns the errors that it would bring in.
func (s *session) save(ctx context.Context) diag.List {
	_, diags := config.Parse(ctx, s.Dir, s.config.File, s.bytes(), s.Vars)
	diags = slices.DeleteFunc(diags, func(d diag.Diagnostic) bool {
		return slices.ContainsFunc(s.known, func(old diag.Diagnostic) bool { return old.Message == d.Message })
	})
	if diags.HasErrors() {
		return diags
	}
	if err := replaceFile(filepath.Join(s.Dir, s.config.File), s.bytes()); err != nil {
		return diag.List{diag.Errorf(diag.Pos{File: s.config.File}, "config-unwritable", "%v", err).WithFix("make the project's folder writable")}
	}
	return nil
}

// replaceFile keeps the file's permissions, as a config may have been made private.
func replaceFile(path string, data []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	pending, err := output.PrepareFile(path, data)
	if err != nil {
		return err
	}
	defer pending.Close()
	if _, err := pending.Commit(); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm())
}

const starter = `# The plugins of this project. "bundlec add" appends to this file, and
# "bundlec build" compiles it into bundles.lock.json and dist/.
# Commit this file and the lock, and have git ignore dist/.
#
# bundle "review" { path = "./plugins/review" }
#
# mcp_server "search" {
#   url     = "https://search.example/mcp"
#   headers = { Authorization = "Bearer ${env.SEARCH_TOKEN}" }
# }
`

// Init writes a config that declares nothing yet.
func (p Project) Init() error {
	if found := config.Find(p.Dir); len(found) > 0 {
		return errors.New(found[0] + ` exists already; "bundlec add" adds a bundle to a project`)
	}
	if err := os.WriteFile(filepath.Join(p.Dir, config.HCLFile), []byte(starter), 0o644); err != nil {
		return fmt.Errorf("cannot create the config: %w", err)
	}
	return nil
}

// Remove deletes the bundle of that name or, if there is none, the marketplace.
// It returns the type of the block that it deleted.
func (p Project) Remove(ctx context.Context, name string) (blockType string, diags diag.List) {
	s, diags := p.begin(ctx)
	if s == nil {
		return "", diags
	}
	if s.remove("bundle", name) {
		return "bundle", s.save(ctx)
	}
	var names []string
	for _, b := range s.config.Bundles {
		names = append(names, b.Name)
		if b.Marketplace.Value == name {
			diags.Add(diag.Errorf(b.Marketplace.Pos, "marketplace-in-use", "bundle %q comes from the marketplace %q", b.Name, name).
				WithFix("remove that bundle first"))
		}
	}
	if diags.HasErrors() {
		return "", diags
	}
	if s.remove("marketplace", name) {
		return "marketplace", s.save(ctx)
	}
	return "", diag.List{diag.Errorf(diag.Pos{File: config.HCLFile}, "unknown-bundle", "the config has no bundle %q", name).
		WithFix("%s", diag.Suggest(name, names))}
}
