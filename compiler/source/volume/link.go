package volume

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/tree"
)

// link puts what a link leads to in its place.
func (w *walker) link(dir Dir, name string, p pathEntry) {
	c, err := seek(w.root, p.path)
	if err == nil {
		defer c.close()
		err = w.checkTarget(c)
		if target, inside := w.directName(c.at()); inside {
			w.links = append(w.links, innerLink{name, target})
		}
	}
	switch {
	case err != nil:
		var target []byte
		if p.Size <= tree.MaxPath {
			target, _ = dir.Read(p.Entry) // The target only improves the message.
		}
		fix := "point it at a file of the same source, or leave it out with exclude_files"
		if errors.Is(err, errEscapes) {
			fix = "use a relative link, and name a source that holds both ends, with subdir for the plugin; or leave it out with exclude_files"
		}
		w.diags.Add(diag.Errorf(w.pos(name), "bad-symlink", "the symlink %q to %.200q cannot be followed: %v", name, target, err).WithFix("%s", fix))
	case c.at().Kind == Folder:
		w.folder(c.dir(), name, c.at().path, "")
	default:
		w.file(c.dir(), name, c.at())
	}
}

// checkTarget keeps a link from bringing in what the rules leave out. It checks the
// target and each folder above it.
func (w *walker) checkTarget(c *cursor) error {
	if slices.ContainsFunc(w.open, func(dir string) bool { return tree.Within(dir, c.at().path) }) {
		return errLoops
	}
	var reason string
	for _, p := range c.trail {
		var search bool
		switch name, inside := w.directName(p); {
		case tree.Within(w.base, p.path): // The declaration names this folder.
		case inside:
			reason, search = w.filter.reasonToLeaveOut(name, p.Entry, reason)
		default:
			reason = defaultReason(p.Entry)
		}
		if reason != "" && (!search || p == c.at()) {
			return fmt.Errorf("it leads to %q, which is left out (%s)", p.path, reason)
		}
	}
	return nil
}
