package state

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
	"github.com/bundlec/bundlec/runtime/artifact"
)

// workingCopy is the folder of one writable copy of a folder of the artifact. Its
// name is the version of what was copied and a random suffix, and it holds:
//
//	files/          the copy itself
//	shipped.json    the list of the files that came from the artifact
//	bytecode.json   the list of those that an Interpreter compiled, if it has one
//	use.lock        shared by every process that runs from the copy
type workingCopy string

const shippedListName = "shipped.json"

func newCopyIn(ownerDir, version string) workingCopy {
	return workingCopy(filepath.Join(ownerDir, version+"."+strings.ToLower(rand.Text()[:6])))
}

func copiesIn(ownerDir string) []workingCopy {
	var copies []workingCopy
	for _, dir := range glob(ownerDir, "*.*") {
		copies = append(copies, workingCopy(dir))
	}
	return copies
}

// versionOf identifies the contents of a folder of an artifact, however they are stored.
func versionOf(folder *packed.Folder) string {
	return folder.Files.Prefixed(folder.Dir).Digest().Short()
}

func (c workingCopy) version() string {
	version, _, _ := strings.Cut(filepath.Base(string(c)), ".")
	return version
}

func (c workingCopy) ownerDir() string { return filepath.Dir(string(c)) }

func (c workingCopy) files() string { return filepath.Join(string(c), "files") }

// path returns the place of a slash-separated name among the copy's files.
func (c workingCopy) path(name string) string { return filepath.Join(c.files(), name) }

func (c workingCopy) shippedList() string { return filepath.Join(string(c), shippedListName) }

func (c workingCopy) useLock() *flock.Flock { return flock.New(filepath.Join(string(c), "use.lock")) }

// inUse reports whether a process may be running from the copy. The answer holds
// only while the caller has the owner's lock.
func (c workingCopy) inUse() bool {
	use := c.useLock()
	defer use.Close()
	unused, _ := use.TryLock() // A copy that cannot be locked counts as in use.
	return !unused
}

// use marks the copy as in use until the lock is closed.
func (c workingCopy) use() (*flock.Flock, error) {
	if err := os.Chtimes(string(c), time.Time{}, time.Now()); err != nil {
		return nil, err
	}
	use := c.useLock()
	return use, use.RLock()
}

func (c workingCopy) recordShipped(shipped tree.Tree) error {
	return c.record(shippedListName, shipped)
}

// record writes a list of files as a manifest, whose digest reveals any damage to it.
func (c workingCopy) record(name string, files tree.Tree) error {
	encoded, err := new(manifest.Manifest).Encode(files)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(string(c), name), encoded, 0o600)
}

func (c workingCopy) shipped() (tree.Tree, error) {
	return manifest.ReadFiles(os.DirFS(string(c)), shippedListName)
}

// remove deletes the copy. It is renamed first, so that an interrupted removal
// leaves nothing that looks like a copy.
func (c workingCopy) remove() error {
	temp, err := os.MkdirTemp(c.ownerDir(), tempPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	return os.Rename(string(c), filepath.Join(temp, "copy"))
}

// linksToOtherCopy reports whether a path is a link into another copy of the same owner.
func (c workingCopy) linksToOtherCopy(link string) bool {
	return linksInto(link, c.ownerDir()) && !linksInto(link, string(c))
}

// changes is how a copy differs from what was shipped. Each name is slash-separated,
// and one that names a folder stands for all that is in it.
type changes struct {
	// altered is what has taken the place of a shipped file or folder, and the
	// journals that hold changes to a shipped database.
	altered []string
	// added is what was stored beside the shipped files.
	added []string
	// regenerable is the added dependencies and caches, which their owner can make again.
	regenerable []string
	// broken is the shipped files that are missing or altered, or have another mode.
	broken tree.Tree
}

func (c workingCopy) compare(ctx context.Context, shipped tree.Tree) (found changes, err error) {
	problems, hasOthers, err := artifact.CompareFolder(ctx, c.files(), shipped)
	if hasOthers { // Most copies have none, and every start would wait for them to be listed again.
		found, err = c.compareNames(shipped)
	}
	for _, problem := range problems {
		file, _ := shipped.Lookup(problem.Path)
		found.broken = append(found.broken, file)
		if problem.Fault == artifact.Changed {
			found.altered = append(found.altered, problem.Path)
		}
	}
	return found, err
}

// compareNames is the part of compare that reads no file.
func (c workingCopy) compareNames(shipped tree.Tree) (found changes, err error) {
	err = fs.WalkDir(os.DirFS(c.files()), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case shipped.IsDir(name) && entry.IsDir():
			return nil
		case shipped.Has(name):
		case shipped.IsDir(name), isJournal(name, shipped.Has):
			found.altered = append(found.altered, name)
		case c.isRegenerable(name):
			found.regenerable = append(found.regenerable, name)
		case entry.Name() == "node_modules" && entry.IsDir():
			return nil // It holds data, perhaps beside packages.
		default:
			found.added = append(found.added, name)
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return found, err
}

// isRegenerable reports whether something that was added holds dependencies or a
// cache. Those are made for one version, and would be stale in the next.
func (c workingCopy) isRegenerable(name string) bool {
	base := path.Base(name)
	if tree.IsLitter(base) || base == ".venv" || base == ".cache" {
		return true
	}
	if disk.Exists(c.path(name+"/pyvenv.cfg")) || disk.Exists(c.path(name+"/CACHEDIR.TAG")) {
		return true
	}
	parent := path.Dir(name)
	if strings.HasPrefix(path.Base(parent), "@") { // the folder of a scope's packages
		parent = path.Dir(parent)
	}
	return (base == "node_modules" || path.Base(parent) == "node_modules") && holdsOnlyPackages(c.path(name))
}

// holdsOnlyPackages reports whether node_modules, or something in it, is nothing but packages and
// npm's own files such as .bin. It may also hold what a server stored in a package that is no longer shipped.
func holdsOnlyPackages(dir string) bool {
	if base := filepath.Base(dir); base != "node_modules" && base[0] != '@' {
		return base[0] == '.' || disk.Exists(filepath.Join(dir, "package.json")) || disk.Exists(filepath.Join(dir, "index.js"))
	}
	return !slices.ContainsFunc(list(dir), func(name string) bool { return !holdsOnlyPackages(filepath.Join(dir, name)) })
}

// removeLinksToOtherCopies returns the added names that remain afterwards.
func (c workingCopy) removeLinksToOtherCopies(added []string) ([]string, error) {
	var errs []error
	for _, name := range added {
		errs = append(errs, filepath.WalkDir(c.path(name), func(file string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type() == fs.ModeSymlink && c.linksToOtherCopy(file) {
				return removeLink(file)
			}
			return nil // We made no link in a folder that we cannot read.
		}))
	}
	return slices.DeleteFunc(added, func(name string) bool { return !disk.Exists(c.path(name)) }), errors.Join(errs...)
}
