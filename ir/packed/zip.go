package packed

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/bundlec/bundlec/ir/tree"
)

const zipMagic = "PK\x03\x04"

// sizedReaderAt is what reading a zip takes, since its list of entries comes last.
type sizedReaderAt interface {
	io.ReaderAt
	Size() int64
}

func (w *walker) walkZip(archive sizedReaderAt) error {
	r, err := zip.NewReader(archive, archive.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // check judges the names.
		return damaged(err)
	}
	seen := make(map[string]bool, len(r.File))
	for _, f := range r.File {
		// Unpackers disagree on which of the two counts, so a reviewer might see the other.
		name := path.Clean(slashed(f))
		if seen[name] && !f.Mode().IsDir() {
			return refused(f.Name, errors.New("the archive holds two entries of that name"))
		}
		seen[name] = true
		if err := w.nextInZip(f); err != nil {
			return err
		}
	}
	return nil
}

// slashed returns an entry's name with slashes, for which some tools on Windows write backslashes.
func slashed(f *zip.File) string { return strings.ReplaceAll(f.Name, `\`, "/") }

func (w *walker) nextInZip(f *zip.File) error {
	contents := &zipContents{file: f}
	defer contents.close()
	// The reader fails if an entry holds more than its size says.
	h := header{name: slashed(f), size: int64(f.UncompressedSize64), regular: f.Mode().IsRegular(), executable: tree.IsExecutable(f.Mode())}
	if f.Mode().Type() == fs.ModeSymlink {
		link, err := io.ReadAll(io.LimitReader(contents, tree.MaxPath))
		if err != nil {
			return err
		}
		h = h.asSymlink(string(link))
	}
	return w.next(h, contents)
}

// zipContents opens an entry at the first read, so that one which is passed over costs nothing.
type zipContents struct {
	file   *zip.File
	opened io.ReadCloser
}

func (c *zipContents) Read(p []byte) (n int, err error) {
	if c.opened == nil {
		if c.opened, err = c.file.Open(); err != nil {
			return 0, damaged(err)
		}
	}
	n, err = c.opened.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) { // next explains the last.
		err = damaged(err)
	}
	return n, err
}

func (c *zipContents) close() {
	if c.opened != nil {
		c.opened.Close()
	}
}
