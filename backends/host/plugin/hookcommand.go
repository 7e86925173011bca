package plugin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
)

// renderAction returns what a handler does, followed by its arguments if it has any.
// A command that needs variables which the host would not set, sets them itself.
func (p *Plugin) renderAction(it *Item, handler ir.HookHandler) ([]string, error) {
	words := append([]template.Template{handler.Action}, handler.Args...)
	if handler.Type != commandType {
		action, err := p.RenderHookText(it, handler.Action)
		if handler.Action.Uses(template.Env) {
			err = fmt.Errorf("an option's value is in a variable, which a handler of type %s cannot read", handler.Type)
		}
		return []string{action}, err
	}
	if err := CheckShellOptions(handler); err != nil {
		return nil, err
	}
	env, err := p.hookEnv(it, handler)
	if err != nil {
		return nil, err
	}
	if handler.Args != nil {
		return p.renderProgram(it, words, env)
	}
	if handler.Fields["shell"] == "powershell" && len(env) > 0 {
		p.ReportDropped(it.Kind, it.Name+"/"+handler.Event, "PowerShell does not get the config's options in its environment")
		env = nil
	}
	s := script{render: func(t template.Template) (string, error) { return p.RenderHookText(it, t) }}
	s.export(env)
	s.text += s.rendered(handler.Action)
	return []string{s.text}, s.err
}

// CheckShellOptions returns why a shell command cannot be given the options that it names.
// No host fills one in there, for the same reason that the build fills in only plain words.
func CheckShellOptions(handler ir.HookHandler) error {
	if handler.OptionAsCode != "" {
		return fmt.Errorf("a shell might take the value of its option %s for code", handler.OptionAsCode)
	}
	if open := template.Names(template.Option, handler.Action); handler.IsShell() && len(open) > 0 {
		return fmt.Errorf("no host fills an option into a shell command; set %s in the bundle's options", open[0])
	}
	return nil
}

// renderProgram renders a program and its arguments. No shell reads those, so if they
// need a variable, sh starts the program. Whatever the host fills in is handed to sh as
// a parameter, so that it is never taken for code.
func (p *Plugin) renderProgram(it *Item, words []template.Template, env map[string]template.Template) ([]string, error) {
	var parameters []string
	s := script{render: func(t template.Template) (string, error) {
		parameter, err := p.RenderHookText(it, t)
		parameters = append(parameters, parameter)
		return fmt.Sprintf("${%d}", len(parameters)), err
	}}
	s.export(env)
	exec := []string{"exec"}
	for i, word := range words {
		if word.Uses(template.Env) {
			s.assign(fmt.Sprint("word", i), word)
			exec = append(exec, fmt.Sprintf(`"$word%d"`, i))
		} else {
			exec = append(exec, `"`+s.rendered(word)+`"`)
		}
	}
	if s.text == "" {
		return parameters, s.err
	}
	it.Note("started through sh, which passes on the config's options")
	return append([]string{"sh", "-c", s.text + strings.Join(exec, " "), "sh"}, parameters...), s.err
}

// RenderHookText returns a template of a hook or a monitor with the host's placeholders.
// Where the host has none, that of the item's own host stays, and hookEnv sets it.
func (p *Plugin) RenderHookText(it *Item, t template.Template) (string, error) {
	references := Syntax{}
	maps.Copy(references, it.From.Hooks.References)
	maps.Copy(references, p.Host.Hooks.References)
	rendered, ok := references.Shell(t.Replace(func(part template.Part) (template.Template, bool) {
		placeholder, asked := p.optionPlaceholder(it, part)
		return template.Literal(placeholder), asked
	}))
	if !ok {
		return "", fmt.Errorf("%s has no way to give a hook %s", p.Host.Title, t)
	}
	return p.References.Rewrite(it, rendered), nil
}

// hookEnv returns the variables that a command has to set for itself: the options that
// the config decides, and what it reads of those that only its own host sets.
func (p *Plugin) hookEnv(it *Item, handler ir.HookHandler) (map[string]template.Template, error) {
	env := map[string]template.Template{}
	maps.Copy(env, it.Hooks.Env)
	maps.DeleteFunc(env, func(_ string, value template.Template) bool { return value.Uses(template.Option) })
	if it.From == p.Host {
		return env, nil
	}

	command, err := p.RenderHookText(it, handler.Action)
	if err != nil {
		return nil, err
	}
	code := readCode(p.Source, command)
	if err := p.checkCode(it, handler, code); err != nil {
		return nil, err
	}
	for kind, placeholder := range it.From.Hooks.References {
		name := variableIn(placeholder)
		if code.words[name] && placeholder != p.Host.Hooks.References[kind] && !slices.Contains(p.Host.Hooks.Aliases, placeholder) {
			value, _ := p.Host.Hooks.References.Shell(template.Ref(kind))
			env[name] = template.EnvRef(variableIn(value))
		}
	}
	return env, nil
}

// checkCode returns why the code of another host's handler would not work in this one.
func (p *Plugin) checkCode(it *Item, handler ir.HookHandler, code *code) error {
	if file := it.From.Hooks.EnvFile; code.words[file] && handler.Event == "SessionStart" && file != p.Host.Hooks.EnvFile {
		return fmt.Errorf("it sets the session's variables through %s, which %s does not have", file, p.Host.Title)
	}
	if i := slices.IndexFunc(p.Bundle.MissingPackages, code.needs); i >= 0 {
		return fmt.Errorf("it needs the npm package %s, which is not vendored; bundlec pin vendors what a package-lock.json or bun.lock lists", p.Bundle.MissingPackages[i])
	}
	for _, name := range slices.Sorted(maps.Keys(it.Hooks.Env)) {
		open := template.Names(template.Option, it.Hooks.Env[name])
		if len(open) == 0 || !code.words[name] {
			continue
		}
		if slices.ContainsFunc(p.Bundle.Options, func(o ir.Option) bool { return o.Name == open[0] && o.Required && !o.HasDefault }) {
			return fmt.Errorf("it needs the option %s, which the config does not set and %s cannot ask for", open[0], p.Host.Title)
		}
		it.Note("only the config can set its option %s", open[0])
	}
	return nil
}
