package volume

import (
	"bytes"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
)

// Result is a bundle's files, and what was left out.
type Result struct {
	Files   tree.Tree
	LeftOut []ir.Omission

	filter filter
	links  []innerLink
	// stored has the files whose line endings were converted, as the source stores them.
	stored []tree.File
	// modeUnknown has the files of which the source cannot say whether they are executable.
	modeUnknown []string
}

// innerLink is a symlink whose target is in the bundle too. Both are paths in the bundle.
type innerLink struct{ name, target string }

// KeepLineEndingsOf undoes the conversion of line endings if that gives the files a locked
// digest. Earlier releases ignored eol=crlf, and their locks must go on giving the same files.
func (r *Result) KeepLineEndingsOf(locked tree.Sum) {
	if stored := r.Files.With(r.stored...); len(r.stored) > 0 && stored.Digest() == locked {
		r.Files = stored
	}
}

// KeepModesOf takes from a lock's entry the executable bits that the source cannot give.
//
// The entry lists what is executable in the build, which lacks excluded components and
// follows the patches. If only that sets its digest apart, the digest proves another
// choice right: that the other scripts are executable too, or that nothing is.
func (r *Result) KeepModesOf(locked *lockfile.Bundle) {
	unknown := r.Files.Only(r.modeUnknown)
	if len(unknown) == 0 {
		return
	}
	filesWhere := func(isExecutable func(tree.File) bool) tree.Tree {
		for i, f := range unknown {
			unknown[i].Executable = isExecutable(f)
		}
		return r.Files.With(unknown...)
	}
	isListed := func(f tree.File) bool { return locked.Executables[f.Path] != "" }
	isListedOrScript := func(f tree.File) bool { return isListed(f) || bytes.HasPrefix(f.Data, []byte("#!")) }
	for _, files := range []tree.Tree{r.Files, filesWhere(isListedOrScript)} {
		if files.Digest() == locked.Digest {
			r.Files = files
			return
		}
	}
	r.Files = filesWhere(isListed)
}

// ReasonToLeaveOut returns why a file is not in the bundle, or would not be if the
// source had it. Otherwise it returns "".
func (r *Result) ReasonToLeaveOut(file string) (reason string) {
	if r.Files.Has(file) {
		return ""
	}
	for _, o := range r.LeftOut {
		if tree.Within(file, o.Path) {
			return o.Reason
		}
	}
	name := "."
	for segment := range strings.SplitSeq(file, "/") {
		name = join(name, segment)
		e := Entry{Name: segment}
		if name != file {
			e.Kind = Folder
		}
		var search bool
		if reason, search = r.filter.reasonToLeaveOut(name, e, reason); reason != "" && !search {
			break
		}
	}
	return reason
}

// LinkTarget returns the file of the bundle that a symlink leads to from a path, or "".
func (r *Result) LinkTarget(file string) string {
	for _, link := range r.links {
		if tree.Within(file, link.name) {
			return link.target + file[len(link.name):]
		}
	}
	return ""
}

// Copies returns the paths at which the bundle has a file: its own, and those that symlinks give it.
func (r *Result) Copies(file string) []string {
	copies := []string{file}
	for _, link := range r.links {
		if rest, ok := strings.CutPrefix(file+"/", link.target+"/"); ok {
			if name := strings.TrimSuffix(link.name+"/"+rest, "/"); r.ReasonToLeaveOut(name) == "" {
				copies = append(copies, name)
			}
		}
	}
	return copies
}
