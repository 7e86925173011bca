package floating

import (
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
)

// downloader is a family of commands that fetch code.
type downloader struct {
	syntax launcher.Syntax
	// installs says that every operand is fetched. Otherwise the first is, and is then run.
	installs bool
	// locked is how to install from a lockfile alone. It is set if, with no operand, the
	// command fetches the dependencies of the folder that it runs in.
	locked string
	// also are the options whose values are fetched too.
	also string
	// instead are the options that name the packages, so that the operand is a program of theirs.
	instead string
	// fixed are the options with which it fetches nothing, or only what hashes fix.
	fixed string
	// fetches, unless nil, reports whether an operand is downloaded. By default all are but paths.
	fetches func(operand string) bool
	// exact, unless nil, returns a form of an operand that cannot change, which may be itself.
	// Most have none, since even an exact version leaves its dependencies open.
	exact func(operand string) string
	// versionOption is an option that may have the operand's version, in place of "@VERSION".
	versionOption string
	vendorable    bool
}

// download is a command line that a downloader matches.
type download struct {
	downloader
	line launcher.CommandLine
	call launcher.Invocation
	// operands are those that name code, in the form of options with no name.
	operands []launcher.Option
}

// findDownload reports whether a command line is a downloader's. It may still fetch nothing.
func findDownload(line launcher.CommandLine) (download, bool) {
	for _, candidate := range downloaders {
		call, ok := line.Match(candidate.syntax)
		if !ok {
			continue
		}
		d := download{downloader: candidate, line: line, call: call}
		for rest := call; rest.Operand < len(line.Words); {
			d.operands = append(d.operands, launcher.Option{Value: line.Words[rest.Operand], Index: rest.Operand})
			if !d.installs {
				break
			}
			rest = line.Scan(d.syntax, rest.Operand+1)
			d.call.Options = append(d.call.Options, rest.Options...)
		}
		return d, true
	}
	return download{}, false
}

// fetched returns the operands and options that name something to download.
func (d download) fetched() []launcher.Option {
	isFetched := text.OneOf(d.also + " " + d.instead)
	named := slices.DeleteFunc(slices.Clone(d.call.Options), func(o launcher.Option) bool { return !isFetched(o.Name) })
	if d.call.Has(d.instead) {
		return named
	}
	for _, o := range d.operands {
		// To install from a folder is to fetch its dependencies.
		if d.fetches != nil && d.fetches(o.Value) || d.fetches == nil && (d.installs || !isLocal(o.Value)) {
			named = append(named, o)
		}
	}
	return named
}

// version returns the value of the versionOption, which may follow the operand.
func (d download) version() string {
	options := slices.Concat(d.call.Options, d.line.Scan(d.syntax, d.call.Operand+1).Options)
	if i := slices.IndexFunc(options, func(o launcher.Option) bool { return o.Name == d.versionOption }); i >= 0 {
		return options[i].Value
	}
	return ""
}

// maxName is how much of an operand a message shows.
const maxName = 200

// finding returns how the download floats, or nil.
func (d download) finding() *Finding {
	isFixed := text.OneOf(d.fixed + " --help --dry-run")
	if slices.ContainsFunc(d.call.Options, func(o launcher.Option) bool { return isFixed(o.Name) && o.Value != "false" }) {
		return nil
	}
	fetched := d.fetched()
	if d.locked != "" && len(fetched) == 0 {
		f := floats("a project's dependencies", d.call.Form)
		f.Remedy += ", or install from a lockfile with " + d.locked
		return f
	}
	var names, exact []string
	words := slices.Clone(d.line.Words)
	for _, o := range fetched {
		if version := d.version(); version != "" && d.exact(o.Value+"@"+version) == o.Value+"@"+version {
			continue
		}
		if d.exact == nil {
			names = append(names, o.Value)
		} else if form := d.exact(o.Value); form != o.Value {
			names, exact = append(names, o.Value), append(exact, form)
			words[o.Index] = strings.TrimSuffix(words[o.Index], o.Value) + form
		}
	}
	if names == nil {
		return nil
	}
	for i, name := range names { // The value of an option that we do not know passes for an operand.
		names[i] = text.Summary(redact.Value(name), maxName)
	}
	f := floats(strings.Join(names, " and "), d.call.Form)
	f.Vendorable = d.vendorable
	if exact != nil {
		f.Why = "fetches " + strings.Join(names, " and ") + ", which can change, with " + d.call.Form
		f.Remedy = "write " + strings.Join(exact, " and ")
		for _, word := range words {
			arg, _ := template.Parse(word) // Making a word exact never splits a reference.
			f.Args = append(f.Args, arg)
		}
	}
	return f
}

// Fetches returns the form of the first launcher that a server's command runs, such as "docker run",
// and what it is asked to download, exact or not. The form is empty if there is none.
// The words are templates in their text form, as the lock has them.
func Fetches(command string, args []string) (form string, names []string) {
	s := &ir.Server{}
	s.Command, _ = template.Parse(command) // A word that does not parse is empty, and names nothing.
	for _, word := range args {
		arg, _ := template.Parse(word)
		s.Args = append(s.Args, arg)
	}
	t := newTracer(&ir.Bundle{})
	t.run(t.start(diag.Pos{}, ".", append([]string{command}, args...)[launcher.Parse(s).Start:]...))
	for _, o := range t.first.fetched() {
		form, names = t.first.call.Form, append(names, o.Value)
	}
	return form, names
}
