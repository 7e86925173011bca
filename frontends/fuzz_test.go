package frontends_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/frontends"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// checkSound loads a bundle with one file replaced, and checks what the passes rely on.
func checkSound(t *testing.T, in frontends.Input, path string, data []byte) {
	in.Files = in.Files.With(tree.NewFile(path, data, false))
	b, diags := frontends.Load(in)
	seen := make(map[string]bool)
	for _, c := range b.Components {
		if seen[c.ID()] || (c.Status == ir.Mapped) != (c.Reason == "") || c.Path != "." && !b.Files.Has(c.Path) {
			t.Errorf("%s as %s: unsound component %+v", path, data, c)
		}
		seen[c.ID()] = true
		diags.Add(c.Diagnostics...)
	}
	for _, d := range diags {
		if d.Fix == "" {
			t.Errorf("no fix: %+v", d)
		}
	}
}

// TestAnyValueMayHaveAnyType puts each JSON type in each place of each sample.
func TestAnyValueMayHaveAnyType(t *testing.T) {
	for _, s := range samples(t) {
		for _, in := range s.inputs(bytes.Clone) {
			for _, file := range in.Files {
				var root any
				if json.Unmarshal(file.Data, &root) != nil {
					continue
				}
				mutate(root, func(v any) { root = v }, func() {
					data, _ := json.Marshal(root)
					checkSound(t, in, file.Path, data)
				})
			}
		}
	}
}

// mutate calls check once for each wrong value in place of v or of anything in it.
func mutate(v any, set func(any), check func()) {
	for _, wrong := range []string{`null`, `""`, `-1`, `[[],null]`, `{"":{},"a":""}`} {
		set(json.RawMessage(wrong))
		check()
	}
	set(v)
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			mutate(item, func(x any) { v[i] = x }, check)
		}
	case map[string]any:
		for key, item := range v {
			mutate(item, func(x any) { v[key] = x }, check)
		}
	}
}

// FuzzLoad replaces one file of a sample bundle.
func FuzzLoad(f *testing.F) {
	type target struct {
		in   frontends.Input
		path string
	}
	var targets []target
	for _, s := range samples(f) {
		for _, in := range s.inputs(bytes.Clone) {
			for _, file := range in.Files {
				f.Add(uint(len(targets)), file.Data)
				targets = append(targets, target{in, file.Path})
			}
		}
	}
	f.Fuzz(func(t *testing.T, n uint, data []byte) {
		target := targets[n%uint(len(targets))]
		checkSound(t, target.in, target.path, data)
	})
}

// FuzzPlaceholders checks that each format leaves text without placeholders as
// it is, and makes only templates that survive being stored.
func FuzzPlaceholders(f *testing.F) {
	for _, seed := range []string{"$HOME $$ $", "${A:-${B}}", "${CLAUDE_PLUGIN_ROOT}/$${user_config.a}", "${env:A:-}${PLUGIN_DATA}}", "${bundle.root}", "${"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arg string) {
		arg = strings.ToValidUTF8(arg, "")
		quoted, _ := json.Marshal(arg)
		servers := fmt.Appendf(nil, `{"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json",
			"mcpServers": {"s": {"type": "stdio", "command": "x", "args": [%s]}}}`, quoted)
		files := tree.New(tree.NewFile(".mcp.json", servers, false), tree.NewFile("mcp.json", servers, false))
		for _, format := range frontends.Formats() {
			b, _ := frontends.Load(frontends.Input{Name: "b", Files: files, Format: format})
			got := b.Components[0].MCP.Args[0]
			if static, ok := got.Static(); (format == "codex" || !strings.Contains(arg, "${")) && (!ok || static != arg) {
				t.Errorf("%s changed the text to %q", format, got)
			}
			if stored, err := template.Parse(got.String()); err != nil || !slices.Equal(stored, got) {
				t.Errorf("%s: %#v comes back as %#v, %v", format, got, stored, err)
			}
		}
	})
}
