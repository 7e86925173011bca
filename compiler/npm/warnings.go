package npm

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/text"
)

// Warnings implements launcher.Ecosystem.
func (e *Ecosystem) Warnings(packages *ir.Packages, pos diag.Pos, user string) (diags diag.List) {
	placed, _ := place(packages) // Pack reports the error.
	for _, p := range selectFor(e.platforms, placed) {
		if p.InstallScript {
			diags.Add(diag.Warnf(pos, "install-script", "%s@%s, which %s uses, has an install script that is never run", p.Name, p.Version, user).
				WithFix("many packages work without it; if this one does not, install the server yourself and set its command"))
		}
		if !runsOnAny(p.Package, e.platforms) {
			diags.Add(diag.Warnf(pos, "package-platform", "%s@%s, which %s needs, runs on none of %s", p.Name, p.Version, user, strings.Join(e.platforms, ", ")).
				WithFix("add one of its platforms to the config's platforms, or leave the server out"))
		}
		if absent := e.absentOptional(p, packages); len(absent) > 0 {
			diags.Add(diag.Warnf(pos, "package-platform", "%s@%s, which %s uses, may not run on every platform, since the lock lacks its optional %s", p.Name, p.Version, user, text.JoinFirst(absent, 10)).
				WithFix("use a registry or a lockfile that has them and run bundlec update, or list in the config's platforms only those that you need"))
		}
	}
	return diags
}

// absentOptional returns the optional dependencies of a packed package that the platforms
// could use and the tree lacks. npm leaves out in silence any that the registry does not have.
func (e *Ecosystem) absentOptional(p placedPackage, packages *ir.Packages) []string {
	stored, ok := e.stored.Known(published(p.Package))
	if !ok {
		return nil
	}
	names := slices.Sorted(maps.Keys(manifestOf(stored.files).OptionalDependencies))
	return slices.DeleteFunc(names, func(name string) bool {
		return stored.files.IsDir("node_modules/"+name) || canLoad(packages, p.Path, name) || !runsOnAny(platformInName(name), e.platforms)
	})
}

// canLoad reports whether Node finds a package of a tree from the folder dir.
func canLoad(packages *ir.Packages, dir, name string) bool {
	_, found := packages.Tree[path.Join(dir, "node_modules", name)]
	return found || dir != "." && canLoad(packages, path.Dir(dir), name)
}

// platformInName returns the system and processor that a package's name says it is for, as
// "@esbuild/linux-x64" does. Nothing else is known of a package that the registry lacks.
func platformInName(name string) (p ir.Package) {
	for word := range strings.SplitSeq(path.Base(name), "-") {
		switch word {
		case "aix", "android", "darwin", "freebsd", "linux", "netbsd", "openbsd", "openharmony", "sunos", "win32":
			p.OS = append(p.OS, word)
		case "linuxmusl":
			p.OS = append(p.OS, "linux")
		case "windows":
			p.OS = append(p.OS, "win32")
		case "fsevents":
			p.OS = append(p.OS, "darwin")
		case "arm", "arm64", "ia32", "loong64", "mips64el", "ppc64", "riscv64", "s390x", "wasm32", "x64":
			p.CPU = append(p.CPU, word)
		}
	}
	return p
}
