package passes

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bundlec/bundlec/compiler/cache"
	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/compiler/npm"
	"github.com/bundlec/bundlec/compiler/source"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/template"
)

// reportLauncher reports the error, if any, with which replacing a launcher ended.
func (v vendoring) reportLauncher(err error) {
	wording := v.ecosystem.Wording()
	unpinnable, isUnpinnable := errors.AsType[launcher.UnpinnableError](err)
	switch {
	case errors.Is(err, errNotPinned):
		why := "downloads its " + wording.Name + " packages at launch, so the lock does not cover its code"
		if stale, ok := errors.AsType[staleError](err); ok && stale.pinned != stale.wanted {
			why += ": " + stale.Error()
		}
		v.addUnpinned(v.floatingWarning(why).WithFix("run: bundlec pin"))
	case isUnpinnable:
		fix := cmp.Or(unpinnable.Fix, "launch "+wording.Pinnable+", or a program that you install")
		if unpinnable.Fix == "" {
			fix += ": " + v.overrideAdvice("command and args")
		}
		v.addUnpinned(v.floatingWarning("downloads code at launch that cannot be pinned: "+unpinnable.Reason).WithFix("%s", fix))
	case err != nil && v.Pin != nil: // The other servers can still be pinned.
		s := v.server.Server()
		s.Packages, s.Unavailable = v.lockedTree(), diag.List{v.failure(err)}
	case err != nil:
		v.diags.Add(v.failure(err))
	}
}

// argsAttribute writes arguments as the config does, without their credentials.
func argsAttribute(templates []template.Template) string {
	args := redact.Args("", templates)
	for i, arg := range args {
		args[i] = strconv.Quote(arg)
	}
	return "args = [" + strings.Join(args, ", ") + "]"
}

func (v vendoring) floatingWarning(why string) diag.Diagnostic {
	return diag.Warnf(v.pos(), "floating-launcher", "%s %s", v.subject(), redact.URLs(why))
}

// overrideAdvice says where in the config the server's fields can be changed.
func (v vendoring) overrideAdvice(fields string) string {
	return "set " + fields + " in " + blockName(v.Bundle, v.server)
}

// blockName says which block of the config is a component's own.
func blockName(b *ir.Bundle, c *ir.Component) string {
	if b.Name == "" {
		return c.Kind.Block(c.Name)
	}
	return fmt.Sprintf("%s inside bundle %q", c.Kind.Block(c.Name), b.Name)
}

// reportDependencies reports the error, if any, with which vendoring the bundle's own
// dependencies ended. A package.json often serves only a bundle's authors, so its
// dependencies matter only if a server may need them.
func (v vendoring) reportDependencies(err error) {
	servers := v.serversRunningOwnCode()
	unpinned := diag.Warnf(v.pos(), "unpinned-dependencies", "the npm dependencies of %s are not pinned, so the artifact lacks them", v.subject())
	unpinnable, isUnpinnable := errors.AsType[launcher.UnpinnableError](err)
	switch {
	case errors.Is(err, errNotPinned):
		if len(servers) > 0 || v.lockedTree() != nil {
			v.dependenciesUnpinned = true
			v.addUnpinned(unpinned.WithFix("run: bundlec pin"))
		}
	case isUnpinnable:
		unpinned.Message += ": " + redact.URLs(unpinnable.Reason)
		unpinned = unpinned.WithFix("give the bundle an up-to-date package-lock.json or bun.lock of registry packages, or ship its node_modules")
		// With no lockfile, the server's code was most likely bundled with all it needs.
		hasLockfile := !errors.Is(err, npm.ErrNoLockfile)
		if slices.ContainsFunc(servers, npm.MayInstall) || len(servers) > 0 && hasLockfile {
			v.dependenciesUnpinned = true
			v.addUnpinned(unpinned)
		} else if hasLockfile {
			v.diags.Add(unpinned)
		}
	case err != nil && v.Pin != nil: // What does not need them can still be pinned.
		v.Packages, v.Unavailable, v.dependenciesSkipped = v.lockedTree(), diag.List{v.failure(err)}, true
		for _, s := range servers {
			s.Unavailable = v.Unavailable
		}
	case err != nil:
		v.diags.Add(v.failure(err))
	}
}

func (b *bundleState) serversRunningOwnCode() (servers []*ir.Server) {
	for _, c := range b.Components {
		s := c.Server()
		if s == nil || !c.Active() {
			continue
		}
		if slices.Concat(s.Command, s.Cwd, slices.Concat(s.Args...)).Uses(template.Root) {
			servers = append(servers, s)
		}
	}
	return servers
}

// addUnpinned adds a warning that the policy may make an error.
func (b *bundleState) addUnpinned(d diag.Diagnostic) {
	if policy, required := b.Config.Policies.RequiringPins(); required && !b.AllowUnpinned {
		d.Severity = diag.Error
		d = d.WithNote(policy.RequirePinned.Pos, "the policy%s requires pins here", policy.Whose())
	}
	b.diags.Add(d)
}

func (v vendoring) failure(err error) diag.Diagnostic {
	wording := v.ecosystem.Wording()
	if refusal, ok := source.Refusal(v.pos(), "one of "+v.describePackages(), err); ok {
		return refusal
	}
	what := v.describePackages() + ": " + redact.URLs(err.Error())
	switch {
	case errors.Is(err, cache.ErrMismatch):
		return diag.Errorf(v.pos(), "package-mismatch", "refused %s", what).
			WithFix("a published version never changes, so find out whether the registry or the lock was altered")
	case isUncached(err):
		return diag.Errorf(v.pos(), "package-not-cached", "--offline cannot get %s", what).
			WithFix("run `bundlec build` once without --offline")
	case errors.As(err, new(launcher.NotInstalledError)):
		return diag.Errorf(v.pos(), "package-failed", "cannot resolve %s", what).
			WithFix("install it and put it on the PATH; only pin, update and outdated need it for this")
	case errors.As(err, new(launcher.RefusedError)):
		return diag.Errorf(v.pos(), "package-failed", "refused %s", what).
			WithFix("use another version of the package, or leave out what needs it")
	}
	return diag.Errorf(v.pos(), "package-failed", "cannot get %s", what).WithFix("%s", wording.FetchAdvice)
}

func (v vendoring) describePackages() string {
	return fmt.Sprintf("the %s packages of %s", v.ecosystem.Wording().Name, v.subject())
}

// subject names the server or the bundle that needs the packages.
func (v vendoring) subject() string {
	if v.server == nil {
		return fmt.Sprintf("bundle %q", v.Name)
	}
	return fmt.Sprintf("server %q", ir.Qualified(v.Name, v.server.Name))
}

// pos returns where the packages are asked for. It has no excerpt, since a server's
// line may hold a credential.
func (v vendoring) pos() diag.Pos {
	if v.server == nil {
		return diag.Pos{Bundle: v.Name, File: "package.json"}
	}
	return v.server.FieldPos("args").WithoutExcerpt()
}
