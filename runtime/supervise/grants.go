package supervise

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/runtime/sandbox"
)

// grant is a path that the config grants, on this machine.
type grant struct {
	written  template.Template
	path     string // with its references filled in
	resolved string // with its links resolved too
	write    bool
}

// grants returns the paths that a server's sandbox grants, or why they cannot be granted
// here. It writes nothing.
func (l *Launcher) grants(launch *Launch, p *places) (grants []grant, err error) {
	if coveredBy(sandbox.System(), p.state) {
		return nil, fmt.Errorf("the state folder %s is among the system's folders, which every sandbox can read; set BUNDLEC_STATE to another", p.state)
	}
	declared := launch.server.Sandbox
	for n, written := range slices.Concat(declared.Read, declared.Write) {
		g := grant{written: written, write: n >= len(declared.Read)}
		if err := l.settle(&g, launch, p); err != nil {
			return nil, fmt.Errorf("its sandbox cannot grant %q: %w", written, err)
		}
		grants = append(grants, g)
	}
	return grants, nil
}

func (l *Launcher) settle(g *grant, launch *Launch, p *places) (err error) {
	if g.path, err = l.grantedPath(g.written, l.Workspace); err != nil {
		return err
	}
	var planted string
	if g.resolved, planted = p.resolve(g.path); planted != "" {
		return fmt.Errorf("%s is a link, in a folder where a server or a repository could have put it; "+
			"remove the link or, if it is yours, grant the path that it leads to", planted)
	}
	if !g.write {
		return nil
	}
	if place := p.exposedBy(g.resolved); place != "" && !launch.server.Sandbox.AllowProtectedWrites {
		return fmt.Errorf("it could then rewrite %s, and so lift its own limits; grant a narrower path, or accept that risk with\n%s",
			place, launch.configBlock("allow_protected_writes = true"))
	}
	if _, err := os.Stat(g.resolved); errors.Is(err, fs.ErrNotExist) && namesFile(g.resolved) {
		return errors.New("it does not exist, and its name may be a file's; create the file or folder, or grant the folder above")
	}
	return nil
}

// namesFile guesses what a path that does not exist yet is meant to be. A folder is
// created for the server, but an empty file could pass for damaged data.
func namesFile(path string) bool { return strings.LastIndexByte(filepath.Base(path), '.') > 0 }

// grantedPath expands a grant or a protected place. It refuses an empty variable, with
// which "${env.DIR}/etc" would be /etc.
func (l *Launcher) grantedPath(t template.Template, workspace string) (string, error) {
	home, _ := l.Home() // a path that needs it is refused as empty
	in := &Launch{environ: l.Environ, folders: map[template.Kind]string{template.Workspace: workspace, template.Home: home}}
	for _, part := range t {
		if in.Expand(template.Template{part}) == "" {
			return "", fmt.Errorf("%s is empty; give it a value", part)
		}
	}
	path := in.Expand(t)
	if !filepath.IsAbs(path) {
		return "", errors.New("with its variables filled in, it is not an absolute path")
	}
	return filepath.Clean(path), nil
}
