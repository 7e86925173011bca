package upstream

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/runtime/mcp/jsonrpc"
	"github.com/bundlec/bundlec/runtime/supervise"
)

// A variable may hold a setting as well as a secret, and "production" taken out
// of an enum would break a tool. So a value must be this long to be taken out of
// prose, and longer to be taken out of anything else.
const (
	minSecretInProse = 8
	minSecretInData  = 16
)

// scrubber takes out of a server's words what it was given at its launch:
// secrets, which must reach no client or file, and this machine's folders, which
// must not reach a pin.
type scrubber struct {
	secrets []string    // longest first
	folders [][2]string // a path and its placeholder, longest first
}

func newScrubber(spec *manifest.MCPServer, launcher *supervise.Launcher, launch *supervise.Launch) *scrubber {
	s := new(scrubber)
	templates := append(supervise.Templates(&spec.Server), supervise.RemoteTemplates(spec)...)
	for _, name := range append(template.Names(template.Env, templates...), spec.PassEnv...) {
		if value, _ := launcher.Environ.Lookup(name); launch.Redact(value) != value {
			s.secrets = append(s.secrets, value, url.QueryEscape(value))
		}
	}
	if u, err := url.Parse(launch.Expand(spec.URL)); err == nil {
		s.secrets = append(s.secrets, credentials(u)...)
	}
	for _, kind := range []template.Kind{template.Root, template.Packages, template.Data, template.Workspace, template.Home} {
		dir := launch.Expand(template.Ref(kind))
		if kind == template.Home {
			dir, _ = launcher.Environ.Lookup("HOME")
		}
		if len(dir) > len("/") {
			s.folders = append(s.folders, [2]string{dir, template.Ref(kind).String()})
		}
	}
	slices.SortStableFunc(s.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	slices.SortStableFunc(s.folders, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	return s
}

func (s *scrubber) hide(value string, minLength int) string {
	for _, secret := range s.secrets {
		if len(secret) >= minLength {
			value = strings.ReplaceAll(value, secret, text.Redacted)
		}
	}
	return value
}

func (s *scrubber) prose(value string) string { return s.hide(value, minSecretInProse) }

// served returns a definition as a client may see it.
func (s *scrubber) served(definition jsonrpc.Object) jsonrpc.Object {
	if len(s.secrets) == 0 {
		return definition
	}
	return mapStrings(definition, func(key, value string) string {
		if key == "description" || key == "title" || key == "default" {
			return s.prose(value)
		}
		return s.hide(value, minSecretInData)
	})
}

// refusal returns a server's error as a client may see it.
func (s *scrubber) refusal(e *jsonrpc.Error) *jsonrpc.Error {
	hidden := mapStrings(e.Object, func(_, value string) string { return s.prose(value) })
	return &jsonrpc.Error{Code: e.Code, Message: hidden.Text("message"), Data: hidden.Get("data"), Object: hidden}
}

// portable replaces folders by placeholders, where they are whole paths or start one.
func (s *scrubber) portable(value string) string {
	inName := func(b byte) bool {
		return b == '_' || b == '-' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
	}
	for _, folder := range s.folders {
		pieces := strings.Split(value, folder[0])
		var b strings.Builder
		b.WriteString(pieces[0])
		for n, after := range pieces[1:] {
			if before := pieces[n]; before != "" && inName(before[len(before)-1]) || after != "" && inName(after[0]) {
				b.WriteString(folder[0])
			} else {
				b.WriteString(folder[1])
			}
			b.WriteString(after)
		}
		value = b.String()
	}
	return value
}

// pinned returns a definition as a lock may hold it.
func (s *scrubber) pinned(definition jsonrpc.Object) jsonrpc.Object {
	return s.served(mapStrings(definition, func(_, value string) string { return s.portable(value) }))
}

// matches reports whether a live definition is the pinned one. Text that only
// happens to equal a folder or a variable of this machine does not make it differ.
func (s *scrubber) matches(live, pin jsonrpc.Object) bool {
	return sameJSON(live, pin) || sameJSON(s.served(live), pin) || sameJSON(s.pinned(live), pin)
}

// sameJSON ignores the order of keys and the spelling of strings and fractions.
func sameJSON(a, b jsonrpc.Object) bool { return reflect.DeepEqual(decode(a), decode(b)) }

func decode(o jsonrpc.Object) any {
	decoder := json.NewDecoder(bytes.NewReader(o.Raw()))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // it was valid when it was read
	return normalize(value)
}

func normalize(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key := range v {
			v[key] = normalize(v[key])
		}
	case []any:
		for i := range v {
			v[i] = normalize(v[i])
		}
	case json.Number:
		if f, err := v.Float64(); err == nil && strings.ContainsAny(string(v), ".eE") {
			return json.Number(strconv.FormatFloat(f, 'f', -1, 64))
		}
	}
	return v
}

// mapStrings changes the strings in an object, at any depth. The key is that of
// the nearest member. Strings that stay the same keep their bytes.
func mapStrings(o jsonrpc.Object, change func(key, value string) string) jsonrpc.Object {
	changed := slices.Clone(o)
	for i, m := range changed {
		changed[i].Value = mapValue(m.Key, m.Value, change)
	}
	return changed
}

func mapValue(key string, value jsonrpc.Raw, change func(key, value string) string) jsonrpc.Raw {
	if object, ok := jsonrpc.ParseObject(value); ok {
		return mapStrings(object, change).Raw()
	}
	if elements, ok := jsonrpc.ParseArray(value); ok {
		for i := range elements {
			elements[i] = mapValue(key, elements[i], change)
		}
		return jsonrpc.Array(elements...)
	}
	if before := jsonrpc.Text(value); before != "" {
		if after := change(key, before); after != before {
			return jsonrpc.Quote(after)
		}
	}
	return value
}
