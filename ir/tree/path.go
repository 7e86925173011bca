package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Limits on one bundle. Each is far above real use, and a reader refuses input
// past one before it reads the contents.
const (
	MaxFileSize = 128 << 20
	MaxTreeSize = 512 << 20
	MaxFiles    = 100_000
	MaxDepth    = 64
	MaxPath     = 4096 // in bytes, of a link's target too
)

// CheckPath returns why p cannot name a file in a tree, or nil if it can.
func CheckPath(p string) error {
	switch {
	case p == "." || !fs.ValidPath(p):
		return errors.New("it is not a relative UTF-8 path that stays inside its folder")
	case strings.Contains(p, `\`):
		return errors.New("it holds a backslash, which some systems read as a separator")
	case strings.ContainsFunc(p, unicode.IsControl):
		return errors.New("it holds a control character")
	case strings.Count(p, "/") >= MaxDepth:
		return fmt.Errorf("it is nested deeper than the limit of %d levels", MaxDepth)
	}
	return nil
}

// CleanPath returns a path that someone wrote, with either kind of slash, in the form
// that trees use. It also reports whether the path stays, on every system, inside the
// folder that it starts from.
func CleanPath(written string) (clean string, inside bool) {
	clean = path.Clean(strings.ReplaceAll(written, `\`, "/"))
	first, _, _ := strings.Cut(clean, "/")
	hasDrive := len(clean) >= 2 && clean[1] == ':'
	return clean, first != "" && first != ".." && first != "~" && !hasDrive
}

// EntryPath returns the name of an archive's entry without "./" and doubled slashes, or
// why no unpacker should be given it.
func EntryPath(name string) (string, error) {
	slashed := strings.ReplaceAll(name, `\`, "/")
	hasDrive := len(slashed) > 2 && slashed[1:3] == ":/"
	switch {
	case path.IsAbs(slashed) || hasDrive || strings.Contains("/"+slashed+"/", "/../"):
		return "", errors.New("its path leaves the archive")
	case len(name) > MaxPath:
		return "", fmt.Errorf("its path is longer than the limit of %d bytes", MaxPath)
	}
	return path.Clean(name), nil
}

// Clash finds two paths that cannot both exist on every system: they, or their
// folders, differ only in case or Unicode form, or one is a file where the other
// needs a folder.
func (t Tree) Clash() (a, b string, found bool) {
	type claim struct{ spelling, file string }
	claims := make(map[string]claim, len(t)*3/2)
	for _, f := range t {
		for p := f.Path; p != "."; p = path.Dir(p) {
			key := strings.ToLower(norm.NFC.String(p))
			earlier, claimed := claims[key]
			if !claimed {
				claims[key] = claim{p, f.Path}
				continue
			}
			if earlier.spelling != p || earlier.file == p {
				return earlier.file, f.Path, true
			}
			break // The folders above were checked with the earlier file.
		}
	}
	return "", "", false
}
