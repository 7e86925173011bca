// Package supervise turns a server of the manifest into a running process: it
// resolves references, settles sandboxes, starts and stops process groups, and
// restarts what fails. It knows no protocol.
package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/runtime/artifact"
	"github.com/bundlec/bundlec/runtime/python"
	"github.com/bundlec/bundlec/runtime/state"
)

// Launcher prepares the servers of one artifact. It holds all that their references can stand for.
type Launcher struct {
	Artifact  *artifact.Artifact
	State     string // the state folder
	Workspace string // an absolute path
	Environ   Environ
	// TemporaryFor is set for a temporary artifact; see state.Options.
	TemporaryFor string
	// Log is told what happens to a server that no request reports. It may be nil.
	Log *slog.Logger
}

// Launch is one server with its references resolved, for one start or
// connection. It holds secrets, which its Redactor knows.
type Launch struct {
	*redact.Redactor

	owner   state.Owner
	server  *manifest.Server
	log     *slog.Logger
	environ Environ
	folders map[template.Kind]string
	copies  []*state.Copy
	// python is nil unless the server's packages are Python's.
	python *python.Interpreter
	// confined is nil for a server with no sandbox, or with one that cannot be enforced.
	confined *confinement
}

// Prepare resolves what a server's templates refer to. It makes and verifies working
// copies only if they are referred to. The caller closes the result, or leaves that
// to Start.
func (l *Launcher) Prepare(ctx context.Context, s manifest.AnyServer) (*Launch, error) {
	return l.prepare(ctx, s.Kind(), s.Common(), s.References())
}

// PrepareScript is Prepare for a bundle's skills, which run where only reviewed files are.
// The launch can only expand t.
func (l *Launcher) PrepareScript(ctx context.Context, bundle string, t template.Template) (*Launch, error) {
	return l.prepare(ctx, ir.KindSkill, &manifest.Server{Bundle: bundle}, t)
}

// PrepareHookPack is PrepareScript for the command that runs a hook pack's module, in the pack's sandbox.
func (l *Launcher) PrepareHookPack(ctx context.Context, pack *manifest.HookPack, spec ir.ServerSpec, module template.Template) (*Launch, error) {
	spec.Sandbox = pack.Sandbox
	server := &manifest.Server{Bundle: pack.Bundle, Key: pack.Name, ServerSpec: spec}
	return l.prepare(ctx, ir.KindHookPack, server, slices.Concat(ir.Joined(&spec), module))
}

func (l *Launcher) prepare(ctx context.Context, kind ir.Kind, s *manifest.Server, all template.Template) (*Launch, error) {
	if err := l.Environ.check(all); err != nil {
		return nil, err
	}
	interpreter, err := l.interpreter(ctx, s)
	if err != nil {
		return nil, err
	}
	subject := slog.String("server", ir.Qualified(s.Bundle, s.Key))
	if kind == ir.KindSkill || kind == ir.KindHookPack {
		subject = slog.String("bundle", s.Bundle)
	}
	launch := &Launch{
		Redactor: new(redact.Redactor), server: s, environ: l.Environ, python: interpreter,
		owner:   state.Owner{Kind: kind, Bundle: s.Bundle, Key: s.Key},
		log:     cmp.Or(l.Log, slog.New(slog.DiscardHandler)).With(subject),
		folders: map[template.Kind]string{template.Workspace: l.Workspace},
	}
	launch.hideSecrets(all)
	for _, ref := range []template.Kind{template.Home, template.Data, template.Root, template.Packages} {
		if !all.Uses(ref) {
			continue
		}
		dir, err := l.folder(ctx, launch, ref)
		if err != nil {
			launch.Close()
			return nil, err
		}
		launch.folders[ref] = dir
	}
	if s.Sandbox != nil {
		if err := l.confine(ctx, launch); err != nil {
			launch.Close()
			return nil, err
		}
	}
	return launch, nil
}

func (l *Launcher) project(ctx context.Context, launch *Launch) (*state.Project, error) {
	return state.Open(ctx, state.Options{Dir: l.State, Artifact: l.Artifact, TemporaryFor: l.TemporaryFor, Log: launch.log})
}

func (l *Launcher) folder(ctx context.Context, launch *Launch, ref template.Kind) (string, error) {
	if ref == template.Home {
		return l.Home()
	}
	project, err := l.project(ctx, launch)
	if err != nil {
		return "", err
	}
	s := launch.server
	var source string
	switch {
	case ref == template.Data:
		if hostDir := l.Environ.get(manifest.HostDataVariable); filepath.IsAbs(hostDir) {
			_, share := l.Environ.Lookup(manifest.ShareDataVariable)
			return project.DataDirInHost(ctx, s.Bundle, hostDir, share)
		}
		return project.DataDir(s.Bundle)
	case ref == template.Root && s.Bundle != "":
		source = manifest.BundleDir(s.Bundle)
	case ref == template.Packages && s.PackagesDir != "":
		source = s.PackagesDir
	default:
		return "", fmt.Errorf("%s stands for nothing here", template.Ref(ref))
	}
	var interpreter *state.Interpreter
	if launch.python != nil {
		interpreter = &state.Interpreter{Environment: launch.python.Environment, Compile: launch.python.Compile}
	}
	working, err := project.WorkingCopyFor(ctx, launch.owner, source, interpreter)
	if err != nil {
		return "", err
	}
	launch.copies = append(launch.copies, working)
	return working.Dir, nil
}

// Home returns the user's home folder.
func (l *Launcher) Home() (string, error) {
	for _, name := range []string{"HOME", "USERPROFILE"} {
		if home := l.Environ.get(name); home != "" {
			return home, nil
		}
	}
	return "", &UnsetError{Variables: []string{"HOME"}}
}

// Close releases the working copies and the sandbox. It may be called more than once.
func (l *Launch) Close() {
	l.confined.release()
	for _, c := range l.copies {
		c.Release()
	}
}

// Expand returns the value of a template that was given to Prepare.
func (l *Launch) Expand(t template.Template) string {
	value, _ := t.Expand(l.lookup)
	return value
}

func (l *Launch) lookup(reference template.Part) (string, bool) {
	if name, isVariable := variableFor(reference); isVariable {
		return l.environ.Lookup(name)
	}
	dir, ok := l.folders[reference.Kind]
	return dir, ok
}

// Path is like Expand, but makes the value absolute from the workspace.
func (l *Launch) Path(t template.Template) string {
	name := l.Expand(t)
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(l.folders[template.Workspace], name)
}

// URL expands a server's URL, and hides its credentials from then on.
func (l *Launch) URL(t template.Template) (*url.URL, error) {
	// A URL that comes from a variable could not be checked by the build. Neither
	// it nor the parser's error, which quotes it, may be shown.
	u, err := url.Parse(strings.TrimSpace(l.Expand(t)))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("its url, with its variables filled in, is not an http or https URL")
	}
	l.HideCredentials("", u.String())
	return u, nil
}

// Headers expands HTTP headers, leaving out those that come out empty, and
// hides their credentials from then on.
func (l *Launch) Headers(headers map[string]template.Template) http.Header {
	expanded := make(http.Header, len(headers))
	for name, t := range headers {
		if value := strings.TrimSpace(l.Expand(t)); value != "" {
			expanded.Set(name, value)
			l.HideCredentials(name, value)
		}
	}
	return expanded
}

// hideSecrets tells the redactor every secret that the server is given. Its
// argument is all of the server's templates, joined.
func (l *Launch) hideSecrets(all template.Template) {
	for _, name := range append(template.Names(template.Env, all), l.server.PassEnv...) {
		if value, ok := l.environ.Lookup(name); ok && !isBase(name) {
			l.HideVariable(name, value)
		}
	}
	for _, name := range template.Names(template.Option, all) {
		value := l.environ.get(manifest.OptionPrefix + name)
		l.HideVariable(name, value)
	}
	// Of the base variables, those that name a proxy may hold its password.
	for _, entry := range l.environ.narrow(nil) {
		if name, value, _ := strings.Cut(entry, "="); strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			l.HideCredentials("", value)
		}
	}
	// A credential may also be written out, or be put together from several variables.
	for name, t := range l.server.Env {
		l.HideCredentials(name, l.Expand(t))
	}
	l.HideArgs(l.args())
}

func (l *Launch) args() (args []string) {
	for _, t := range l.server.Args {
		args = append(args, l.Expand(t))
	}
	return args
}
