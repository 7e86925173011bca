package names

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestTools(t *testing.T) {
	long := strings.Repeat("x", 70)
	tests := map[string]struct {
		tools []Tool
		want  []string
	}{
		"unsafe characters":  {[]Tool{{Prefix: "s", Name: " read/file "}}, []string{"s__read-file"}},
		"leading non-letter": {[]Tool{{Prefix: "s", Name: "3d"}, {Prefix: "s"}}, []string{"s__tool-3d", "s__tool"}},
		"beyond the BMP":     {[]Tool{{Prefix: "s", Name: "a😀"}}, []string{"s__a--"}},
		"no prefix":          {[]Tool{{Name: "echo"}}, []string{"echo"}},
		"case":               {[]Tool{{Prefix: "s", Name: "get"}, {Prefix: "s", Name: "Get"}}, []string{"s__get-2", "s__Get"}},
		"after the cut":      {[]Tool{{Name: long + "a"}, {Name: long + "b"}}, []string{long[:64], long[:62] + "-2"}},
		"held":               {[]Tool{{Name: "a-b"}, {Name: "a.b", Held: "a-b"}}, []string{"a-b-2", "a-b"}},
		"reserved":           {[]Tool{{Name: LoadSkill}}, []string{"load_skill-2"}},
	}
	for name, test := range tests {
		if diff := cmp.Diff(test.want, Tools(test.tools, MaxLength, LoadSkill)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// awkward draws from few letters, so that names collide often.
var awkward = rapid.OneOf(rapid.StringMatching(`[aA._ 2é-]{0,4}`), rapid.StringMatching(`a{28,70}[ab]`), rapid.String())

func expose(tools []Tool, maxLength int) map[Tool]string {
	var servers []Server
	for _, tool := range tools {
		if server := (Server{Bundle: tool.Bundle, Key: tool.Key}); !slices.Contains(servers, server) {
			servers = append(servers, server)
		}
	}
	prefixes, requests := Prefixes(servers, maxLength), slices.Clone(tools)
	for i, tool := range tools {
		requests[i].Prefix = prefixes[slices.Index(servers, Server{Bundle: tool.Bundle, Key: tool.Key})]
	}
	exposed := make(map[Tool]string)
	for i, name := range Tools(requests, maxLength) {
		exposed[tools[i]] = name
	}
	return exposed
}

func TestNamesAreValidUniqueAndIndependentOfOrder(t *testing.T) {
	tool := rapid.Custom(func(t *rapid.T) Tool {
		return Tool{Bundle: rapid.StringMatching(`[ab]`).Draw(t, "bundle"), Key: awkward.Draw(t, "key"), Name: awkward.Draw(t, "name")}
	})
	project := rapid.SliceOfNDistinct(tool, 0, 40, rapid.ID)
	for seed := range 300 {
		tools, maxLength := project.Example(seed), rapid.IntRange(MinLength, 128).Example(seed)
		exposed := expose(tools, maxLength)
		seen := make(map[string]bool)
		for tool, name := range exposed {
			if !Valid(name, maxLength) || seen[strings.ToLower(name)] {
				t.Fatalf("seed %d: %+v is named %q, which is invalid or taken", seed, tool, name)
			}
			seen[strings.ToLower(name)] = true
			if fitted := Fit(name, MinLength); !Valid(fitted, MinLength) {
				t.Fatalf("seed %d: %q fits as %q, which is invalid", seed, name, fitted)
			}
		}
		if diff := cmp.Diff(exposed, expose(rapid.Permutation(tools).Example(seed), maxLength)); diff != "" {
			t.Fatalf("seed %d: the order changed the names:\n%s", seed, diff)
		}
	}
}
