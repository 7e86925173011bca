package python

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
)

// Pack implements launcher.Ecosystem.
func (e *Ecosystem) Pack(ctx context.Context, packages *ir.Packages, store func(archive tree.File)) (packed.Layout, tree.Tree, error) {
	if err := checkTree(packages); err != nil {
		return packed.Layout{}, nil, fmt.Errorf("the lock is damaged: %w", err)
	}
	return e.packer.Pack(ctx, packages, store)
}

var (
	environmentName = regexp.MustCompile(`^\w+/\w+/3\.\d+$`)
	wheelName       = regexp.MustCompile(`^([\w.]+)-([\w.+!]+)(?:-[\w.]+){3,4}\.whl$`)
)

// checkTree returns why a tree is not one that Resolve could have made. Above all, it must
// install what a reviewer of the lock reads: each wheel is of the package that it stands under.
func checkTree(packages *ir.Packages) error {
	if len(packages.Environments) == 0 {
		return errors.New("the packages serve no environment")
	}
	for _, env := range packages.Environments {
		if !environmentName.MatchString(env) {
			return fmt.Errorf("%q is not an environment", env)
		}
	}
	installed := make(map[[2]string]bool) // by package and environment
	for _, key := range slices.Sorted(maps.Keys(packages.Tree)) {
		p, name := packages.Tree[key], ir.PythonName(key)
		if len(p.Wheels) == 0 || key != name && key != name+"@"+p.Version {
			return fmt.Errorf("%q is not a package with wheels of version %q", key, p.Version)
		}
		for _, w := range p.Wheels {
			match := wheelName.FindStringSubmatch(w.File)
			if match == nil || ir.NormalizePythonName(match[1]) != name || compareVersions(match[2], p.Version) != 0 {
				return fmt.Errorf("%q is not a wheel of %q at %q", w.File, name, p.Version)
			}
			environments := w.Environments
			if len(environments) == 0 {
				environments = packages.Environments
			}
			for _, env := range environments {
				if !slices.Contains(packages.Environments, env) || installed[[2]string{name, env}] {
					return fmt.Errorf("%s cannot be installed for %q", w.File, env)
				}
				installed[[2]string{name, env}] = true
			}
		}
	}
	return nil
}
