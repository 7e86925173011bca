package supervise

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/runtime/sandbox"
)

// places knows the folders of this machine that a sandbox treats with care.
type places struct {
	// These and untrusted are real paths.
	home, state string
	// untrusted has the folders whose contents a server or a cloned repository may have chosen.
	untrusted []string
	// protected has the places that decide what runs, with any links that lead to them unresolved.
	protected []string
}

func (l *Launcher) places() *places {
	p := l.placesOfServers()
	p.protected = l.protected()
	if workspace := disk.RealPath(l.Workspace); !p.holdsHome(workspace) {
		p.untrusted = append(p.untrusted, workspace)
	}
	return p
}

// placesOfServers distrusts only what a confined program may write. It looks at the grants
// of every server, since one could leave a link for another.
func (l *Launcher) placesOfServers() *places {
	home, err := l.Home()
	if err != nil {
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	p := &places{home: disk.RealPath(home), state: disk.RealPath(l.State)}
	p.untrusted = []string{p.state}
	var all []*ir.Sandbox
	for server := range l.Artifact.Servers() {
		all = append(all, server.Common().Sandbox)
	}
	for _, pack := range l.Artifact.HookPacks {
		all = append(all, pack.Sandbox)
	}
	for _, grants := range slices.DeleteFunc(all, func(s *ir.Sandbox) bool { return s == nil }) {
		for _, grant := range grants.Write {
			if path, err := l.grantedPath(grant, l.Workspace); err == nil {
				p.untrusted = append(p.untrusted, disk.RealPath(path))
			}
		}
	}
	return p
}

func coveredBy(grants []string, path string) bool {
	return slices.ContainsFunc(grants, func(grant string) bool { return ir.Covers(grant, path) })
}

func (p *places) isUntrusted(path string) bool { return coveredBy(p.untrusted, path) }

func (p *places) holdsHome(path string) bool { return ir.Covers(path, p.home) }

// resolve returns the real form of an absolute path, and the first link on the way that
// lies in an untrusted folder. To grant what such a link leads to would let a server
// choose its own grants.
func (p *places) resolve(path string) (resolved, planted string) {
	const maxLinks = 40 // the kernel's limit
	resolved, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return next, next
		}
		if planted == "" && p.isUntrusted(resolved) {
			planted = next
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, planted
}

// addDefaults grants reading what no one asked for by name, and so leaves out whatever
// would show the home folder or the state folder.
func (p *places) addDefaults(policy *sandbox.Policy, paths ...string) {
	for _, path := range paths {
		path, planted := p.resolve(path)
		switch {
		case planted != "", p.holdsHome(path), ir.Covers(p.state, path), coveredBy(policy.Read, path):
		case ir.Covers(path, p.state):
			// A grant cannot have a hole, so everything beside the state folder gets its own.
			policy.List = append(policy.List, path)
			entries, _ := os.ReadDir(path) // what we cannot list, the server cannot either
			for _, entry := range entries {
				if entry.Type() != os.ModeSymlink {
					p.addDefaults(policy, filepath.Join(path, entry.Name()))
				}
			}
		default:
			policy.Read = append(policy.Read, path)
		}
	}
}
