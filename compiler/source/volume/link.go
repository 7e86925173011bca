package volume

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/tree"
)

// link puts what a link leads to in its place.
func (w *walker) link(dir Dir, name string, p place) {
	c, err := seek(w.root, p.path)
	if err == nil {
		defer c.close()
		err = w.checkTarget(c)
	}
	switch {
	case err != nil:
		var target []byte
		if p.Size <= MaxPath {
			target, _ = dir.Read(p.Entry) // only to improve the message
		}
		fix := "point it at a file of the same source, or leave it out with exclude_files"
		if errors.Is(err, errEscapes) {
			fix = "use a relative link, and declare a source that holds both ends, with subdir for the plugin; or leave it out with exclude_files"
		}
		w.diags.Add(diag.Errorf(w.pos(name), "bad-symlink", "the symlink %q to %.200q cannot be followed: %v", name, target, err).WithFix("%s", fix))
	case c.at().Kind == Folder:
		w.folder(c.dir(), name, c.at().path, "")
	default:
		w.leaf(c.dir(), name, c.at())
	}
}

// checkTarget makes sure that a link is no way round the rules: its target,
// and each folder above that, is something we would take.
func (w *walker) checkTarget(c *cursor) error {
	if slices.ContainsFunc(w.open, func(dir string) bool { return tree.Within(dir, c.at().path) }) {
		return errLoops
	}
	var reason string
	for _, p := range c.trail {
		var search bool
		switch name, inside := w.ownName(p); {
		case tree.Within(w.base, p.path): // the declaration chose this folder
		case inside:
			reason, search = w.filter.judge(name, p.Entry, reason)
		default:
			reason = defaultReason(p.Entry)
		}
		if reason != "" && (!search || p == c.at()) {
			return fmt.Errorf("it leads to %q, which is left out (%s)", p.path, reason)
		}
	}
	return nil
}
