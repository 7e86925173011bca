package supervise

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/runtime/sandbox"
	"github.com/bundlec/bundlec/runtime/state"
)

// Check returns what this machine lacks for a server to start. It writes nothing, and
// runs nothing of a bundle's. The problems name variables and never show their values.
func (l *Launcher) Check(server manifest.AnyServer) (problems []string) {
	if err := l.Environ.check(server.References()); err != nil {
		problems = append(problems, err.Error())
	}
	s := server.Common()
	launch := l.standIn(server.Kind(), s)
	command := launch.Expand(s.Command)
	if command == "" || !launch.resolves(s.Command) {
		return problems
	}
	dir := launch.Path(s.Cwd)
	if launch.resolves(s.Cwd) && !isDir(dir) && !l.isPacked(s, dir) {
		problems = append(problems, fmt.Sprintf("its working folder %q does not exist", s.Cwd))
	}
	if interpreter, err := l.interpreter(context.Background(), s); err != nil {
		return append(problems, err.Error())
	} else if interpreter != nil {
		return problems
	}
	environ := launch.childEnviron()
	if !launch.resolves(s.Env["PATH"]) {
		environ = l.Environ
	}
	if _, err := environ.LookPath(command, dir); err != nil && !l.isPacked(s, command) && !l.isPacked(s, filepath.Join(dir, command)) {
		problems = append(problems, fmt.Sprintf("the program %q was not found, or is not executable", s.Command))
	}
	return problems
}

// isPacked reports whether a path in the artifact is a folder or a program that only a
// working copy of a server's bundle will have.
func (l *Launcher) isPacked(s *manifest.Server, path string) bool {
	dir := manifest.BundleDir(s.Bundle)
	name, err := filepath.Rel(filepath.Join(l.Artifact.Dir, dir), path)
	if err != nil {
		return false
	}
	name = filepath.ToSlash(name)
	folder, err := l.Artifact.Folder(dir)
	if err != nil {
		return false
	}
	file, _ := folder.Files.Lookup(name)
	return len(folder.Packages) > 0 && (file.Executable || folder.Files.IsDir(name))
}

// CheckSandbox returns what a server's sandbox would not enforce on this machine, or why
// it would keep the server from starting. Like Check, it writes nothing and shows no value.
func (l *Launcher) CheckSandbox(kind ir.Kind, s *manifest.Server) (unenforced []string, err error) {
	if s.Sandbox == nil {
		return nil, nil
	}
	enforced, err := checkEnforcement(s.Sandbox)
	if err != nil {
		return nil, err
	}
	if enforced.shortfall != "" {
		unenforced = append(unenforced, enforced.shortfall)
	}
	if !enforced.files {
		return unenforced, nil
	}
	launch := l.standIn(kind, s)
	launch.hideSecrets(ir.Joined(&s.ServerSpec))
	_, err = l.grants(launch, l.places())
	return append(unenforced, sandbox.Gaps()...), launch.RedactError(err)
}

// standIn returns a launch that can only be looked at. The artifact's own folders stand in for working
// copies. Nothing stands in for the data folder, since the server fills it, so paths in it are not checked.
func (l *Launcher) standIn(kind ir.Kind, s *manifest.Server) *Launch {
	launch := &Launch{
		Redactor: new(redact.Redactor), server: s, environ: l.Environ,
		owner: state.Owner{Kind: kind, Bundle: s.Bundle, Key: s.Key},
		folders: map[template.Kind]string{
			template.Workspace: l.Workspace,
			template.Root:      filepath.Join(l.Artifact.Dir, manifest.BundleDir(s.Bundle)),
			template.Packages:  filepath.Join(l.Artifact.Dir, s.PackagesDir),
		},
	}
	if home, err := l.Home(); err == nil {
		launch.folders[template.Home] = home
	}
	return launch
}

// resolves reports whether every reference of a template has a value.
func (l *Launch) resolves(t template.Template) bool {
	_, missing := t.Expand(l.lookup)
	return len(missing) == 0
}
