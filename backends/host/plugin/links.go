package plugin

import (
	"iter"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/tree"
)

// pathInText matches the target of a Markdown link or a path after a placeholder, in its
// second group, or any other path that starts with "./" or "../", in its third.
var pathInText = regexp.MustCompile(`(?:\]\(<?|\]: +|(\$?\{\w+\})/)(` + pathChars + `)|(?:^|[\s"'(@=` + "`" + `])(\.\.?/` + pathChars + `)`)

const pathChars = `[\pL\pM\pN_.%+/-]*[\pL\pM\pN_]`

// pathMarks has a part of every match of pathInText, which is too slow to try on each line.
var pathMarks = []string{"](", "]: ", "}/", "./"}

// A link is a path in a page's text.
type link struct {
	start, end int
	target     string // what it means, in the bundle
	base       string // the folder that it leads from in the plugin
	leadsTo    string // where it would lead there, unchanged
}

// links yields the paths in a page's text that a change in the plugin could break.
func (p *Plugin) links(g page, content string) iter.Seq[link] {
	return func(yield func(link) bool) {
		if path.Dir(g.source) == path.Dir(g.dest) && len(p.removed) == 0 && !p.excludesDocument() {
			return
		}
		offset := 0
		for line := range strings.Lines(content) {
			for _, l := range g.linksIn(line) {
				l.start, l.end = offset+l.start, offset+l.end
				if !yield(l) {
					return
				}
			}
			offset += len(line)
		}
	}
}

func (g page) linksIn(line string) []link {
	if !containsAny(line, pathMarks) {
		return nil
	}
	var links []link
	for _, m := range pathInText.FindAllStringSubmatchIndex(line, -1) {
		l := link{start: max(m[4], m[6]), end: m[1], base: path.Dir(g.dest)}
		from, inBundle := path.Dir(g.source), true
		if m[2] >= 0 {
			from, inBundle = InBundle(g.placeholders()[line[m[2]:m[3]]])
			l.base = from
		}
		if written, err := url.PathUnescape(line[l.start:l.end]); err == nil && inBundle && !path.IsAbs(written) {
			l.target, l.leadsTo = path.Join(from, written), path.Join(l.base, written)
			links = append(links, l)
		}
	}
	return links
}

func (p *Plugin) excludesDocument() bool {
	for c := range p.Bundle.WithAlternates() {
		if c.Status == ir.Excluded && c.Document != nil {
			return true
		}
	}
	return false
}

// followLinks makes a page's paths lead, from its new place, to the new places of their files.
func (p *Plugin) followLinks(g page, content string) string {
	var b strings.Builder
	end := 0
	for l := range p.links(g, content) {
		place, ok := p.placeOf(l.target)
		if !ok || l.leadsTo == place || l.leadsTo == g.copyOf(place) {
			continue
		}
		b.WriteString(content[end:l.start] + strings.ReplaceAll(Relative(l.base, place), " ", "%20"))
		end = l.end
		g.item.Note("links follow the files")
	}
	if end == 0 {
		return content
	}
	return b.String() + content[end:]
}

// placeOf returns where the plugin has a file or folder of the bundle, if it has it.
func (p *Plugin) placeOf(name string) (string, bool) {
	if !slices.Contains(p.removed, name) {
		return name, p.Source.Has(name) || name != "." && p.Source.IsDir(name)
	}
	for _, it := range p.Items {
		if it.Path == name && it.isWritten() {
			return it.Dest, true
		}
	}
	return name + unloadedSuffix, !p.declaresItem(name)
}

// lostWith returns the component with which a file left the plugin, or nil.
func (p *Plugin) lostWith(name string) *referent {
	if _, ok := p.placeOf(name); ok {
		return nil
	}
	for _, it := range p.Items {
		if it.Path == name {
			return &referent{Component: it.Component, bundle: p.Bundle.Name, item: it}
		}
	}
	for c := range p.Bundle.WithAlternates() {
		if c.Status == ir.Excluded && c.Document != nil && (c.Path == name || c.Owns != "." && tree.Within(name, c.Owns)) {
			return &referent{Component: c, bundle: p.Bundle.Name}
		}
	}
	return nil
}
