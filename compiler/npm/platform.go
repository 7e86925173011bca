package npm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
)

// Platforms returns the declared platforms, or else a fixed list: never the
// building machine's own, which would change the artifact.
func Platforms(declared []string) []string {
	if len(declared) > 0 {
		return declared
	}
	return []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64", "windows/amd64"}
}

// nodeWords has Node's word wherever it differs from Go's.
var nodeWords = map[string]string{
	"windows": "win32", "solaris": "sunos", "illumos": "sunos",
	"amd64": "x64", "386": "ia32", "ppc64le": "ppc64", "mipsle": "mipsel",
}

// Supports reports whether a package runs on an "os/arch" platform. Linux stands
// for both of its C libraries, since a platform does not say which.
func Supports(p ir.Package, platform string) bool {
	system, arch, _ := strings.Cut(platform, "/")
	return allows(p.OS, cmp.Or(nodeWords[system], system)) && allows(p.CPU, cmp.Or(nodeWords[arch], arch)) &&
		(len(p.Libc) == 0 || system == "linux")
}

// allows reads a list as npm does: "!name" forbids, and a list that only forbids
// allows the rest.
func allows(list []string, value string) bool {
	onlyForbids := !slices.ContainsFunc(list, func(s string) bool { return !strings.HasPrefix(s, "!") })
	return slices.Equal(list, []string{"any"}) ||
		!slices.Contains(list, "!"+value) && (onlyForbids || slices.Contains(list, value))
}

// Select returns the packages to vendor: all but the optional ones that none of
// the platforms can use, and those nested in them. They must be sorted by path.
func Select(packages []ir.Package, platforms []string) []ir.Package {
	var selected []ir.Package
	var dropped []string
	for _, p := range packages {
		switch {
		case slices.ContainsFunc(dropped, func(dir string) bool { return tree.Within(p.Path, dir) }):
		case p.Optional && !slices.ContainsFunc(platforms, func(platform string) bool { return Supports(p, platform) }):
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
	var trees []*lockfile.Packages
	for _, name := range append(slices.Collect(maps.Keys(lock.Bundles)), "") {
		if bundle := lock.Bundle(name); bundle != nil {
			trees = append(trees, bundle.Packages)
		}
		for _, server := range lock.ServersOf(name).MCPServers {
			trees = append(trees, server.Packages)
		}
		for _, server := range lock.ServersOf(name).LSPServers {
			trees = append(trees, server.Packages)
		}
	}
	if !slices.ContainsFunc(trees, hasNativePackage) {
		return nil
	}
	return Platforms(lock.Platforms)
}

func hasNativePackage(packages *lockfile.Packages) bool {
	return packages != nil && slices.ContainsFunc(slices.Collect(maps.Values(packages.Tree)), func(p lockfile.Package) bool {
		return p.Optional && len(p.OS)+len(p.CPU) > 0
	})
}
