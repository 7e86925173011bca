// Package launcher understands the commands that download a program and run it, such
// as npx, uvx and docker run.
//
// If an Ecosystem recognizes a launcher, the vendor pass pins its packages and puts
// them in the artifact. Of any other, package floating says whether its code can change.
package launcher

import (
	"context"
	"fmt"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// Ecosystem is a package manager whose packages can be pinned and vendored. It runs
// no package's code. The trees that it is given come from a lock, which anyone can
// edit, so it checks them.
type Ecosystem interface {
	Wording() Wording
	// Owns reports whether a tree is of this ecosystem.
	Owns(packages *ir.Packages) bool
	// Recognize returns the launcher that starts a server, given the files of the
	// server's bundle. It returns nil if the server downloads none of this ecosystem's
	// packages, and an UnpinnableError if it does but nothing can stand in for it.
	Recognize(s *ir.Server, bundle tree.Tree) (Launcher, error)
	// Pack fetches a tree's packages, and passes each archive to store, perhaps from several
	// goroutines. It returns the tree as it is installed: the layout of what comes from
	// those archives, and the loose files that come from none. Both are relative to its root.
	Pack(ctx context.Context, packages *ir.Packages, store func(archive tree.File)) (layout packed.Layout, loose tree.Tree, err error)
	// Warnings names the packages that may not work as they are installed. The user
	// is what needs them, such as `server "github"`. It is called after Pack, and may use what that read.
	Warnings(packages *ir.Packages, pos diag.Pos, user string) diag.List
}

// PlatformsOrDefault returns the declared platforms, or else a fixed list: never the
// building machine's own, which would change the artifact.
func PlatformsOrDefault(declared []string) []string {
	if len(declared) > 0 {
		return declared
	}
	return []string{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64", "windows/amd64"}
}

// Wording is what diagnostics say of an ecosystem.
type Wording struct {
	Name string // as in "the npm packages"
	// Pinnable describes the launchers that can be pinned, to follow "launch".
	Pinnable string
	// FetchAdvice is the fix for packages that could not be resolved or fetched.
	FetchAdvice string
}

// Requirement is a set of packages that something asks for.
type Requirement interface {
	// Request identifies it in the lock. A tree for another request is stale.
	Request() string
	// Resolve chooses the versions that would be installed today.
	Resolve(ctx context.Context) (*ir.Packages, error)
}

// Launcher is a command line that downloads packages and runs a program of theirs.
type Launcher interface {
	Requirement
	// Replacement returns the command and arguments that run the program from the
	// installed tree, whose root is ${packages}. If it cannot fetch a package that it has
	// to read, it returns the error along with as much as the tree alone tells.
	Replacement(ctx context.Context, packages *ir.Packages) ([]template.Template, error)
}

// RefusedError says that packages were fetched, but are unsafe or past a limit.
type RefusedError struct{ error }

// Refuse returns err as a RefusedError.
func Refuse(err error) error { return RefusedError{err} }

// NotInstalledError says that resolving needs a program that this machine lacks.
type NotInstalledError struct{ Program string }

func (e NotInstalledError) Error() string { return e.Program + " is not installed" }

// UnpinnableError explains why a launcher or a tree has to stay as it is.
type UnpinnableError struct {
	Reason string
	// Fix is empty if the remedy is to launch something else.
	Fix string
}

func (e UnpinnableError) Error() string { return e.Reason }

// Unpinnablef returns an UnpinnableError with a formatted reason.
func Unpinnablef(format string, args ...any) error {
	return UnpinnableError{Reason: fmt.Sprintf(format, args...)}
}
