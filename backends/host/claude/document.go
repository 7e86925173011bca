package claude

import (
	"regexp"
	"slices"

	"github.com/bundlec/bundlec/backends/host/plugin"
	"github.com/bundlec/bundlec/ir"
)

// readOnlyTools is what an agent gets that another vendor calls read-only.
const readOnlyTools = "Read, Grep, Glob"

// shellFence opens a block that Claude Code runs.
var shellFence = regexp.MustCompile("(```)(!)")

func document(p *plugin.Plugin, d *plugin.Draft) {
	doc := d.Document
	if p.AtHome(d.Item) {
		followLimit(p, d, "tools", doc.Tools, false)
		followLimit(p, d, deniedKey(d), doc.DeniedTools, true)
		return
	}
	if doc.ReadOnly && doc.Tools == nil && doc.DeniedTools == nil && d.Form == ir.KindAgent {
		d.Frontmatter.Set("tools", readOnlyTools)
		d.Note("read-only becomes the tools %s", readOnlyTools)
	} else {
		p.DropIfLimited(d)
	}
	d.SetInvocation()
	if doc.ArgumentHint != "" {
		d.Frontmatter.Set("argument-hint", doc.ArgumentHint)
	}
	if len(doc.Globs) > 0 && !doc.Always {
		d.Frontmatter.Set("paths", doc.Globs)
	}
	if inert := shellFence.ReplaceAllString(plugin.InlineShell.ReplaceAllString(d.Body, "$1 $2"), "$1 $2"); inert != d.Body {
		d.Body = inert
		d.Note("text that Claude Code would run as a command is kept as text")
	}
}

func deniedKey(d *plugin.Draft) string {
	if d.Frontmatter.Has("disallowed-tools") {
		return "disallowed-tools"
	}
	return "disallowedTools"
}

// followLimit names the same tools again. In these lists Claude Code reads no
// wildcard within a server's tools, so rewriting them as text would not do.
func followLimit(p *plugin.Plugin, d *plugin.Draft, key string, tools []string, denies bool) {
	if followed := p.References.ToolList(d.Item, tools, denies); !slices.Equal(followed, tools) {
		d.SetFinal(key, followed)
		d.Note("%s follows the new names", key)
	}
}
