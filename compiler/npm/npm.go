// Package npm is the launcher.Ecosystem for npm. It recognizes launchers such as npx,
// has the system's npm resolve what they would download, and lays out exactly that tree.
package npm

import (
	"context"
	"fmt"
	"regexp"

	"github.com/bundlec/bundlec/compiler/cache"
	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/compiler/source/registry"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/tree"
)

const (
	packageFile = "package.json"
	lockFile    = "package-lock.json"
	binDir      = "node_modules/.bin/"
)

// Ecosystem implements launcher.Ecosystem.
type Ecosystem struct {
	registry  *registry.Client
	platforms []string
	// fetch returns a package's tarball, which has matched its integrity hash.
	fetch func(context.Context, ir.Package) (tree.File, error)
	// stored has each package that Pack has stored, so that one which several trees
	// share is read once.
	stored cache.Memo[registry.Package, storedPackage]
}

// New returns the ecosystem for a project that declares these platforms, or none.
func New(client *registry.Client, platforms []string) *Ecosystem {
	fetch := func(ctx context.Context, p ir.Package) (tree.File, error) {
		return client.TarballFile(ctx, published(p))
	}
	return &Ecosystem{registry: client, platforms: launcher.PlatformsOrDefault(platforms), fetch: fetch}
}

// Wording implements launcher.Ecosystem.
func (*Ecosystem) Wording() launcher.Wording {
	return launcher.Wording{
		Name:        "npm",
		Pinnable:    "a registry package whose program node can run",
		FetchAdvice: "check the package's name, the network, and the registry and credentials in your .npmrc",
	}
}

// Owns implements launcher.Ecosystem.
func (*Ecosystem) Owns(packages *ir.Packages) bool { return packages.Ecosystem == "" }

func published(p ir.Package) registry.Package {
	return registry.Package{Name: p.Name, Version: p.Version, Integrity: p.Integrity}
}

// fromTarball fetches a package, and returns what read makes of its tarball.
func fromTarball[T any](ctx context.Context, e *Ecosystem, p ir.Package, read func(tree.File) (T, error)) (result T, err error) {
	archive, err := e.fetch(ctx, p)
	if err == nil {
		if result, err = read(archive); err != nil {
			err = launcher.Refuse(err)
		}
	}
	if err != nil {
		err = fmt.Errorf("%s@%s: %w", p.Name, p.Version, err)
	}
	return result, err
}

// namePattern allows capitals, which npm has since banned but still serves.
const namePattern = `(?:@[\w~-][\w.~-]*/)?[\w~][\w.~-]*`

var (
	// A range or a tag has no slash or colon, which sets it apart from a path, a
	// URL and a git shorthand.
	registrySpec = regexp.MustCompile(`^(` + namePattern + `)(?:@npm:` + namePattern + `)?(?:@(?:[\w^~<>=*][\w .^~<>=*|+-]*)?)?$`)
	tarballName  = regexp.MustCompile(`(?i)\.(tgz|tar|tar\.gz)$`)
	packageName  = regexp.MustCompile(`^` + namePattern + `$`)
	installPath  = regexp.MustCompile(`^(?:(?:^|/)node_modules/(` + namePattern + `))+$`)
)

// SpecName returns the folder name that a spec such as "a@^1" installs, if it
// asks the registry for a package.
func SpecName(spec string) (string, bool) {
	match := registrySpec.FindStringSubmatch(spec)
	if match == nil || tarballName.MatchString(spec) {
		return "", false
	}
	return match[1], true
}

// pathName returns the package name that an install path ends in.
func pathName(path string) (string, bool) {
	match := installPath.FindStringSubmatch(path)
	if match == nil || path[0] == '/' {
		return "", false
	}
	return match[1], true
}
