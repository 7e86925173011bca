package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// Fault is a way in which a file differs from the manifest.
type Fault string

// The faults.
const (
	Changed     Fault = "changed" // other contents, or no longer a regular file
	Missing     Fault = "missing"
	Added       Fault = "added"
	ModeChanged Fault = "mode changed" // the executable bit
)

// Problem is one file that differs from the manifest.
type Problem struct {
	Path  string `json:"path"`
	Fault Fault  `json:"fault"`
}

const restoreAdvice = "run `bundlec build` to restore it"

// Problems is sorted by path. As an error it names the first few.
type Problems []Problem

func (p Problems) Error() string {
	const shown = 5
	var list []string
	for _, problem := range p {
		list = append(list, fmt.Sprintf("%s (%s)", text.Line(problem.Path), problem.Fault))
	}
	return "the artifact does not match its digests: " + text.JoinFirst(list, shown) + "; " + p.Advice()
}

// Advice says how to fix the problems. A build deletes no file that it did not write.
func (p Problems) Advice() string {
	if slices.ContainsFunc(p, func(problem Problem) bool { return problem.Fault == Added }) {
		return "move out what was added, and " + restoreAdvice
	}
	return restoreAdvice
}

// Verify reads every byte of the artifact and returns each difference from the
// manifest, apart from files such as .DS_Store. An error means that it could not
// finish the comparison.
func (a *Artifact) Verify(ctx context.Context) (Problems, error) {
	files, err := a.Files()
	if err != nil {
		return nil, err
	}
	var problems Problems
	err = a.origin.use(func(root *os.Root) (err error) {
		problems, _, err = compare(ctx, root, files, everything)
		return err
	})
	if (err != nil || len(problems) > 0) && a.origin.moved() {
		return nil, ErrReplaced
	}
	return problems, err
}

// scope says whether a file that the manifest does not list is a problem.
type scope int

const (
	listedOnly scope = iota
	everything
)

// comparison checks a folder against the files that it should hold. It follows
// no link, and opens each folder once, so that opening a file takes one system call.
type comparison struct {
	ctx     context.Context
	want    tree.Tree
	scope   scope
	workers *errgroup.Group

	hasOthers atomic.Bool

	mu       sync.Mutex
	seen     map[string]bool
	problems Problems
}

// compare checks the folder root against want. It also reports whether it passed over
// something that is outside the scope.
func compare(ctx context.Context, root *os.Root, want tree.Tree, scope scope) (_ Problems, hasOthers bool, _ error) {
	c := &comparison{want: want, scope: scope, seen: make(map[string]bool, len(want))}
	c.workers, c.ctx = errgroup.WithContext(ctx)
	c.workers.SetLimit(4 * runtime.GOMAXPROCS(0)) // A processor that finishes a folder then has another waiting.
	c.workers.Go(func() error { return c.folder(root, ".") })
	if err := c.workers.Wait(); err != nil {
		return nil, false, err
	}
	for _, f := range want {
		if !c.seen[f.Path] {
			c.problems = append(c.problems, Problem{f.Path, Missing})
		}
	}
	slices.SortFunc(c.problems, func(a, b Problem) int { return cmp.Compare(a.Path, b.Path) })
	return c.problems, c.hasOthers.Load(), nil
}

// descend compares the folder dir, which is in parent, on another worker if one is free.
func (c *comparison) descend(parent *os.Root, dir string) error {
	here, err := parent.OpenRoot(path.Base(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot list %s: %w", dir, err)
	}
	compareBelow := func() error {
		defer here.Close()
		return c.folder(here, dir)
	}
	if c.workers.TryGo(compareBelow) {
		return nil
	}
	return compareBelow()
}

func (c *comparison) folder(here *os.Root, dir string) error {
	entries, err := fs.ReadDir(here.FS(), ".")
	if err != nil {
		return fmt.Errorf("cannot list %s: %w", dir, err)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		want, listed := c.want.Lookup(name)
		switch {
		case listed && entry.Type().IsRegular():
			err = c.file(here, want)
		case listed:
			c.record(name, Changed)
		case entry.IsDir() && (c.scope == everything || c.want.IsDir(name)):
			err = c.descend(here, name)
		case c.scope == listedOnly:
			c.hasOthers.Store(true)
		case manifest.IsSignature(name) && entry.Type().IsRegular():
		case name != manifest.FileName && !manifest.IsLitter(name):
			c.record(name, Added)
		}
		if err := cmp.Or(err, c.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) file(folder *os.Root, want tree.File) error {
	f, info, err := openRegular(folder, path.Base(want.Path))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", want.Path, err)
	}
	defer f.Close()
	// The limit saves the read that would find the end.
	sum, err := tree.ReadSum(io.LimitReader(f, info.Size()))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", want.Path, err)
	}
	var fault Fault
	switch {
	case sum != want.Sum:
		fault = Changed
	case runtime.GOOS != "windows" && tree.IsExecutable(info.Mode()) != want.Executable:
		fault = ModeChanged
	}
	c.record(want.Path, fault)
	return nil
}

// record notes that a path exists, and its fault if it has one.
func (c *comparison) record(path string, fault Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen[path] = true
	if fault != "" {
		c.problems = append(c.problems, Problem{path, fault})
	}
}
