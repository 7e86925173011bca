package plugin

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/inline"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// Syntax has a host's placeholder for each kind of reference.
type Syntax map[template.Kind]string

// Shell returns a template as text that a shell will read, with the host's own
// placeholders where it has them. It fails on a reference that the host cannot express.
func (s Syntax) Shell(t template.Template) (string, bool) {
	rendered, missing := t.Expand(func(part template.Part) (string, bool) {
		switch {
		case s[part.Kind] != "":
			return s[part.Kind], true
		case part.Kind == template.Env && part.HasDefault:
			return "${" + part.Value + ":-" + part.Default + "}", true
		case part.Kind == template.Env:
			return "${" + part.Value + "}", true
		case part.Kind == template.Workspace:
			return "${PWD}", true
		}
		return "${HOME}", part.Kind == template.Home
	})
	return rendered, len(missing) == 0
}

// variableIn returns the name of the variable that a placeholder such as "${NAME}" stands for.
func variableIn(placeholder string) string { return strings.Trim(placeholder, "${}") }

// InBundle returns the path that a template names, if that is a fixed place in
// the bundle.
func InBundle(t template.Template) (string, bool) {
	if len(t) == 0 || t[0].Kind != template.Root {
		return "", false
	}
	rest, static := t[1:].Static()
	return path.Join(".", rest), static && (rest == "" || rest[0] == '/')
}

// Relative returns the relative path from one folder of a plugin to another place in it.
func Relative(from, to string) string {
	up := "."
	for ; !tree.Within(to, from); from = path.Dir(from) {
		up = path.Join(up, "..")
	}
	if from != "." {
		to = strings.TrimPrefix(to, from)
	}
	return path.Join(up, to)
}

// pathsNote explains the paths that stand in for placeholders.
const pathsNote = "Paths that start with `./` or `../` lead from the folder that holds this file. Make them absolute before you use them in a command."

// fillPlaceholders translates the placeholders in a page's text for the host, and reports
// whether any became a relative path.
func (p *Plugin) fillPlaceholders(g page, content string) (filled string, relativePaths bool) {
	var pairs []string
	for _, placeholder := range slices.Sorted(maps.Keys(g.placeholders())) {
		if slices.Contains(p.Host.Documents.Placeholders, placeholder) || !strings.Contains(content, placeholder) {
			continue
		}
		meaning := g.placeholders()[placeholder]
		rendered, ok := p.Host.Documents.References.Shell(meaning)
		if target, inBundle := InBundle(meaning); inBundle {
			var relative bool
			rendered, relative = p.pathTo(g, target)
			ok = true
			relativePaths = relativePaths || relative
		}
		if ok {
			pairs = append(pairs, placeholder, inline.Disarm(rendered)) // an option's value is only text
			g.item.Note("%s is replaced", placeholder)
		} else {
			g.item.Note("%s stays as it is, since %s has nothing like it", placeholder, p.Host.Title)
		}
	}
	if pairs == nil {
		return content, false
	}
	return strings.NewReplacer(pairs...).Replace(content), relativePaths
}

// pathTo returns how a page names a place in the plugin. A host fills in its own
// placeholders only in what it loads, so any other page gets a relative path.
func (p *Plugin) pathTo(g page, target string) (written string, relative bool) {
	documents, way := p.Host.Documents, Relative(path.Dir(g.dest), target)
	switch root := documents.References[template.Root]; {
	case g.isDocument() && root != "":
		return path.Join(root, target), false
	case g.isDocument() && documents.OwnDir != "":
		return strings.TrimSuffix(documents.OwnDir+"/"+way, "/."), false
	case way == "." || tree.Within(way, ".."):
		return way, true
	}
	return "./" + way, true
}
