package volume

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"

	"github.com/bundlec/bundlec/compiler/config"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/tree"
)

// eagerBytes is how much of a bundle is read while it is still being listed.
// The rest waits until the whole is known to be within the limits.
const eagerBytes = 32 << 20

// maxSeen limits all entries, those left out included, since links can multiply them.
const maxSeen = 3 * tree.MaxFiles

// ErrChanged is what a Dir returns when an entry is no longer as it was listed.
var ErrChanged = errors.New("it changed while it was being read")

// Request says which files of a source make a bundle.
type Request struct {
	Bundle           string
	Subdir           string
	Pos              diag.Pos // where Subdir was declared
	Include, Exclude config.Words
}

// Collect reads a bundle from the source at root. The result is nil if there
// is nothing to parse; with other errors it has the files that could be read.
func Collect(root Dir, req Request) (*Result, diag.List) {
	c, err := seekFolder(root, req.Subdir)
	if submodule, ok := errors.AsType[SubmoduleError](err); ok {
		return nil, diag.List{submodule.At(req.Pos, fmt.Sprintf("%q, or a folder above it,", req.Subdir))}
	}
	if err != nil {
		return nil, diag.List{diag.Errorf(req.Pos, "bad-subdir", "the folder %q cannot be used: %v", req.Subdir, err).
			WithFix("%s", subdirAdvice(root, req.Subdir))}
	}
	defer c.close()
	w := &walker{
		root: root, bundle: req.Bundle, base: c.at().path,
		filter: filter{newPatterns(req.Include), newExclusions(req.Exclude)},
	}
	w.folder(c.dir(), ".", w.base, "")
	if w.overLimit {
		return nil, w.diags
	}
	for _, f := range w.deferred {
		w.readDeferred(f)
	}
	files := tree.New(w.files...)
	if a, b, found := files.Clash(); found {
		return nil, append(w.diags, diag.Errorf(w.pos(b), "path-clash", "%q and %q cannot both exist on a file system that ignores case or Unicode form", a, b).
			WithFix("rename one, or leave it out with exclude_files"))
	}
	return &Result{files, w.leftOut, w.filter, w.links, w.stored, w.modeUnknown}, append(w.diags, w.filter.unused(w.seen, w.leftOut)...)
}

// subdirAdvice offers the folders beside one that cannot be used.
func subdirAdvice(root Dir, subdir string) string {
	const general = "name a folder inside the source, relative to its root"
	parent, name := path.Split(path.Clean(subdir))
	c, err := seekFolder(root, parent)
	if err != nil {
		return general
	}
	defer c.close()
	entries, _ := c.dir().List() // What cannot be listed is not offered.
	var folders []string
	for _, e := range entries {
		if e.Kind == Folder && !LeftOut(e.Name) {
			folders = append(folders, e.Name)
		}
	}
	if len(folders) == 0 {
		return general
	}
	return general + "; " + diag.Suggest(name, folders)
}

// walker collects one bundle. Its methods take an entry's name, which is its
// path in the bundle. That differs from its path in the source if a link led to it.
type walker struct {
	root   Dir
	bundle string
	base   string // the path in the source of the bundle's root
	filter filter

	open        []string // the source paths of the folders being walked, to notice loops
	entries     int
	size        int64
	overLimit   bool
	files       []tree.File
	stored      []tree.File // see Result
	modeUnknown []string    // see Result
	deferred    []deferredFile
	leftOut     []ir.Omission
	links       []innerLink
	seen        []string // the name of every entry, left out or not
	diags       diag.List
}

type deferredFile struct {
	name string
	pathEntry
}

func (w *walker) pos(name string) diag.Pos { return diag.Pos{Bundle: w.bundle, File: name} }

// folder walks dir. If inherited is set, the folder is left out for that
// reason, and is walked only for what include_files brings back.
func (w *walker) folder(dir Dir, name, sourcePath, inherited string) {
	entries, err := dir.List()
	if err != nil {
		w.unreadable(name, err)
		return
	}
	if name != "." && isArtifact(dir, entries) {
		w.omit(name, ownOutput)
		return
	}
	w.open = append(w.open, sourcePath)
	defer func() { w.open = w.open[:len(w.open)-1] }()
	for _, e := range entries {
		if w.overLimit {
			return
		}
		w.entry(dir, join(name, e.Name), pathEntry{join(sourcePath, e.Name), e}, inherited)
	}
}

// directName returns the name that an entry has in the bundle when no link leads to it.
func (w *walker) directName(p pathEntry) (name string, inside bool) {
	if w.base == "." {
		return p.path, true
	}
	if !tree.Within(p.path, w.base) || p.path == w.base {
		return "", false
	}
	return p.path[len(w.base)+1:], true
}

// join is path.Join without the cleaning, which would hide a bad name.
func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

func (w *walker) entry(dir Dir, name string, p pathEntry, inherited string) {
	w.seen = append(w.seen, name)
	if len(w.seen) > maxSeen {
		w.exceedLimit(name, "the bundle's folders hold more than the limit of %d entries, counting those left out", maxSeen)
		return
	}
	reason, search := w.filter.reasonToLeaveOut(name, p.Entry, inherited)
	if own, inside := w.directName(p); inside && own != name && w.filter.excludes(own) {
		reason, search = excluded, false // A link to its folder does not bring it back.
	}
	if reason != "" && !search {
		w.omit(name, reason)
		return
	}
	// Folders count too: a few links can multiply them without adding a file.
	w.entries++
	if w.entries > tree.MaxFiles {
		w.exceedLimit(name, "the bundle has more than the limit of %d files and folders", tree.MaxFiles)
		return
	}
	if err := checkPath(name); err != nil {
		w.diags.Add(diag.Errorf(w.pos(path.Dir(name)), "bad-path", "%.300q cannot be in a bundle: %v", name, err).
			WithFix("rename it, or leave it out with exclude_files"))
		return
	}
	switch p.Kind {
	case Folder:
		sub, err := dir.Open(p.Name)
		if err != nil {
			w.unreadable(name, err)
			return
		}
		defer sub.Close()
		w.folder(sub, name, p.path, reason)
	case Link:
		w.link(dir, name, p)
	default:
		w.file(dir, name, p)
	}
}

// checkPath adds to tree.CheckPath the lengths that file systems accept.
func checkPath(name string) error {
	const maxBase = 255
	if len(name) > tree.MaxPath || len(path.Base(name)) > maxBase {
		return fmt.Errorf("it is longer than the limit of %d bytes for a name or %d for a path", maxBase, tree.MaxPath)
	}
	return tree.CheckPath(name)
}

func (w *walker) omit(name, reason string) {
	w.leftOut = append(w.leftOut, ir.Omission{Path: name, Reason: reason})
}

func (w *walker) file(dir Dir, name string, p pathEntry) {
	switch {
	case p.Kind == Submodule:
		w.diags.Add(diag.Errorf(w.pos(name), "git-submodule", "%q is a git submodule, whose files the source does not hold", name).
			WithFix("leave it out with exclude_files, or clone with --recurse-submodules and name that folder"))
	case p.Kind == Special:
		w.diags.Add(diag.Errorf(w.pos(name), "special-file", "%q is a device, socket or pipe", name).
			WithFix("remove it, or leave it out with exclude_files"))
	case p.Size > tree.MaxFileSize:
		w.exceedLimit(name, "%q is larger than the limit of %d MiB", name, tree.MaxFileSize>>20)
	case w.size+p.Size > tree.MaxTreeSize:
		w.exceedLimit(name, "with %q the bundle is larger than the limit of %d MiB", name, tree.MaxTreeSize>>20)
	case w.size+p.Size > eagerBytes:
		w.size += p.Size
		w.deferred = append(w.deferred, deferredFile{name, p})
	default:
		w.size += p.Size
		w.read(dir, name, p.Entry)
	}
}

func (w *walker) exceedLimit(name, format string, args ...any) {
	w.overLimit = true
	w.diags.Add(diag.Errorf(w.pos(name), "source-too-large", format, args...).
		WithFix("leave out what the plugin does not need with exclude_files"))
}

func (w *walker) readDeferred(f deferredFile) {
	c, err := seekFolder(w.root, path.Dir(f.path))
	if err != nil {
		w.unreadable(f.name, err)
		return
	}
	defer c.close()
	w.read(c.dir(), f.name, f.Entry)
}

func (w *walker) read(dir Dir, name string, e Entry) {
	data, err := dir.Read(e)
	switch {
	case err != nil:
		w.unreadable(name, err)
	case isLFSPointer(data):
		w.diags.Add(diag.Errorf(w.pos(name), "git-lfs-pointer", "%q is a Git LFS pointer, not the file that it stands for", name).
			WithFix("leave it out with exclude_files, or run `git lfs pull` in a clone and name that folder"))
	default:
		if converter, ok := dir.(Converter); ok {
			if converted := converter.Convert(e.Name, data); !bytes.Equal(converted, data) {
				w.stored, data = append(w.stored, tree.NewFile(name, data, e.Executable)), converted
			}
		}
		w.files = append(w.files, tree.NewFile(name, data, e.Executable))
		if e.ModeUnknown {
			w.modeUnknown = append(w.modeUnknown, name)
		}
	}
}

func isLFSPointer(data []byte) bool {
	const maxPointerSize = 1024
	return len(data) < maxPointerSize && bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/")) &&
		bytes.Contains(data, []byte("\noid sha256:"))
}

func (w *walker) unreadable(name string, err error) {
	if submodule, ok := errors.AsType[SubmoduleError](err); ok {
		w.diags.Add(submodule.At(w.pos(name), strconv.Quote(name)).WithFix("%s\nif the plugin does not need it, leave it out with exclude_files", submodule.Fix))
		return
	}
	if errors.Is(err, ErrChanged) || errors.Is(err, fs.ErrNotExist) {
		w.diags.Add(diag.Errorf(w.pos(name), "source-changed", "%q changed while it was being read", name).
			WithFix("try again once nothing is writing to the source"))
		return
	}
	w.diags.Add(diag.Errorf(w.pos(name), "unreadable-file", "%q cannot be read: %v", name, disk.Cause(err)).
		WithFix("make it readable, or leave it out with exclude_files"))
}
