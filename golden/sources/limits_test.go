package sources

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// writeBombs makes small archives of sixty 50 MiB files, each within the limit for one.
func (f *fixture) writeBombs() {
	const files, mebibytes = 60, 50
	gzipped := func(data []byte) string {
		var buf bytes.Buffer
		w := gzip.NewWriter(&buf)
		_, err := w.Write(data)
		f.check(errors.Join(err, w.Close()))
		return buf.String()
	}
	// A gzip file may be many streams in a row, so one mebibyte can be repeated.
	zeros := strings.Repeat(gzipped(make([]byte, 1<<20)), mebibytes)
	var tgz strings.Builder
	var zipped bytes.Buffer
	zw := zip.NewWriter(&zipped)
	for i := range files {
		name := fmt.Sprint("f", i)
		var header bytes.Buffer
		f.check(tar.NewWriter(&header).WriteHeader(&tar.Header{Name: name, Size: mebibytes << 20}))
		tgz.WriteString(gzipped(header.Bytes()) + zeros)
		_, err := zw.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: mebibytes << 20})
		f.check(err)
	}
	f.check(zw.Close())
	f.writeAll(".", map[string]string{"bomb.tgz": tgz.String(), "bomb.zip": zipped.String()})
}

func TestLimitsHoldUnderCapsOnMemoryAndTime(t *testing.T) {
	f := newFixture(t)
	f.writeBombs()
	for name, size := range map[string]int64{
		"file/huge": 8 << 30, "huge.tar": 8 << 30,
		"total/a": 120 << 20, "total/b": 120 << 20, "total/c": 120 << 20, "total/d": 120 << 20, "total/e": 120 << 20,
	} {
		f.Write(name, "")
		f.check(os.Truncate(f.Path(name), size)) // sparse
	}
	f.Write("deep/"+strings.Repeat("d/", 200)+"f", "")

	for declaration, want := range map[string]string{
		`archive = "bomb.tgz"`: "expands the archive past the limit",
		`archive = "bomb.zip"`: `"f1" is refused: it expands the archive past the limit`,
		`archive = "huge.tar"`: "larger than the limit",
		`path = "file"`:        `"huge" is larger than the limit`,
		`path = "total"`:       `with "e" the bundle is larger than the limit`,
		`path = "deep"`:        "nested deeper than the limit",
	} {
		f.config(`bundle "b" { %s }`, declaration)
		// Less than the bombs hold. A build needs 330 MiB, and nearly five times that under the race detector.
		result := harness.Capture(t, f.Command("sh", "-c", "ulimit -d 2621440 && ulimit -t 30 && exec bundlec build"))
		if result.ExitCode != 1 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: exit %d, want 1 and %q:\n%.2000s", declaration, result.ExitCode, want, result.Stderr)
		}
	}
}
