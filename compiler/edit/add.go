package edit

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler"
	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/compiler/source"
	"github.com/bundlec/bundlec/frontends"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/text"
)

// Request is a bundle to add.
type Request struct {
	// Source is as typed. With Plugin it is a marketplace: the label of a declared
	// one, or else the source of a new one. Ref, Subdir and Format describe it.
	Source      string
	Ref, Subdir string
	Format      ir.Format
	Plugin      string
	// Name is the label; by default, the plugin's own name.
	Name string
}

// Added is what Add declared.
type Added struct {
	Bundle *ir.Bundle
	// Marketplace is the label of the marketplace, if that is new too.
	Marketplace string
}

// Add declares a bundle, once it has fetched it and found it to be one.
func (p Project) Add(ctx context.Context, req Request) (*Added, diag.List) {
	s, diags := p.begin(ctx)
	if s == nil {
		return nil, diags
	}
	// The resolver fetches nothing but this bundle, and obeys the project's policy.
	scope := &config.Config{Policy: s.config.Policy, Marketplaces: slices.Clone(s.config.Marketplaces)}
	resolver := source.NewResolver(ctx, source.Options{
		ProjectDir: p.Dir, CacheDir: p.Cache, Config: scope, Progress: p.Progress,
		Outputs: []string{filepath.Join(p.Dir, compiler.DefaultOutput)},
	})
	defer resolver.Close()

	added, declared := &Added{}, config.Bundle{Format: field(req.Format)}
	if req.Plugin == "" {
		declared.Location, diags = s.locate(req)
		declared.Name = labelFor(baseName(declared.Location))
	} else {
		var m config.Marketplace
		var isNew bool
		if m, isNew, diags = s.marketplace(req, resolver); isNew {
			s.add("marketplace", m.Name, append(locationAttributes(m.Location), attribute{"format", string(m.Format.Value)})...)
			scope.Marketplaces, added.Marketplace, declared.Format = append(scope.Marketplaces, m), m.Name, field[ir.Format]("")
		}
		declared.Name, declared.Marketplace, declared.Plugin = labelFor(req.Plugin), field(m.Name), field(req.Plugin)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	if added.Bundle, diags = load(ctx, resolver, declared); diags.HasErrors() {
		return nil, diags
	}
	if own := added.Bundle.About.Name; req.Plugin == "" && own != "" {
		declared.Name = labelFor(own)
	}
	declared.Name = cmp.Or(req.Name, declared.Name)
	added.Bundle.Name = declared.Name
	if diags = s.declare(ctx, declared); diags.HasErrors() {
		return nil, diags
	}
	return added, nil
}

func load(ctx context.Context, resolver *source.Resolver, declared config.Bundle) (*ir.Bundle, diag.List) {
	fetched, diags := resolver.Resolve(ctx, declared)
	if diags.HasErrors() {
		return nil, diags
	}
	return frontends.Load(frontends.Input{Name: declared.Name, Files: fetched.Files, Format: declared.Format.Value, Entry: fetched.Entry})
}

func (s *session) declare(ctx context.Context, b config.Bundle) diag.List {
	for _, other := range s.config.Bundles {
		if strings.EqualFold(other.Name, b.Name) {
			return diag.List{diag.Errorf(other.Pos, "bundle-exists", "the config already has a bundle %q", other.Name).
				WithFix("choose another label with --name, or run: bundlec remove %s", other.Name)}
		}
	}
	if b.Plugin.Value == b.Name {
		b.Plugin = field("")
	}
	s.add("bundle", b.Name, append(locationAttributes(b.Location),
		attribute{"marketplace", b.Marketplace.Value}, attribute{"plugin", b.Plugin.Value}, attribute{"format", string(b.Format.Value)})...)
	return s.save(ctx)
}

// marketplace returns the one that a request means, and whether the config lacks it.
func (s *session) marketplace(req Request, resolver *source.Resolver) (m config.Marketplace, isNew bool, diags diag.List) {
	var labels []string
	for _, declared := range s.config.Marketplaces {
		if labels = append(labels, declared.Name); declared.Name == req.Source && req.Ref+req.Subdir == "" {
			return declared, false, nil
		}
	}
	m.Location, diags = s.locate(req)
	if diags.HasErrors() && config.CheckName(req.Source) == "" {
		fix := fmt.Sprintf("give its source: bundlec add %s --marketplace SOURCE", req.Plugin)
		if len(labels) > 0 {
			fix = diag.Suggest(req.Source, labels)
		}
		diags = diag.List{diag.Errorf(diag.Pos{File: config.HCLFile}, "unknown-marketplace", "no marketplace is declared as %q", req.Source).WithFix("%s", fix)}
	}
	if diags.HasErrors() {
		return m, false, diags
	}
	m.Format = field(req.Format)
	for _, declared := range s.config.Marketplaces {
		if sameLocation(declared.Location, m.Location) && (!m.Format.Set || m.Format.Value == declared.Format.Value) {
			return declared, false, nil
		}
	}
	catalog, diags := resolver.Catalog(m)
	if catalog == nil {
		return m, false, diags
	}
	wanted := labelFor(cmp.Or(catalog.Name, baseName(m.Location)))
	m.Name = wanted
	for n := 2; slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(label, m.Name) }); n++ {
		m.Name = fmt.Sprintf("%s-%d", wanted, n)
	}
	return m, true, nil
}

// locate turns a source as typed into one fit for a file that is committed.
func (s *session) locate(req Request) (config.Location, diag.List) {
	l, err := source.Classify(s.Dir, req.Source)
	if err != nil {
		return l, diag.List{diag.Errorf(diag.Pos{}, "bad-source", "%v", err).WithFix(`for a plugin of a marketplace, run: bundlec add NAME --marketplace SOURCE`)}
	}
	if u, err := url.Parse(l.Git.Or(l.Archive.Value)); err == nil && strings.HasPrefix(u.Scheme, "http") && u.User != nil {
		return l, diag.List{diag.Errorf(diag.Pos{}, "credentials-in-source", "%s holds credentials, which would be written to the config", text.RedactURL(req.Source)).
			WithFix("leave them out; git takes them from its credential helper")}
	}
	for _, local := range []*config.Field[string]{&l.Path, &l.Archive} {
		if relative, err := filepath.Rel(s.Dir, local.Value); err == nil { // fails unless it is absolute
			local.Value = filepath.ToSlash(relative)
		}
	}
	l.Ref, l.Subdir = field(cmp.Or(req.Ref, l.Ref.Value)), field(cmp.Or(req.Subdir, l.Subdir.Value))
	if l.Path.Set && l.Ref.Set { // only a repository has refs
		l.Git, l.Path = field(l.Path.Value), field("")
		if filepath.IsLocal(l.Git.Value) { // or it would read as owner/repo
			l.Git.Value = "./" + path.Clean(l.Git.Value)
		}
	}
	return l, nil
}

func locationAttributes(l config.Location) []attribute {
	return []attribute{{"path", l.Path.Value}, {"archive", l.Archive.Value}, {"git", l.Git.Value}, {"ref", l.Ref.Value}, {"subdir", l.Subdir.Value}}
}

func sameLocation(a, b config.Location) bool {
	return slices.EqualFunc(locationAttributes(a), locationAttributes(b), func(a, b attribute) bool {
		return a.value == b.value || a.value != "" && b.value != "" && path.Clean(a.value) == path.Clean(b.value)
	})
}

// baseName returns the last name in a source, less its extension as an archive or a repository.
func baseName(l config.Location) string {
	address, _, _ := strings.Cut(cmp.Or(l.Path.Value, l.Archive.Value, l.Git.Value), "?")
	if l.Path.Set {
		address, _ = filepath.Abs(address) // so that "." has a name; labelFor copes with none
	}
	name := path.Base(path.Join(filepath.ToSlash(address), l.Subdir.Value))
	return regexp.MustCompile(`(?i)\.(git|zip|tgz|tar|tar\.gz)$`).ReplaceAllString(name, "")
}

// labelFor returns the valid label that is closest to a name.
func labelFor(name string) string {
	label := strings.Trim(regexp.MustCompile(`[^\pL\pM\pN_.-]+`).ReplaceAllString(name, "-"), "-.")
	if config.CheckName(label) != "" {
		return "plugin"
	}
	return label
}

func field[S ~string](value S) config.Field[S] {
	return config.Field[S]{Value: value, Set: value != ""}
}
