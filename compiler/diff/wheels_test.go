package diff

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
)

func TestEveryChangeToAWheelIsShownAndCounted(t *testing.T) {
	lockWith := func(version string, wheels ...ir.Wheel) *lockfile.Lock {
		packages := &ir.Packages{Ecosystem: ir.Python, Request: "a", Tree: map[string]ir.Package{"a": {Version: version, Wheels: wheels}}}
		server := &lockfile.MCPServer{Launch: lockfile.Launch{Command: "uvx", Packages: packages}}
		return &lockfile.Lock{FormatVersion: lockfile.FormatVersion, Servers: lockfile.Servers{MCPServers: map[string]*lockfile.MCPServer{"s": server}}}
	}
	one, two := tree.SumOf([]byte("1")), tree.SumOf([]byte("2"))
	pure := ir.Wheel{File: "pure.whl", Digest: one}
	for name, c := range map[string]struct {
		after *lockfile.Lock
		want  []Field
	}{
		"changed": {lockWith("1", ir.Wheel{File: pure.File, Digest: two}), []Field{{"wheel pure.whl", []string{one.String()}, []string{two.String()}}}},
		"added":   {lockWith("1", ir.Wheel{File: "native.whl", Digest: two}, pure), []Field{{"wheel native.whl", nil, []string{two.String()}}}},
		"swapped": {lockWith("1", ir.Wheel{File: "native.whl", Digest: two}), []Field{
			{"wheel native.whl", nil, []string{two.String()}}, {"wheel pure.whl", []string{one.String()}, nil},
		}},
		"used elsewhere": {lockWith("1", ir.Wheel{File: pure.File, Digest: one, Environments: []string{"linux/amd64/3.12"}}), []Field{
			{"wheel pure.whl", []string{}, []string{"for linux/amd64/3.12"}},
		}},
		"of a new version": {lockWith("2", ir.Wheel{File: "new.whl", Digest: two}), []Field{{"version", []string{"1"}, []string{"2"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			before := lockWith("1", pure)
			report := Compare(before, c.after)
			want := []Change{{Action: Changed, Subject: Subject{Execution, "", "s", kindPackage, "a"}, Fields: c.want}}
			if diff := cmp.Diff(want, report.Changes); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if possible := report.NewlyPossible(); len(possible) != 1 || possible[0].Ability != "run new or changed packages" {
				t.Errorf("newly possible: %v", possible)
			}
			if before.MCPServers["s"].Packages.SameContent(c.after.MCPServers["s"].Packages) {
				t.Error("the trees count as having the same content")
			}
		})
	}
}
