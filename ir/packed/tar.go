package packed

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/bundlec/bundlec/ir/tree"
)

const gzipMagic = "\x1f\x8b"

// maxStreamSize leaves each entry room for its headers and padding. Extended headers
// could otherwise expand without end.
const maxStreamSize = tree.MaxTreeSize + tree.MaxFiles*2048

func (w *walker) walkTar(stream io.Reader, compressed bool) (err error) {
	if compressed {
		if stream, err = gzip.NewReader(stream); err != nil {
			return damaged(err)
		}
	}
	limited := &io.LimitedReader{R: stream, N: maxStreamSize}
	r := tar.NewReader(limited)
	for {
		next, err := r.Next()
		switch {
		case limited.N == 0:
			return fmt.Errorf("its headers expand past the limit of %d MiB", tree.MaxTreeSize>>20)
		case errors.Is(err, io.EOF) && w.index > 0:
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // check judges the names.
			return damaged(err)
		}
		if err := w.next(tarHeader(next), r); err != nil {
			return err
		}
	}
}

func tarHeader(t *tar.Header) header {
	h := header{name: t.Name, size: max(t.Size, 0)}
	switch t.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		h.regular, h.executable = true, tree.IsExecutable(t.FileInfo().Mode())
	case tar.TypeSymlink:
		return h.asSymlink(t.Linkname)
	case tar.TypeLink:
		h.link, h.target = t.Linkname, t.Linkname
	case tar.TypeXGlobalHeader: // Its name is no path.
		h.name = ""
	}
	return h
}
