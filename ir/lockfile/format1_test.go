package lockfile

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/bundlec/bundlec/ir/tree"
)

// format1Fields has the fields that format 1 could express, by type. It must never grow.
// A type of another package, such as ir.Pins, is kept whole from one lock to the next.
var format1Fields = map[string]string{
	"Target":      "Gateway",
	"Marketplace": "Name Source Plugin EntryDigest",
	"Hook":        "Event Matcher Type Action Reads",
	"Servers":     "MCPServers LSPServers",
	"MCPServer":   "Prefix FixedPrefix Transport URL Headers OAuth Launch OnlyTools HiddenTools Pins",
	"LSPServer":   "Name Transport Launch Extensions Options",
	// The config of that release had no extends, patches, sandbox, python, issuer or assume_pkce, so their absence is a fact.
	"Lock":   "FormatVersion Extends Bundles Servers Tools Agents Settings Targets Platforms Python",
	"Launch": "Command Args Cwd Env Redacted Reads Sandbox Packages",
	"Base":   "Source Policy",
	"Source": "Path Archive Git NPM Ref InnerArchive Subdir Commit Version Integrity",
	"Bundle": "Marketplace Source IncludeFiles ExcludeFiles Digest Patches PatchedDigest Format Version License Servers Hooks Sandboxes Executables Content HiddenText Packages",
	"OAuth":  "ClientID Scopes MetadataURL Resource Issuer AssumePKCE",
}

// fullLock returns a lock with a value in every field that its format has.
func fullLock(format int) *Lock {
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[json.RawMessage]():
			v.SetBytes([]byte("1"))
		case v.Kind() == reflect.Struct:
			isOurs := v.Type().PkgPath() == reflect.TypeFor[Lock]().PkgPath()
			for field, value := range v.Fields() {
				if format > 1 || !isOurs || slices.Contains(strings.Fields(format1Fields[v.Type().Name()]), field.Name) {
					fill(value)
				}
			}
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case v.Kind() == reflect.Map:
			member := reflect.New(v.Type().Elem()).Elem()
			fill(member)
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(reflect.ValueOf("x"), member)
		case v.Kind() == reflect.String:
			v.SetString(ShortDigest(tree.SumOf(nil)))
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.CanInt():
			v.SetInt(1)
		}
	}
	l := new(Lock)
	fill(reflect.ValueOf(l).Elem())
	l.FormatVersion = format
	if format == 1 {
		short := tree.SumOf(nil).Hex()[:format1Digits]
		b := l.Bundles["x"]
		b.Content["x"], b.Executables["x"], b.MCPServers["x"].Redacted, b.LSPServers["x"].Options = short, short, short, short
	}
	return l
}

func TestFormat1IsCompletedInEveryFieldThatItLacks(t *testing.T) {
	old, later := fullLock(1), fullLock(2)
	completed := *old.CompletedFrom(later)
	completed.FormatVersion = 2
	if diff := cmp.Diff(later, &completed); diff != "" {
		t.Errorf("format1.go must fill these in (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(fullLock(1), old); diff != "" {
		t.Errorf("the old lock was changed:\n%s", diff)
	}
}

func TestFormat1StillShowsRealChanges(t *testing.T) {
	settings, other := tree.SumOf([]byte("a")), tree.SumOf([]byte("b"))
	monitor := map[string][]Hook{"monitor:m": {{Action: "tail"}}}
	for name, test := range map[string]struct {
		change func(old, later *Lock)
		want   []string
	}{
		"a component":          {func(_, l *Lock) { l.Bundles["x"].Content["x"] = ShortDigest(other) }, []string{"bundles.x.content"}},
		"a digest cut shorter": {func(l, _ *Lock) { l.Bundles["x"].Executables["x"] = "e3" }, []string{"bundles.x.executables"}},
		"a command":            {func(_, l *Lock) { l.MCPServers["x"].Command = "other" }, []string{"mcp_servers.x.command"}},
		"the same settings": {func(old, later *Lock) {
			old.Settings, later.Settings = settings.String(), SlowSettingsDigest(settings)
		}, nil},
		"other settings": {func(old, later *Lock) {
			old.Settings, later.Settings = settings.String(), SlowSettingsDigest(other)
		}, []string{"settings"}},
		"a monitor in the same files": {func(old, later *Lock) {
			old.Bundles["x"].Hooks, later.Bundles["x"].Hooks = nil, monitor
		}, nil},
		"a monitor in other files": {func(old, later *Lock) {
			old.Bundles["x"].Hooks, later.Bundles["x"].Hooks, later.Bundles["x"].Digest = nil, monitor, other
		}, []string{"bundles.x.digest", "bundles.x.hooks"}},
	} {
		old, later := fullLock(1), fullLock(2)
		test.change(old, later)
		if diff := cmp.Diff(append(test.want, "format_version"), ChangedKeys(old.CompletedFrom(later), later), cmpopts.SortSlices(strings.Compare)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
