package diff

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/text"
)

const noChanges = "No changes.\n"

// Text renders the report for a terminal.
func (r Report) Text() string {
	if r.Empty() {
		return noChanges
	}
	var parts []string
	for title, lines := range r.sections() {
		parts = append(parts, title+"\n"+lines)
	}
	return strings.Join(parts, "\n")
}

// Markdown renders the report for a pull request. All text from bundles and
// servers is inside code blocks, where nothing is a link, a mention or HTML.
func (r Report) Markdown() string {
	if r.Empty() {
		return noChanges
	}
	var parts []string
	for title, lines := range r.sections() {
		// No line can close the block, as each starts with a sign. The longer fence
		// is for readers of Markdown that are less exact.
		fence := "```"
		for strings.Contains(lines, fence) {
			fence += fence
		}
		parts = append(parts, fmt.Sprintf("### %s\n\n%sdiff\n%s%[2]s\n", title, fence, lines))
	}
	return strings.Join(parts, "\n")
}

// JSON renders the report for programs. It too is safe to print: hidden and
// control characters are written as JSON's escapes.
func (r Report) JSON() string {
	encoded, _ := text.JSON(r) // a report is only strings
	return string(encoded)
}

// sections yields the title and the lines of each category that has changes.
func (r Report) sections() iter.Seq2[string, string] {
	titles := map[Category]string{
		Execution:  "Runs code or sends data",
		HiddenText: "Hidden text",
		Access:     "Access",
		Tools:      "Pinned definitions",
		Content:    "Skills and other content",
		Sources:    "Sources",
	}
	return func(yield func(string, string) bool) {
		var lines strings.Builder
		for i, c := range r.Changes {
			c.write(&lines)
			if i+1 < len(r.Changes) && r.Changes[i+1].Category == c.Category {
				continue
			}
			if !yield(titles[c.Category], lines.String()) {
				return
			}
			lines.Reset()
		}
	}
}

func (c Change) write(b *strings.Builder) {
	line := func(s string) { b.WriteString(strings.TrimRight(text.Line(s), " ") + "\n") }
	line(c.Action.sign() + " " + c.String())
	for _, f := range c.Fields {
		for _, v := range f.Removed {
			line("-     " + f.Name + ": " + v)
		}
		for _, v := range f.Added {
			line("+     " + f.Name + ": " + v)
		}
	}
}

func (a Action) sign() string {
	switch a {
	case Added:
		return "+"
	case Removed:
		return "-"
	}
	return "~"
}

// String names the subject, such as "tool search of server github in bundle hub".
func (s Subject) String() string {
	switch s.Kind {
	case "bundle":
		return "bundle " + s.Bundle
	case kindRunnable:
		return "files of bundle " + s.Bundle + ", which its servers or hooks can run"
	case kindAgentRules:
		return "tool rules of agent " + s.Name
	case kindRules:
		return "tool rules"
	}
	words := slices.DeleteFunc([]string{s.Kind, s.Name}, func(word string) bool { return word == "" })
	if s.Server != "" {
		words = append(words, "of server", s.Server)
	}
	if s.Bundle != "" {
		words = append(words, "in bundle", s.Bundle)
	}
	return strings.Join(words, " ")
}
