package npm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
)

// nodeNames has Node's name for a system or processor wherever it differs from Go's.
var nodeNames = map[string]string{
	"windows": "win32", "solaris": "sunos", "illumos": "sunos",
	"amd64": "x64", "386": "ia32", "ppc64le": "ppc64", "mipsle": "mipsel",
}

// runsOnAny reports whether a package runs on one of some "os/arch" platforms. Linux
// stands for both of its C libraries, since a platform does not say which.
func runsOnAny(p ir.Package, platforms []string) bool {
	return slices.ContainsFunc(platforms, func(platform string) bool {
		system, arch, _ := strings.Cut(platform, "/")
		return allows(p.OS, cmp.Or(nodeNames[system], system)) && allows(p.CPU, cmp.Or(nodeNames[arch], arch)) &&
			(len(p.Libc) == 0 || system == "linux")
	})
}

// allows reads a list as npm does: "!name" forbids, and a list that only forbids
// allows the rest.
func allows(list []string, value string) bool {
	onlyForbids := !slices.ContainsFunc(list, func(s string) bool { return !strings.HasPrefix(s, "!") })
	return slices.Equal(list, []string{"any"}) ||
		!slices.Contains(list, "!"+value) && (onlyForbids || slices.Contains(list, value))
}

// selectFor returns the packages to vendor: all but the optional ones that none of
// the platforms can use, and those nested in them. They must be sorted by path.
func selectFor(platforms []string, packages []placedPackage) []placedPackage {
	var selected []placedPackage
	var dropped []string
	for _, p := range packages {
		switch {
		case slices.ContainsFunc(dropped, func(dir string) bool { return tree.Within(p.Path, dir) }):
		case p.Optional && !runsOnAny(p.Package, platforms):
			dropped = append(dropped, p.Path)
		default:
			selected = append(selected, p)
		}
	}
	return selected
}

// VendoredFor returns the platforms whose native packages a lock's artifact
// holds, or nil if it has none and so runs anywhere.
func VendoredFor(lock *lockfile.Lock) []string {
	var trees []*ir.Packages
	for _, bundle := range lock.Bundles {
		trees = append(trees, bundle.Packages)
	}
	for _, server := range lock.AllServers() {
		trees = append(trees, server.Packages)
	}
	if !slices.ContainsFunc(trees, hasNativePackage) {
		return nil
	}
	return launcher.PlatformsOrDefault(lock.Platforms)
}

func hasNativePackage(packages *ir.Packages) bool {
	return packages != nil && slices.ContainsFunc(slices.Collect(maps.Values(packages.Tree)), func(p ir.Package) bool {
		return p.Optional && len(p.OS)+len(p.CPU) > 0
	})
}
