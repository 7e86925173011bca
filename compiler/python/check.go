package python

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/bundlec/bundlec/ir"
)

var environmentName = regexp.MustCompile(`^\w+/\w+/3\.\d+$`)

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
			if n, ok := parseWheelName(w.File); !ok || n.project != name || !slices.Equal(release(n.version), release(p.Version)) {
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
