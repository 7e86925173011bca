package plugin

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// Audit is the references in a plugin that may lead nowhere in the host. Whether a component
// of another plugin is dropped is known only when that plugin has been built too.
type Audit struct {
	host  *Host
	stale diag.List // what a script names in a way that the host does not know
	uses  []use
}

// A use is a reference that holds if the host gets its component.
type use struct {
	pos diag.Pos
	to  *referent
}

// Diagnostics returns a warning for each broken reference. Every plugin of the target must be built.
func (a Audit) Diagnostics() diag.List {
	diags := slices.Clone(a.stale)
	for _, u := range a.uses {
		what := fmt.Sprintf("the %s %s", u.to.Kind, ir.Qualified(u.to.bundle, u.to.Name))
		switch {
		case u.to.item == nil:
			diags.Add(diag.Warnf(u.pos, "target-broken-reference", "this refers to %s, which the build leaves out", what).
				WithFix("include %q in bundle %q, or exclude what refers to it too", u.to.ID(), u.to.bundle))
		case !u.to.item.isWritten():
			diags.Add(diag.Warnf(u.pos, "target-broken-reference", "this refers to %s, which %s does not get", what, a.host.Title).
				WithFix("run bundlec inspect --target %s for the reason, and exclude what cannot work without it", a.host.Name))
		}
	}
	return diags
}

// Audit examines the references of a plugin that has been built. It reads the bundle's own
// text, so that each warning has a line that the user can find.
func (p *Plugin) Audit() Audit {
	a := auditor{Plugin: p, Audit: Audit{host: p.Host}}
	if !p.hasItems {
		return a.Audit
	}
	a.linksCanBreak = p.excludesDocument() || slices.ContainsFunc(p.Items, func(it *Item) bool { return p.lostWith(it.Path) != nil })
	for _, it := range p.Items {
		switch {
		case !it.isWritten():
		case it.Document != nil:
			a.page(page{source: it.Path, dest: it.Dest, item: it})
			a.ownNames(it.Document.Frontmatter)
		case it.Hooks != nil:
			a.hooks(it)
		case it.Settings != nil:
			a.names(a.open(it.Path))
			a.ownNames(it.Settings)
		}
	}
	for _, g := range p.supportingPages() {
		a.page(g)
	}
	skills := p.skillFolders()
	for _, f := range p.Source {
		if p.isScript(f, skills) {
			a.script(a.open(f.Path))
		}
	}
	return a.Audit
}

type auditor struct {
	*Plugin
	Audit
	linksCanBreak bool // some component has taken its file out of the plugin
}

// sourceText is the text of one of the bundle's files.
type sourceText struct {
	content string
	*diag.Source
}

func (a *auditor) open(name string) sourceText {
	file, _ := a.Source.Lookup(name)
	data := text.Decode(file.Data)
	return sourceText{string(data), diag.NewSource(a.Bundle.Name, name, data)}
}

// names examines a text in which the names of components are rewritten.
func (a *auditor) names(t sourceText) {
	for m := range a.References.Components.mentions(t.content, inProse) {
		if m.to != nil {
			a.uses = append(a.uses, use{t.Offset(m.start), m.to})
		}
	}
}

// ownNames examines the keys whose values may name the plugin's components without the plugin.
func (a *auditor) ownNames(settings []ir.Setting) {
	for _, s := range settings {
		kind, ok := a.Host.Documents.NamingKeys[s.Key]
		if !ok {
			continue
		}
		for name := range strings.FieldsFuncSeq(string(s.Value), func(r rune) bool { return strings.ContainsRune("[]\", \n", r) }) {
			if to := a.References.Components.own.members[name]; to != nil && to.Kind == kind {
				a.uses = append(a.uses, use{s.Origin, to})
			}
		}
	}
}

func (a *auditor) page(g page) {
	t := a.open(g.source)
	a.names(t)
	if !a.linksCanBreak {
		return
	}
	for l := range a.links(g, t.content) {
		if to := a.lostWith(l.target); to != nil {
			a.uses = append(a.uses, use{t.Offset(l.start), to})
		}
	}
}

func (a *auditor) hooks(it *Item) {
	a.names(a.open(it.Path))
	for _, handler := range it.Hooks.Handlers {
		a.paths(fmt.Sprint(handler.Action, handler.Args), func(int) diag.Pos { return handler.Origin })
	}
}

// script examines a file that is never rewritten, since its meaning is unknown.
func (a *auditor) script(t sourceText) {
	namesTools := a.References.ToolNames.Rewrite(t.content) != t.content
	if !namesTools && !containsAny(t.content, []string{":", ".md"}) { // Nor can it name a component or a document.
		return
	}
	offset := 0
	for line := range strings.Lines(t.content) {
		start := offset
		offset += len(line)
		if isComment(line) {
			continue
		}
		at := func(i int) diag.Pos { return t.Offset(start + i) }
		for m := range a.References.Components.mentions(line, inScript) {
			if old := line[m.start:m.end]; old != m.hostName {
				a.renamed(at(m.start), old, m.hostName)
			} else if m.to != nil {
				a.uses = append(a.uses, use{at(m.start), m.to})
			}
		}
		if namesTools && a.References.ToolNames.Rewrite(line) != line {
			for _, word := range toolToken.FindAllStringIndex(line, -1) {
				old := line[word[0]:word[1]]
				if name := a.References.ToolNames.Rewrite(old); name != old && !strings.Contains(t.content, name) {
					a.renamed(at(word[0]), old, name)
				}
			}
		}
		a.paths(line, at)
	}
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")
}

// paths finds, in code, the paths of documents that are no longer in their places.
func (a *auditor) paths(code string, at func(offset int) diag.Pos) {
	if !strings.Contains(code, ".md") {
		return
	}
	for c := range a.Bundle.WithAlternates() {
		i := strings.Index(code, c.Path)
		if i < 0 || c.Document == nil || path.Dir(c.Path) == "." { // a bare file name could be any file's
			continue
		}
		if to := a.lostWith(c.Path); to != nil {
			a.uses = append(a.uses, use{at(i), to})
		} else if place, _ := a.placeOf(c.Path); place != c.Path {
			a.renamed(at(i), c.Path, place)
		}
	}
}

func (a *auditor) renamed(pos diag.Pos, old, name string) {
	fix := fmt.Sprintf("make it accept %s too, in a copy of the bundle", name)
	if label := a.Bundle.AuthoredName(); label != a.Bundle.Name && strings.Contains(old, label) && a.Host.PluginName(label) == label {
		fix = fmt.Sprintf("label the bundle %q, or %s", label, fix)
	}
	a.stale.Add(diag.Warnf(pos, "target-broken-reference", "%s is %s in %s, and the build does not rewrite code", old, name, a.Host.Title).WithFix("%s", fix))
}

// isScript reports whether a file is code, or data for code, that may run in the host.
func (p *Plugin) isScript(f tree.File, skills skillFolders) bool {
	if isMarkdown(f.Path) || p.isLeftOut(f) || text.IsBinary(f.Data) {
		return false
	}
	for c := range p.Bundle.WithAlternates() {
		if c.Path == f.Path { // A declaration in JSON is written again; any other is the component's code.
			return path.Ext(f.Path) != ".json" && slices.ContainsFunc(p.Items, func(it *Item) bool { return it.Path == f.Path && it.isWritten() })
		}
	}
	if around := skills.around(f.Path); len(around) > 0 && around[0] != skills["."] {
		return around[0].isWritten() && !isForDevelopers(Relative(path.Dir(around[0].Path), f.Path))
	}
	runsHooks := func(it *Item) bool { return it.isWritten() && (it.Hooks != nil || it.HookPack != nil) }
	return !isForDevelopers(f.Path) && (!tree.Within(f.Path, PacksDir) || slices.ContainsFunc(p.Items, runsHooks))
}
