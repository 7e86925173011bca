package floating

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// This file has the runtimes that fetch what a script declares, with no command to install it.

var (
	moduleImport = text.LazyRegexp(`(?m)^[ \t]*(?:import\s*|(?:import|export|\})[^"'\n]*\bfrom\s*)["']([^"'\n]+)`)
	mappedImport = text.LazyRegexp(`:\s*"((?:npm|jsr):[^"\n]+)`)
	packageName  = text.LazyRegexp(`^(@[\w.-]+/)?\w[\w.-]*(@|/|$)`)

	isBuiltin = text.OneOf(`assert async_hooks buffer bun child_process cluster console constants crypto dgram diagnostics_channel dns domain
		events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
		string_decoder timers tls tty url util v8 vm wasi worker_threads ws zlib`)
)

// checkImports reports the first module that Deno or Bun would fetch for a script.
func (t *tracer) checkImports(line launcher.CommandLine, call launcher.Invocation, script tree.File) {
	dir := path.Dir(script.Path)
	switch {
	case line.Program == "deno" && !call.Has(denoFixed):
		const remedy = ", or give Deno a lockfile and --frozen"
		config, _ := t.nearest(dir, denoConfigs...)
		t.reportImport("deno", script, moduleImport(), remoteModule().MatchString, remedy)
		t.reportImport("deno", config, mappedImport(), always, remedy)
	case line.Program == "bun" && !call.Has("--no-install") && !t.hasModules(dir):
		t.reportImport("bun", script, moduleImport(), func(module string) bool {
			name, _, _ := strings.Cut(module, "/")
			return packageName().MatchString(module) && !isBuiltin(name)
		}, ", or give the bundle a package.json and a lockfile for `bundlec pin`")
	}
}

func (t *tracer) reportImport(program string, file tree.File, pattern *regexp.Regexp, isFetched func(string) bool, remedy string) {
	imports := pattern.FindAllSubmatchIndex(t.contents(file), -1)
	module := func(at []int) string { return string(file.Data[at[2]:at[3]]) }
	if i := slices.IndexFunc(imports, func(at []int) bool { return isFetched(module(at)) }); i >= 0 {
		f := floats(module(imports[i]), program)
		f.Remedy, f.OwnDependencies = f.Remedy+remedy, program == "bun"
		t.report(step{pos: t.posAt(file, imports[i][2])}, f)
	}
}

// hasModules reports whether a node_modules serves a folder, in which case Bun installs nothing.
func (t *tracer) hasModules(dir string) bool {
	return t.bundle.Packages != nil || t.bundle.Files.IsDir(path.Join(dir, "node_modules")) || dir != "." && t.hasModules(path.Dir(dir))
}

var scriptDependencies = text.LazyRegexp(`(?m)^# /// script\s*\n(#.*\n)*?#\s*dependencies\s*=\s*\[[\s#]*["']`)

// uvRun returns how the dependencies of a bundle's script or project float. Those of the
// user's own project are no part of the bundle.
func (t *tracer) uvRun(s step, d download) *Finding {
	operand := d.line.Words[d.call.Operand]
	s.Dir = projectDir(s, d.call)
	dir, inBundle := bundlePath(s.Dir)
	_, isProject := t.nearest(dir, "pyproject.toml")
	script, _ := t.file(s, operand)
	var f *Finding
	switch {
	case d.call.Has("--offline --no-sync --locked --frozen"):
		return nil
	case remoteModule().MatchString(operand):
		return floats(operand, d.call.Form)
	case scriptDependencies().Match(t.contents(script)):
		f = floats("the dependencies of "+script.Path, d.call.Form)
	case inBundle && isProject && !d.call.Has("--no-project"):
		f = floats("a project's dependencies", d.call.Form)
	default:
		return nil
	}
	f.Vendorable = true
	f.Remedy += ", or install from a lockfile with --locked"
	return f
}
