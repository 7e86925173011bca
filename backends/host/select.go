package host

import (
	"cmp"
	"slices"

	"github.com/bundlec/bundlec/backends/host/plugin"
	"github.com/bundlec/bundlec/ir"
)

// items returns what a bundle offers a host, in the order of kinds. If the bundle
// has a manifest for that host, the author's version of each kind replaces ours.
func (t table) items(b *ir.Bundle, h *plugin.Host) []*plugin.Item {
	items := t.active(b, b.Format, b.Components)
	if i := slices.IndexFunc(b.Alternates, func(a ir.Alternate) bool { return a.Format == h.Format }); i >= 0 {
		items = preferAuthors(b, h, items, t.active(b, h.Format, b.Alternates[i].Components))
	}
	kinds := ir.Kinds()
	slices.SortStableFunc(items, func(a, b *plugin.Item) int {
		return cmp.Or(cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)), cmp.Compare(a.Name, b.Name))
	})
	return items
}

func (t table) active(b *ir.Bundle, format ir.Format, components []*ir.Component) []*plugin.Item {
	var items []*plugin.Item
	for _, c := range components {
		it := &plugin.Item{Component: c, From: t.of(format)}
		if c.Hooks != nil {
			it.From, it.InDocument = t.of(c.Hooks.Dialect), isDocument(b, c.Path)
		}
		// A document's file is gone if it was excluded, under any manifest's name for it.
		gone := (c.Document != nil || it.InDocument) && !b.Files.Has(c.Path)
		if c.Active() && !gone {
			items = append(items, it)
		}
	}
	return items
}

// isDocument reports whether a file is a document under any of a bundle's manifests.
func isDocument(b *ir.Bundle, file string) bool {
	for c := range b.WithAlternates() {
		if c.Document != nil && c.Path == file {
			return true
		}
	}
	return false
}

// preferAuthors merges the items of the chosen manifest with those of the author's
// manifest for the host. Servers stay the chosen ones, which the lock records.
func preferAuthors(b *ir.Bundle, h *plugin.Host, chosen, authors []*plugin.Item) []*plugin.Item {
	authorHas := func(kind ir.Kind) bool {
		return slices.ContainsFunc(authors, func(it *plugin.Item) bool { return it.Kind == kind })
	}
	authors = slices.DeleteFunc(authors, func(it *plugin.Item) bool {
		// A file that both manifests name keeps all that the chosen one read in it.
		misread := slices.ContainsFunc(chosen, func(c *plugin.Item) bool { return c.Path == it.Path && saysMore(c, it) })
		return misread || it.Server() != nil && find(chosen, it) != nil
	})

	items := slices.Clone(authors)
	for _, it := range authors {
		if it.Server() != nil {
			it.Drop("only the manifest for %s declares it, so the lock does not show it", h.Title)
		}
	}
	for _, it := range chosen {
		switch {
		case it.Server() != nil:
		case find(authors, it) != nil:
			continue
		case it.InDocument: // the author's hook files are no substitute
		case it.Kind == ir.KindHooks && authorHas(it.Kind):
			continue
		case it.Kind == ir.KindHooks:
			it.Drop("the bundle's own manifest for %s has no hooks", h.Title)
		case it.Kind == ir.KindSkill && authorHas(it.Kind) && !declares(b, h, it):
			it.Drop("the bundle's own manifest for %s leaves it out", h.Title)
		}
		items = append(items, it)
	}
	return items
}

// find returns the item that stands for the same thing as it, under either manifest.
func find(items []*plugin.Item, it *plugin.Item) *plugin.Item {
	for _, other := range items {
		if other.Kind == it.Kind && other.Name == it.Name || it.Document != nil && other.Document != nil && other.Path == it.Path {
			return other
		}
	}
	return nil
}

// declares reports whether the bundle's manifest for a host names an item's file.
func declares(b *ir.Bundle, h *plugin.Host, it *plugin.Item) bool {
	return slices.ContainsFunc(b.Alternates, func(a ir.Alternate) bool {
		return a.Format == h.Format && slices.ContainsFunc(a.Components, func(c *ir.Component) bool { return c.Path == it.Path })
	})
}

// saysMore reports whether one reading of a document has a limit or a placeholder
// that another lacks.
func saysMore(a, b *plugin.Item) bool {
	x, y := a.Document, b.Document
	return x != nil && y != nil && (x.UserOnly && !y.UserOnly || x.ReadOnly && !y.ReadOnly ||
		x.Tools != nil && y.Tools == nil || len(x.DeniedTools) > len(y.DeniedTools) || len(x.Placeholders) > len(y.Placeholders))
}
