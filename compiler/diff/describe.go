package diff

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/names"
	"github.com/bundlec/bundlec/ir/template"
)

// inventory is a lock taken apart into the subjects that a report lists.
type inventory map[Subject]*entry

type entry struct {
	fields properties
	// details, such as digests, are shown when they change but not for a new subject.
	details properties
	// onlyIfChanged marks a subject that is not reported when it is added or removed.
	onlyIfChanged bool
	// isLocal marks what starts a program on this machine. Its sandbox is compared apart from the fields.
	isLocal bool
	sandbox *ir.Sandbox
}

func (inv inventory) add(s Subject) *entry {
	if inv[s] == nil {
		inv[s] = &entry{fields: properties{}, details: properties{}}
	}
	return inv[s]
}

func describe(lock *lockfile.Lock) inventory {
	if lock == nil {
		lock = &lockfile.Lock{}
	}
	inv := inventory{}
	for _, s := range lock.AllServers() {
		if s.MCP != nil {
			inv.addMCPServer(s.Bundle, s.Key, s.MCP)
		} else {
			inv.addLSPServer(s.Bundle, s.Key, s.LSP)
		}
		if s.Bundle != "" && refersToBundleRoot(s.Launch) {
			inv.addRunnableFiles(s.Bundle, lock.Bundle(s.Bundle))
		}
	}
	for name, base := range lock.Extends {
		inv.add(Subject{Category: Sources, Kind: "base", Name: name}).source("", base.Source)
	}
	for name, b := range lock.Bundles {
		inv.addBundle(name, b)
	}
	inv.add(Subject{Category: Access, Kind: kindRules}).rules(lock.Tools)
	for name, rules := range lock.Agents {
		inv.add(Subject{Category: Access, Kind: kindAgentRules, Name: name}).rules(rules)
	}
	for host, target := range lock.Targets {
		inv.add(Subject{Category: Access, Kind: kindTarget, Name: host}).fields.set(fieldGateway, strconv.FormatBool(target.Gateway))
	}
	if lock.Settings != "" {
		e := inv.add(Subject{Category: Content, Kind: "settings"})
		e.details.set(fieldDigest, lock.Settings)
		e.details.set("digest of the project's own", lock.OwnSettings)
	}
	// The names of tools and plugins follow from these, and hosts' permission rules match names.
	project := inv.add(Subject{Category: Access, Kind: "project"})
	project.fields.set("name", lock.Name)
	project.fields.number("max name length", int64(lock.MaxNameLength))
	if lock.FormatVersion > 0 {
		format := inv.add(Subject{Category: Sources, Kind: "lockfile"})
		format.details.set("format", strconv.Itoa(lock.FormatVersion))
		format.onlyIfChanged = true
	}
	inv.add(Subject{Category: Sources, Kind: "platforms"}).fields.list("platform", lock.Platforms)
	inv.add(Subject{Category: Sources, Kind: "python"}).fields.list("version", lock.Python)
	return inv
}

func (e *entry) rules(r names.Rules) {
	e.fields.list(fieldAllow, r.Allow)
	for i, list := range r.AlsoAllow {
		e.fields.list(fieldAllow+" "+strconv.Itoa(i+2), list)
	}
	e.fields.list(fieldDeny, r.Deny)
}

func (inv inventory) addBundle(name string, b *lockfile.Bundle) {
	e := inv.add(bundleSubject(name))
	e.source("", b.Source)
	e.fields.set("version", b.Version)
	e.fields.set("format", b.Format)
	e.fields.set("license", b.License)
	e.fields.list("include files", b.IncludeFiles)
	e.fields.list("exclude files", b.ExcludeFiles)
	if b.Only != nil {
		e.fields.set("only", "["+commandLine(b.Only)+"]")
	}
	e.fields.list("exclude", b.Exclude)
	for i, p := range b.Patches {
		e.fields.set("patch "+strconv.Itoa(i+1), p.Path+" at "+p.Digest.Short())
		e.details.set("upstream digest", b.Digest.String())
	}
	e.details.set(fieldDigest, b.BuiltDigest().String())
	e.details.set("options", b.Options)
	if m := b.Marketplace; m != nil {
		e.source("marketplace ", m.Source)
		e.fields.set("marketplace", m.Name)
		e.fields.set("marketplace plugin", m.Plugin)
		e.details.set("marketplace entry", m.EntryDigest.String())
	}

	inv.addPackages(name, "", kindPackage, b.Packages)
	for id, hooks := range b.Hooks {
		inv.add(componentSubject(Execution, name, id)).hooks(hooks)
		// A hook's shell finds the bundle's folder by itself, in a variable or as its
		// working directory, and a handler can import any file.
		if slices.ContainsFunc(hooks, startsProgram) {
			inv.addRunnableFiles(name, b)
		}
	}
	for id, sandbox := range b.Sandboxes {
		e := inv.add(componentSubject(Execution, name, id))
		e.isLocal, e.sandbox = true, sandbox
	}
	for path, digest := range b.Executables {
		inv.add(executableSubject(name, path)).details.set(fieldDigest, digest)
	}
	for id, digest := range b.Content {
		category := Content
		if _, runs := b.Hooks[id]; runs {
			category = Execution
		}
		inv.add(componentSubject(category, name, id)).details.set(fieldDigest, digest)
	}
	inv.addDocuments(name, b)
	for path, found := range b.HiddenText {
		inv.add(Subject{Category: HiddenText, Bundle: name, Kind: "file", Name: path}).fields.set("holds", found)
	}
}

// addRunnableFiles notes that a bundle's own files can run. "node ${bundle.root}/server.js"
// runs other code after an update although no command changed and no file is executable.
// The lock cannot say which file changed.
func (inv inventory) addRunnableFiles(name string, b *lockfile.Bundle) {
	e := inv.add(codeOf(name))
	e.details.set(fieldDigest, b.BuiltDigest().String())
	e.onlyIfChanged = true
}

func bundleSubject(name string) Subject {
	return Subject{Category: Sources, Bundle: name, Kind: kindBundle}
}

// codeOf returns the subject that stands for all of a bundle's own code.
func codeOf(bundle string) Subject {
	return Subject{Category: Execution, Bundle: bundle, Kind: kindRunnable}
}

func executableSubject(bundle, path string) Subject {
	return Subject{Category: Execution, Bundle: bundle, Kind: kindExecutable, Name: path}
}

func componentSubject(category Category, bundle, id string) Subject {
	kind, name, _ := strings.Cut(id, ":")
	return Subject{Category: category, Bundle: bundle, Kind: kind, Name: name}
}

// refersToBundleRoot reports whether a server is told where its bundle is. A variable
// such as PYTHONPATH is enough to run code from there.
func refersToBundleRoot(l *lockfile.Launch) bool {
	words := slices.Concat([]string{l.Command, l.Cwd}, l.Args, slices.Collect(maps.Values(l.Env)))
	return strings.Contains(strings.Join(words, " "), template.Ref(template.Root).String())
}

func (e *entry) source(prefix string, s lockfile.Source) {
	for name, v := range map[string]string{
		"path": s.Path, "archive": s.Archive, "git": s.Git, "npm": s.NPM, "ref": s.Ref, "subdir": s.Subdir,
		"commit": s.Commit, "npm version": s.Version, "inner archive": s.InnerArchive,
	} {
		e.fields.set(prefix+name, v)
	}
	e.details.set(prefix+"integrity", s.Integrity)
}

func startsProgram(h lockfile.Hook) bool { return h.Type == "command" || h.Type == "handler" }

func (e *entry) hooks(hooks []lockfile.Hook) {
	var reads []string
	for _, hook := range hooks {
		e.isLocal = e.isLocal || startsProgram(hook)
		event := fieldEventPrefix + hook.Event
		if hook.Matcher != "" {
			event += " (" + hook.Matcher + ")"
		}
		e.fields[event] = append(e.fields[event], hook.Type+": "+hook.Action)
		reads = append(reads, hook.Reads...)
	}
	e.fields.list(fieldReads, slices.Compact(slices.Sorted(slices.Values(reads))))
}
