package packed

import (
	"archive/zip"
	"bytes"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/bundlec/bundlec/ir/tree"
)

// zipEntry is an entry whose size is that of its data, unless it claims another.
type zipEntry struct {
	name, data string
	mode       fs.FileMode
	claims     uint64
}

func zipOf(entries ...zipEntry) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for _, e := range entries {
		size := uint64(len(e.data))
		header := &zip.FileHeader{Name: e.name, CRC32: crc32.ChecksumIEEE([]byte(e.data)), CompressedSize64: size, UncompressedSize64: size}
		if e.claims != 0 {
			header.UncompressedSize64 = e.claims
		}
		header.SetMode(e.mode | 0o644)
		contents, _ := w.CreateRaw(header)
		_, _ = contents.Write([]byte(e.data))
	}
	_ = w.Close()
	return data.Bytes()
}

func contentsOf(archive io.Reader) (map[string]string, error) {
	found := make(map[string]string)
	return found, Walk(archive, func(entry Entry, contents io.Reader) error {
		data, err := io.ReadAll(contents)
		found[entry.Name] = string(data)
		return err
	})
}

func TestAZipYieldsItsRegularFilesHoweverItIsRead(t *testing.T) {
	archive := zipOf(zipEntry{name: "p/", mode: fs.ModeDir}, zipEntry{name: "./p/a", data: "a"}, zipEntry{name: `p\b`, data: "b"},
		zipEntry{name: "p/link", data: "a", mode: fs.ModeSymlink})
	for _, r := range []io.Reader{bytes.NewReader(archive), iotest.OneByteReader(bytes.NewReader(archive))} {
		if got, err := contentsOf(r); err != nil || !maps.Equal(got, map[string]string{"p/a": "a", "p/b": "b"}) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestAHostileZipIsRefused(t *testing.T) {
	for _, test := range []struct {
		entry zipEntry
		want  string
	}{
		{zipEntry{name: "p/../../x"}, "leaves the archive"},
		{zipEntry{name: `..\x`}, "leaves the archive"},
		{zipEntry{name: "/x"}, "leaves the archive"},
		{zipEntry{name: "C:/x"}, "leaves the archive"},
		{zipEntry{name: strings.Repeat("x", tree.MaxPath+1)}, "longer than the limit"},
		{zipEntry{name: "p//a"}, "two entries of that name"},
		{zipEntry{name: "p/l", data: "/x", mode: fs.ModeSymlink}, "outside the package"},
		{zipEntry{name: "p/l", data: "../x", mode: fs.ModeSymlink}, "outside the package"},
		{zipEntry{name: "p/bomb", claims: tree.MaxTreeSize + 1}, "past the limit of 512 MiB"},
		{zipEntry{name: "p/negative", claims: 1 << 63}, "past the limit of 512 MiB"},
		{zipEntry{name: "p/more", data: "more than it says", claims: 1}, "damaged"},
		{zipEntry{name: "p/less", data: "x", claims: 2}, "cut short"},
	} {
		_, err := contentsOf(bytes.NewReader(zipOf(zipEntry{name: "p/a"}, test.entry)))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.20s: got %v, want %q", test.entry.name, err, test.want)
		}
	}
}
