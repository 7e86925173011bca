package claude

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/backends/host/plugin"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/inline"
)

// adaptDocument adds Claude Code's keys to another vendor's document, and makes sure
// that none of its text runs as a command.
func adaptDocument(p *plugin.Plugin, d *plugin.Markdown) {
	writeLimits(p, d)
	if p.IsNative(d.Item) {
		return
	}
	doc := d.Document
	d.SetInvocation()
	if doc.ArgumentHint != "" {
		d.Frontmatter.Set("argument-hint", doc.ArgumentHint)
	}
	if len(doc.Globs) > 0 && !doc.Always {
		d.Frontmatter.Set("paths", doc.Globs)
	}
	keepAsText(d)
}

// number is what Claude Code takes for a numbered argument, with the backslash that escapes it.
var number = regexp.MustCompile(`\\?\$\d+\b`)

// keepAsText disarms what is plain text in the document's own format, and syntax in Claude Code.
func keepAsText(d *plugin.Markdown) {
	if disarmed := inline.Disarm(d.Body); disarmed != d.Body {
		d.Body = disarmed
		d.Note("text that Claude Code would run as a command is kept as text")
	}
	if d.Document.Numbered || d.HostKind != ir.KindSkill && d.HostKind != ir.KindCommand {
		return
	}
	d.Body = plugin.ReplaceInLines(d.Body, []string{"$"}, number, func(written string) string {
		if written[0] == '\\' {
			d.Note("Claude Code takes the backslash before a numbered $ for an escape")
			return written
		}
		d.Note("text that Claude Code would replace with an argument is kept as text")
		return `\` + written
	})
}

// writeLimits writes the tools that a document may use. Such lists are Claude Code's
// own convention, so they mean the same in another vendor's file.
func writeLimits(p *plugin.Plugin, d *plugin.Markdown) {
	doc := d.Document
	tools := doc.Tools
	if doc.ReadOnly && !p.IsNative(d.Item) {
		if d.HostKind != ir.KindAgent {
			p.DropIfLimited(d)
			return
		}
		tools = slices.DeleteFunc([]string{"Read", "Grep", "Glob"}, func(tool string) bool {
			return doc.Tools != nil && !slices.Contains(doc.Tools, tool)
		})
		d.Note("read-only becomes the tools %s", strings.Join(tools, ", "))
	}
	if tools != nil {
		writeLimit(p, d, "tools", tools, plugin.Allows)
	}
	if len(doc.DeniedTools) > 0 {
		key := "disallowed-tools"
		if d.HostKind == ir.KindAgent {
			key = "disallowedTools"
		}
		writeLimit(p, d, key, doc.DeniedTools, plugin.Denies)
	}
}

// writeLimit writes a list of tools under their new names.
func writeLimit(p *plugin.Plugin, d *plugin.Markdown, key string, tools []string, effect plugin.Effect) {
	rewritten := p.References.ToolList(tools, effect)
	renamed := !slices.Equal(rewritten, tools)
	if renamed {
		d.Note("%s follows the new names", key)
	}
	if renamed || !p.IsNative(d.Item) {
		d.SetFinal(key, rewritten)
	}
}
