package plugin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// A page is Markdown that a model may read in the plugin: a document, a file that
// supports a skill, or a file that belongs to no component.
type page struct {
	source, dest string
	// item is the document or the skill. For a file of no component, it only collects notes.
	item *Item
}

// isDocument reports whether the host loads the page. The model reads any other as a plain file.
func (g page) isDocument() bool { return g.source == g.item.Path }

func (g page) placeholders() map[string]template.Template {
	if g.item.Document == nil {
		return nil
	}
	return g.item.Document.Placeholders
}

// copyOf returns where a file is once the folder of the page's skill has been copied.
func (g page) copyOf(name string) string {
	from := path.Dir(g.item.Path)
	if g.item.Kind != ir.KindSkill || g.item.Dest == g.item.Path || !tree.Within(name, from) || isSkillFile(name) {
		return name
	}
	return path.Join(path.Dir(g.item.Dest), Relative(from, name))
}

// translate returns a page's text for the host, and whether it then needs pathsNote.
func (p *Plugin) translate(g page, content string) (translated string, relativePaths bool) {
	translated, relativePaths = p.fillPlaceholders(g, p.followLinks(g, content))
	return p.References.Rewrite(g.item, translated), relativePaths
}

// supportingPages returns the pages that are not documents, once those are marked as written.
func (p *Plugin) supportingPages() []page {
	var pages []page
	skills := p.skillFolders()
	for _, f := range p.Source {
		if !isMarkdown(f.Path) || isSkillFile(f.Path) || p.declaresItem(f.Path) || p.isLeftOut(f) {
			continue
		}
		around := skills.around(f.Path)
		for i, skill := range slices.DeleteFunc(slices.Clone(around), (*Item).IsDropped) {
			// The file is the innermost skill's, but any other that moves takes a copy of it.
			g := page{source: f.Path, item: skill}
			g.dest = g.copyOf(f.Path)
			if i == 0 || g.dest != f.Path {
				pages = append(pages, g)
			}
		}
		// A skill that is the whole bundle gets a copy, and the other components use the original.
		if (len(around) == 0 || around[0] == skills["."]) && !isForDevelopers(f.Path) {
			pages = append(pages, page{source: f.Path, dest: f.Path, item: &Item{Component: &ir.Component{Kind: KindFile}}})
		}
	}
	return pages
}

// writeSupportingPages writes those that change in the host.
func (p *Plugin) writeSupportingPages() {
	for _, g := range p.supportingPages() {
		content := p.textOf(g.source)
		translated, relativePaths := p.translate(g, content)
		if translated == content {
			continue
		}
		if relativePaths { // at the end, since the file may start with frontmatter
			translated = strings.TrimRight(translated, "\r\n") + "\n\n" + pathsNote + "\n"
		}
		p.Write(g.dest, []byte(translated))
		if g.item.Kind == KindFile {
			p.reportTranslated(KindFile, g.source, strings.Join(g.item.notes, "; "), g.dest)
		}
	}
}

func (p *Plugin) textOf(name string) string {
	file, _ := p.Source.Lookup(name)
	return string(text.Decode(file.Data))
}

// skillFolders has a plugin's skills by their folders in the bundle.
type skillFolders map[string]*Item

func (p *Plugin) skillFolders() skillFolders {
	skills := skillFolders{}
	for _, it := range p.Items {
		if it.Kind == ir.KindSkill {
			skills[path.Dir(it.Path)] = it
		}
	}
	return skills
}

// around returns the skills whose folders hold a file, the innermost first.
func (s skillFolders) around(name string) []*Item {
	var skills []*Item
	for name != "." {
		if name = path.Dir(name); s[name] != nil {
			skills = append(skills, s[name])
		}
	}
	return skills
}

func isSkillFile(name string) bool { return strings.EqualFold(path.Base(name), skillFile) }

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

var developersFile = regexp.MustCompile(`(?i)(^|/)((\.git\w*|node_modules|_*tests?_*|evals?)/|(readme|changelog|release-notes|contributing)\b[^/]*$)`)

// isForDevelopers reports whether a file is, by convention, of no use to a host or a model.
func isForDevelopers(name string) bool {
	return tree.Within(name, ir.GeneratedDir) || developersFile.MatchString(name)
}
