package upstream

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/runtime/mcp/jsonrpc"
	"github.com/bundlec/bundlec/runtime/supervise"
)

// A variable may hold a setting as well as a secret, and "production" taken out
// of an enum would break a tool. So a value must be this long to be taken out of
// a definition's prose, and longer to be taken out of the rest of it.
const (
	minSecretInProse = 8
	minSecretInData  = 16
)

// scrubber takes out of a server's words what it was given at its launch:
// secrets, which must reach no client or file, and this machine's folders, which
// must not reach a pin.
type scrubber struct {
	secrets []string // longest first
	folders []folder // longest first
	// redactor also knows short secrets, and tokens that came after the launch.
	redactor *supervise.Redactor
}

type folder struct{ path, placeholder string }

func newScrubber(spec *manifest.MCPServer, launcher *supervise.Launcher, launch *supervise.Launch) *scrubber {
	s := &scrubber{redactor: launch.Redactor}
	templates := append(supervise.Templates(&spec.Server), supervise.RemoteTemplates(spec)...)
	for _, name := range append(template.Names(template.Env, templates...), spec.PassEnv...) {
		if value, _ := launcher.Environ.Lookup(name); launch.Redact(value) != value {
			s.secrets = append(s.secrets, value, url.QueryEscape(value))
		}
	}
	if u, err := url.Parse(launch.Expand(spec.URL)); err == nil {
		s.secrets = append(s.secrets, supervise.Credentials(u)...)
	}
	for _, kind := range []template.Kind{template.Root, template.Packages, template.Data, template.Workspace, template.Home} {
		dir := launch.Expand(template.Ref(kind))
		if kind == template.Home {
			dir, _ = launcher.Environ.Lookup("HOME")
		}
		if len(dir) > len("/") {
			s.folders = append(s.folders, folder{dir, template.Ref(kind).String()})
		}
	}
	slices.SortStableFunc(s.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	slices.SortStableFunc(s.folders, func(a, b folder) int { return cmp.Compare(len(b.path), len(a.path)) })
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

// masked returns an error, a failed result or a log message without any secret.
// It spares the members by which a client tells what sort of thing it has.
func (s *scrubber) masked(said jsonrpc.Object) jsonrpc.Object {
	return mapStrings(said, func(key, value string) string {
		if key == "type" || key == "level" || key == "mode" || key == "resultType" {
			return s.prose(value)
		}
		return s.redactor.Mask(value)
	})
}

// refusal returns a server's error as a client may see it.
func (s *scrubber) refusal(e *jsonrpc.Error) *jsonrpc.Error {
	hidden := s.masked(e.Object)
	return &jsonrpc.Error{Code: e.Code, Message: hidden.Text("message"), Data: hidden.Get("data"), Object: hidden}
}

// portable replaces folders by placeholders, where they are whole paths or start one.
func (s *scrubber) portable(value string) string {
	inName := func(b byte) bool {
		return b == '_' || b == '-' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
	}
	for _, folder := range s.folders {
		pieces := strings.Split(value, folder.path)
		var b strings.Builder
		b.WriteString(pieces[0])
		for n, after := range pieces[1:] {
			if before := pieces[n]; before != "" && inName(before[len(before)-1]) || after != "" && inName(after[0]) {
				b.WriteString(folder.path)
			} else {
				b.WriteString(folder.placeholder)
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
