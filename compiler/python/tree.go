package python

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
)

// merge makes one tree of the environments' solutions.
func merge(served []outcome) *ir.Packages {
	slices.SortFunc(served, func(a, b outcome) int { return strings.Compare(a.String(), b.String()) })
	packages := &ir.Packages{Ecosystem: ir.Python, Tree: make(map[string]ir.Package)}
	versions := make(map[string]map[string][]ir.Wheel) // by name, then by version
	for _, o := range served {
		packages.Environments = append(packages.Environments, o.String())
		for _, p := range o.packages {
			if versions[p.name] == nil {
				versions[p.name] = make(map[string][]ir.Wheel)
			}
			versions[p.name][p.version] = addUse(versions[p.name][p.version], p.wheels[0], o.String(), len(served))
		}
	}
	for name, byVersion := range versions {
		for version, wheels := range byVersion {
			key := name
			if len(byVersion) > 1 {
				key += "@" + version
			}
			packages.Tree[key] = ir.Package{Version: version, Wheels: wheels}
		}
	}
	return packages
}

// addUse records in a sorted list that one of a number of environments uses a wheel.
func addUse(wheels []ir.Wheel, used ir.Wheel, env string, total int) []ir.Wheel {
	i, found := slices.BinarySearchFunc(wheels, used, func(a, b ir.Wheel) int { return strings.Compare(a.File, b.File) })
	if !found {
		wheels = slices.Insert(wheels, i, used)
	}
	if wheels[i].Environments = append(wheels[i].Environments, env); len(wheels[i].Environments) == total {
		wheels[i].Environments = nil
	}
	return wheels
}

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
			if n, ok := parseWheelName(w.File); !ok || n.project != name || compareReleases(n.version, p.Version) != 0 {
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
