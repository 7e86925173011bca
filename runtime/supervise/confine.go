package supervise

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/runtime/sandbox"
	"github.com/bundlec/bundlec/runtime/state"
)

// confinement is the sandbox of one launch.
type confinement struct {
	places   *places
	policy   sandbox.Policy
	home     *state.Home
	sandbox  *sandbox.Sandbox // nil until the process has started
	refusals refusals
	// npmFiles are the copies that copyRegistries made, by the variable that names each.
	npmFiles map[string]string
}

// certificateVariables name the certificates that the user's programs trust.
var certificateVariables = []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}

// confine settles the sandbox of a launch whose folders are ready.
func (l *Launcher) confine(ctx context.Context, launch *Launch) error {
	enforced, err := checkEnforcement(launch.server.Sandbox)
	if err != nil {
		return err
	}
	if enforced.shortfall != "" {
		launch.log.Warn(enforced.shortfall)
	}
	if !enforced.files {
		return nil
	}
	c := &confinement{places: l.places()}
	grants, err := l.grants(launch, c.places)
	if err != nil {
		return launch.RedactError(err)
	}
	project, err := l.project(ctx, launch)
	if err != nil {
		return err
	}
	if c.home, err = project.PrivateHome(ctx, launch.owner); err != nil {
		return err
	}
	launch.confined = c
	if enforced.network {
		c.policy.Network = &sandbox.Network{Allow: launch.server.Sandbox.Network, Refused: launch.refused}
	}
	c.addDefaults(launch)
	for _, g := range grants {
		if err := c.add(g); err != nil {
			return launch.RedactError(err)
		}
	}
	if err := c.home.SetLinks(ctx, l.homeLinks(grants)); err != nil {
		launch.log.Warn("the server will not find a grant under its own $HOME", "error", launch.RedactError(err))
	}
	return launch.copyRegistries()
}

// homeLinks returns the links, by name and target, that make each grant under the user's
// home appear in the private one, where a program looks for a file such as ~/.npmrc.
func (l *Launcher) homeLinks(grants []grant) map[string]string {
	home, _ := l.Home() // without one, no grant lies in it
	links := make(map[string]string)
	for _, g := range grants {
		if name, err := filepath.Rel(home, g.path); err == nil && name != "." && filepath.IsLocal(name) {
			links[name] = g.path
		}
	}
	return links
}

// addDefaults grants what every server gets, apart from its installation, which startCommand adds.
func (c *confinement) addDefaults(launch *Launch) {
	c.policy.Write = []string{c.home.Dir, c.home.Temp}
	if data, ok := launch.folders[template.Data]; ok {
		data, _ = c.places.resolve(data)
		c.policy.Write = append(c.policy.Write, data)
	}
	for _, working := range launch.copies {
		if launch.owner.Kind == ir.KindHookPack { // the bundle's skills run from the same copy, unconfined
			c.policy.Read = append(c.policy.Read, working.Dir)
		} else {
			c.policy.Write = append(c.policy.Write, working.Versions()...)
		}
	}
	c.places.addDefaults(&c.policy, launch.folders[template.Workspace])
	for _, name := range certificateVariables {
		value := launch.environ.get(name)
		c.places.addDefaults(&c.policy, slices.DeleteFunc(filepath.SplitList(value), func(path string) bool { return !filepath.IsAbs(path) })...)
	}
}

// add grants a path. A folder to write is created, since the server may not change the one above.
func (c *confinement) add(g grant) error {
	if !g.write {
		c.policy.Read = append(c.policy.Read, g.resolved)
		return nil
	}
	c.policy.Write = append(c.policy.Write, g.resolved)
	if _, err := os.Lstat(g.resolved); err != nil {
		if err := os.MkdirAll(g.resolved, 0o755); err != nil {
			return fmt.Errorf("its sandbox cannot grant %q: %w", g.written, err)
		}
	}
	return nil
}

// environ points a server at its private folders.
func (c *confinement) environ(env Environ) Environ {
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "XDG_") && strings.HasSuffix(name, "_HOME")
	})
	return append(env, "HOME="+c.home.Dir, "TMPDIR="+c.home.Temp, "TMP="+c.home.Temp, "TEMP="+c.home.Temp)
}

// startCommand is cmd.Start, in the sandbox if there is one.
func (l *Launch) startCommand(cmd *exec.Cmd) (err error) {
	c := l.confined
	if c == nil {
		return cmd.Start()
	}
	chosen := l.server.Bundle == "" || l.python != nil
	c.places.addDefaults(&c.policy, c.places.installed(cmd.Path, chosen, l.environ, cmd.Env)...)
	if c.sandbox, err = sandbox.Start(cmd, c.policy); err != nil {
		return l.withAdvice(err, err.Error())
	}
	return nil
}

func (c *confinement) release() {
	if c != nil {
		c.sandbox.Close()
		c.home.Release()
	}
}

// PrivateHome returns the home folder of a confined server, and "" for any other.
func (l *Launch) PrivateHome() string {
	if l.confined == nil {
		return ""
	}
	return l.confined.home.Dir
}

// MayRead reports whether the server could read a real path itself, and so may be told of it.
func (l *Launch) MayRead(path string) bool {
	return l.confined == nil || l.confined.mayRead(path)
}

func (c *confinement) mayRead(path string) bool {
	return coveredBy(c.policy.Read, path) || coveredBy(c.policy.Write, path) || coveredBy(sandbox.System(), path)
}

// Confined reports whether the server starts in a sandbox.
func (l *Launch) Confined() bool { return l.confined != nil }
