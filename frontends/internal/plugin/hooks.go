package plugin

import (
	"cmp"
	"path"
	"slices"

	"github.com/bundlec/bundlec/frontends/internal/value"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// HookFile is the file that makes a folder a hook pack.
const HookFile = "HOOK.md"

// Hooks adds a component for each source that declares a host's own hooks, and
// returns them. A folder stands for the hooks.json in it.
func (r *Reader) Hooks(sources []Source, expand func(string) template.Template) []*ir.Component {
	var added []*ir.Component
	for _, source := range sources {
		object, name := source.Inline, "inline"
		if r.Files.IsDir(source.Path) {
			if !slices.ContainsFunc(r.Files.Under(source.Path), declaresHooks) {
				r.nothingIn(source, "hooks.json or hook pack")
			}
			source.Path = path.Join(source.Path, "hooks.json")
		}
		if r.Files.Has(source.Path) {
			object, name = r.Declarations(ir.KindHooks, source.Path), Stem(source.Path)
		}
		if object == nil {
			continue
		}
		c := r.Declared(ir.KindHooks, name, object)
		c.Owns, c.Hooks = source.Path, &ir.Hooks{Dialect: r.Format}
		readEvents(c, object, expand)
		if len(c.Hooks.Handlers) > 0 {
			added = append(added, r.Add(c))
		} else {
			r.Diagnostics.Add(c.Diagnostics...)
		}
	}
	return added
}

func declaresHooks(f tree.File) bool {
	return path.Base(f.Path) == "hooks.json" || path.Base(f.Path) == HookFile
}

// readEvents takes a map of events, bare or wrapped, whose handlers are flat or
// grouped under matchers.
func readEvents(c *ir.Component, object *value.Value, expand func(string) template.Template) {
	events, wrapped := object, object.Get("hooks")
	if wrapped != nil {
		events = wrapped
	}
	if events.Kind != value.Object {
		ignoreHook(c, events)
	}
	for _, event := range events.Members() {
		if event.IsScalar() && (wrapped == nil && (event.Key == "description" || event.Key == "version") || isComment(event)) {
			continue
		}
		for _, group := range event.Each() {
			handlers := group.Get("hooks")
			if handlers == nil {
				handlers = group
			}
			for _, handler := range handlers.Each() {
				readHandler(c, event.Key, group.Get("matcher").String(), handler, expand)
			}
		}
	}
}

func readHandler(c *ir.Component, event, matcher string, v *value.Value, expand func(string) template.Template) {
	action := v.Get("command", "url", "prompt", "tool")
	if !action.IsScalar() {
		ignoreHook(c, v)
		return
	}
	handler := ir.HookHandler{
		Event: event, Matcher: matcher, Origin: v.Pos(), Raw: v.JSON(),
		Type: cmp.Or(v.Get("type").String(), "command"), Action: expand(action.Text),
	}
	if args := v.Get("args"); args != nil {
		handler.Args = []template.Template{}
		for _, arg := range args.Strings() {
			handler.Args = append(handler.Args, expand(arg))
		}
	}
	c.Hooks.Handlers = append(c.Hooks.Handlers, handler)
}

func ignoreHook(c *ir.Component, v *value.Value) {
	c.Diagnostics.Add(diag.Warnf(v.Pos(), "invalid-hook", "this is not a hook that a host would run, and is ignored").
		WithFix("list under each event objects that have a command, url, prompt or tool"))
}
