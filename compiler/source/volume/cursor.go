package volume

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/bundlec/bundlec/ir/tree"
)

// maxHops is how many links one path may pass through, as on Linux.
const maxHops = 40

var (
	errEscapes = errors.New("it leads out of the source")
	errLoops   = errors.New("it leads back to itself")
	errMissing = missingError{}
)

type missingError struct{}

func (missingError) Error() string        { return "it leads to nothing" }
func (missingError) Is(target error) bool { return target == fs.ErrNotExist }

// pathEntry is an entry together with its path from the root, free of links.
type pathEntry struct {
	path string
	Entry
}

// cursor is a position in a source. It keeps the folders above it open, so
// that ".." needs no help from the system.
type cursor struct {
	dirs  []Dir       // dirs[0] is the root, which the cursor does not own
	trail []pathEntry // trail[i] is an entry of dirs[i]; the last is the current entry
}

// seek follows name from root, resolving links without ever leaving it.
// The caller closes the cursor.
func seek(root Dir, name string) (*cursor, error) {
	c := &cursor{dirs: []Dir{root}}
	if err := c.follow(name); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *cursor) follow(name string) error {
	pending, err := splitRelative(name)
	if err != nil {
		return err
	}
	hops := 0
	for len(pending) > 0 {
		if err := c.step(pending[0]); err != nil {
			return err
		}
		pending = pending[1:]
		if c.at().Kind != Link {
			continue
		}
		hops++
		if hops > maxHops {
			return errLoops
		}
		target, err := c.read()
		if err != nil {
			return err
		}
		segments, err := splitRelative(string(target))
		if err != nil {
			return err
		}
		// The target is followed from the link's folder.
		c.trail = c.trail[:len(c.trail)-1]
		pending = append(segments, pending...)
	}
	return nil
}

func splitRelative(name string) ([]string, error) {
	if path.IsAbs(name) || strings.Contains(name, `\`) {
		return nil, errEscapes
	}
	return strings.Split(name, "/"), nil
}

func (c *cursor) step(segment string) error {
	switch at := c.at(); {
	case at.Kind == Submodule:
		return fmt.Errorf("it lies in the git submodule %q, which is not fetched", at.path)
	case at.Kind != Folder:
		return errMissing
	case segment == "" || segment == ".":
		return nil
	case segment == "..":
		if len(c.trail) == 0 {
			return errEscapes
		}
		c.dir().Close()
		c.dirs, c.trail = c.dirs[:len(c.dirs)-1], c.trail[:len(c.trail)-1]
		return nil
	}
	e, err := c.dir().Stat(segment)
	if errors.Is(err, fs.ErrNotExist) && !norm.NFD.IsNormalString(segment) {
		// A config's text is in NFC, but names that were made on a Mac may be in NFD.
		segment = norm.NFD.String(segment)
		e, err = c.dir().Stat(segment)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return errMissing
	}
	if err != nil {
		return err
	}
	if e.Kind == Folder {
		dir, err := c.dir().Open(segment)
		if err != nil {
			return err
		}
		c.dirs = append(c.dirs, dir)
	}
	c.trail = append(c.trail, pathEntry{path.Join(c.at().path, segment), e})
	return nil
}

func (c *cursor) at() pathEntry {
	if len(c.trail) == 0 {
		return pathEntry{".", Entry{Kind: Folder}}
	}
	return c.trail[len(c.trail)-1]
}

// dir returns the current entry if it is a folder, and otherwise the folder that holds it.
func (c *cursor) dir() Dir { return c.dirs[len(c.dirs)-1] }

func (c *cursor) read() ([]byte, error) {
	switch at := c.at(); {
	case at.Kind != File && at.Kind != Link:
		return nil, errors.New("it is not a file")
	case at.Kind == Link && at.Size > tree.MaxPath:
		return nil, fmt.Errorf("its target is longer than the limit of %d bytes", tree.MaxPath)
	case at.Size > tree.MaxFileSize:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", tree.MaxFileSize>>20)
	}
	return c.dir().Read(c.at().Entry)
}

func (c *cursor) close() {
	for _, dir := range c.dirs[1:] {
		dir.Close()
	}
}

// ReadFile returns one file of a source, following links that stay inside it.
func ReadFile(root Dir, name string) ([]byte, error) {
	c, err := seek(root, name)
	if err != nil {
		return nil, err
	}
	defer c.close()
	if reason := defaultReason(c.at().Entry); reason != "" && reason != ignored {
		return nil, fmt.Errorf("it leads to %q, which is left out (%s)", c.at().path, reason)
	}
	return c.read()
}

// Sub returns a folder of a source as a source of its own. The caller calls
// release when it has finished with it.
func Sub(root Dir, name string) (sub Dir, release func(), err error) {
	c, err := seekFolder(root, name)
	if err != nil {
		return nil, nil, err
	}
	return c.dir(), c.close, nil
}

// seekFolder is seek for a folder that a declaration names. Such a folder is
// used even if it would be left out, unless it is version-control data.
func seekFolder(root Dir, name string) (*cursor, error) {
	c, err := seek(root, cmp.Or(name, "."))
	if err != nil {
		return nil, err
	}
	if at := c.at(); at.Kind == Submodule {
		err = errors.New("it is a git submodule, which is not fetched")
	} else if at.Kind != Folder {
		err = errors.New("it is not a folder")
	}
	for _, p := range c.trail {
		if reasonByName(p.Name) == versionControl {
			err = fmt.Errorf("%q is %s", p.path, versionControl)
		}
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}
