package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
	"github.com/bundlec/bundlec/runtime/artifact"
)

// Owner is what runs from a working copy. Each server has copies of its own. The
// skills and hook packs of a bundle share one, in which only reviewed files stay.
type Owner struct {
	Kind   ir.Kind
	Bundle string
	Key    string // empty unless it is a server
}

func (o Owner) isServer() bool { return o.Kind == ir.KindMCPServer || o.Kind == ir.KindLSPServer }

// ownerDir returns the folder for an owner's copies of one folder of the artifact.
func (p *Project) ownerDir(o Owner, source string) string {
	// A server may have a copy of its bundle and another of its packages.
	part, _, _ := strings.Cut(source, "/")
	name := folderName(o.Bundle+"-skills", o.Bundle)
	if o.isServer() {
		name = folderName(o.Bundle+"-"+o.Key, o.Bundle, string(o.Kind), o.Key, part)
	}
	return filepath.Join(p.dir, workDir, name)
}

// Copy is a working copy in use. No process removes it before it is released.
type Copy struct {
	Dir string

	use        *flock.Flock
	disposable bool // A temporary artifact's copy is removed when it is released.
}

// LockFile returns the file that every user of the copy holds a shared flock on.
func (c *Copy) LockFile() string { return c.use.Path() }

// Versions returns Dir and the same folder of the owner's other copies. While a server
// runs from one of those, this copy has links to the files that it has stored there.
func (c *Copy) Versions() (dirs []string) {
	for _, version := range copiesIn(workingCopy(filepath.Dir(c.Dir)).ownerDir()) {
		dirs = append(dirs, version.files())
	}
	return dirs
}

// Release ends this use of the copy, which stays on disk for the next. It may be
// called more than once.
func (c *Copy) Release() {
	c.use.Close()
	if c.disposable {
		_ = os.RemoveAll(filepath.Dir(c.Dir)) // createDisposable removes what is left.
	}
}

// WorkingCopy returns a writable copy of one folder of the artifact, such as a
// bundle's. Every shipped file has just matched its digest, and so has what it is made
// from in the artifact. A server's copy also has the files that the server has
// added to any version.
func (p *Project) WorkingCopy(ctx context.Context, owner Owner, source string) (*Copy, error) {
	return p.WorkingCopyFor(ctx, owner, source, nil)
}

// WorkingCopyFor is WorkingCopy for a folder that an interpreter runs, unless that is nil.
func (p *Project) WorkingCopyFor(ctx context.Context, owner Owner, source string, interpreter *Interpreter) (*Copy, error) {
	folder, err := p.options.Artifact.Folder(source)
	if err == nil && interpreter != nil {
		folder, err = folder.For(interpreter.Environment)
	}
	if err != nil {
		return nil, err
	}
	version := versionOf(folder)
	if interpreter != nil { // The same files have other bytecode in another environment.
		version = tree.SumOf([]byte(version + interpreter.Environment)).Short()
	}
	dir := p.ownerDir(owner, source)
	disposable := p.options.TemporaryFor != ""
	if disposable {
		dir += "-draft"
	}
	if err := makeDir(dir); err != nil {
		return nil, err
	}
	c := &checkout{
		Project:     p,
		owner:       owner,
		ownerDir:    disk.RealPath(dir),
		source:      folder,
		want:        folder.Files,
		version:     version,
		interpreter: interpreter,
	}
	unlock, err := lock(ctx, c.ownerDir+".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	defer c.removeStaged()

	choose := c.choose
	if disposable {
		choose = c.createDisposable
	}
	chosen, err := choose(ctx)
	if err != nil {
		return nil, err
	}
	use, err := chosen.use()
	return &Copy{Dir: chosen.files(), use: use, disposable: disposable}, err
}

// checkout is one request for a working copy. It holds the owner's lock.
type checkout struct {
	*Project
	owner       Owner
	ownerDir    string
	source      *packed.Folder
	want        tree.Tree // its files
	version     string
	interpreter *Interpreter // nil for most copies
}

// choose returns a verified copy of the wanted version. It reuses one if it can.
func (c *checkout) choose(ctx context.Context) (workingCopy, error) {
	copies := copiesIn(c.ownerDir)
	for _, existing := range copies {
		if err := makeDir(existing.files()); err != nil { // Someone may have deleted the folder.
			return "", err
		}
	}
	candidates := slices.DeleteFunc(slices.Clone(copies), func(other workingCopy) bool { return other.version() != c.version })
	if len(candidates) > 0 {
		// An intact copy would hide damage to the artifact that every other machine would meet.
		if err := c.options.Artifact.VerifyFolder(ctx, c.source); err != nil {
			return "", err
		}
	}
	var chosen workingCopy
	for _, candidate := range candidates {
		if c.interpreter != nil && !c.restoreBytecode(ctx, candidate) {
			continue
		}
		if !c.owner.isServer() || !candidate.inUse() {
			chosen = candidate
		} else if c.canShare(ctx, candidate, copies) {
			return candidate, nil
		}
	}

	if chosen == "" {
		var err error
		if chosen, err = c.create(ctx); err != nil {
			return "", err
		}
		c.removeAbandoned(ctx)
	} else if err := c.repair(ctx, chosen); err != nil {
		return "", err
	}
	others := slices.DeleteFunc(copies, func(other workingCopy) bool { return other == chosen })
	if err := c.carryOver(ctx, chosen, others); err != nil {
		return "", fmt.Errorf("cannot bring along the files of an earlier working copy: %w", err)
	}
	if c.interpreter == nil || len(others) == 0 {
		return chosen, nil
	}
	found, err := chosen.compareNames(c.want)
	return chosen, errors.Join(err, c.setAsideCode(chosen, found))
}

// canShare reports whether a copy that another process of the server runs from can
// be used as it is: its shipped files are intact, and no other copy has anything newer.
func (c *checkout) canShare(ctx context.Context, running workingCopy, copies []workingCopy) bool {
	for _, other := range copies {
		if other == running {
			continue
		}
		found, err := other.compareNames(c.shippedFiles(other))
		newerThere := func(name string) bool { return isNewer(other.path(name), running.path(name)) }
		if err != nil || slices.ContainsFunc(found.added, newerThere) {
			return false
		}
	}
	problems, _, err := artifact.CompareFolder(ctx, running.files(), c.want)
	return err == nil && len(problems) == 0
}

// extract returns a staged copy with some of the wanted files, all verified.
func (c *checkout) extract(ctx context.Context, files tree.Tree) (workingCopy, error) {
	temp, err := os.MkdirTemp(c.ownerDir, tempPrefix)
	if err != nil {
		return "", err
	}
	staged := workingCopy(temp)
	return staged, c.options.Artifact.Extract(ctx, c.source, files, staged.files())
}

// removeStaged removes staged copies, including those of a checkout that was killed.
func (c *checkout) removeStaged() {
	for _, dir := range glob(c.ownerDir, tempPrefix+"*") {
		_ = os.RemoveAll(dir) // The next checkout tries again.
	}
}

func (c *checkout) create(ctx context.Context) (workingCopy, error) {
	staged, err := c.extract(ctx, c.want)
	if err != nil {
		return "", err
	}
	if err := staged.recordShipped(c.want); err != nil {
		return "", err
	}
	if c.interpreter != nil && c.options.TemporaryFor == "" { // Compiling all does not pay for one start.
		if err := c.compile(ctx, staged); err != nil {
			return "", err
		}
	}
	created := newCopyIn(c.ownerDir, c.version)
	return created, disk.Rename(string(staged), string(created))
}

// createDisposable makes a copy for a temporary artifact. It first removes the
// copies that killed processes have left.
func (c *checkout) createDisposable(ctx context.Context) (workingCopy, error) {
	for _, leftover := range copiesIn(c.ownerDir) {
		if !leftover.inUse() {
			_ = leftover.remove() // The next call tries again.
		}
	}
	return c.create(ctx)
}

// repair restores the shipped files in a copy of the wanted version.
func (c *checkout) repair(ctx context.Context, target workingCopy) error {
	if !disk.Exists(target.shippedList()) {
		if err := target.recordShipped(c.want); err != nil {
			return err
		}
	}
	found, err := target.compare(ctx, c.want)
	if err != nil {
		return err
	}
	if _, err := c.clean(target, found); err != nil {
		return err
	}
	if len(found.broken) == 0 {
		return nil
	}
	staged, err := c.extract(ctx, found.broken)
	if err != nil {
		return err
	}
	for _, file := range found.broken {
		if err := move(staged.path(file.Path), target.path(file.Path)); err != nil {
			return fmt.Errorf("cannot repair the working copy: %w", err)
		}
	}
	return nil
}

// clean takes out of a copy what must not run: altered files and, where skills and
// hook packs run, everything that was added. It returns the added names that remain.
func (c *checkout) clean(target workingCopy, found changes) (added []string, err error) {
	reason := "shipped files were changed in a working copy, and are set aside"
	if !disk.Exists(target.shippedList()) { // See shippedFiles.
		reason = "an earlier version's files differ from this version's, and are set aside in case they hold data"
	}
	if err := c.setAside(reason, target.files(), found.altered); err != nil {
		return nil, err
	}
	if c.owner.isServer() {
		return target.removeLinksToOtherCopies(found.added)
	}
	for _, name := range found.regenerable {
		if err := os.RemoveAll(target.path(name)); err != nil {
			return nil, err
		}
	}
	return nil, c.setAside("files were added where skills and hook packs run, and are set aside", target.files(), found.added)
}
