package lsp

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/text"
)

const maxFileSize = 8 << 20

// workspace is the folder to which a client's calls are confined. Its path
// has no links in it, like every path that a server is told.
type workspace string

// resolve returns the path that a client means by a path or a file URI.
func (w workspace) resolve(uri string) (string, error) {
	path := pathOf(uri)
	if strings.Contains(path, "://") {
		return "", fmt.Errorf("%.200q is not a path or a local file: URI", uri)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(string(w), path)
	}
	path = disk.RealPath(path)
	if _, inside := w.relative(path); !inside {
		return "", fmt.Errorf("%.200q is outside the workspace, %s", uri, w)
	}
	return path, nil
}

func (w workspace) relative(path string) (rel string, inside bool) {
	rel, err := filepath.Rel(string(w), path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// show returns a path from the workspace, if it is inside.
func (w workspace) show(path string) string {
	if rel, inside := w.relative(path); inside {
		return filepath.ToSlash(rel)
	}
	return path
}

// open opens a file through an os.Root, so that even a link made after the path was
// resolved cannot lead out of the workspace.
func (w workspace) open(path string) (*os.File, error) {
	root, err := os.OpenRoot(string(w))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	rel, _ := w.relative(path)
	switch info, err := root.Stat(rel); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no file %s in the workspace, %s", w.show(path), w)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", w.show(path))
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", w.show(path), maxFileSize>>20)
	}
	return root.Open(rel)
}

// read returns the text of a file.
func (w workspace) read(path string) (string, error) {
	file, err := w.open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file)
}

func readText(file *os.File) (string, error) {
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize))
	return string(text.Decode(data)), err
}

func fileURI(path string) string {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return uri.String()
}

// pathOf returns the path of a local file URI, however it is escaped, and
// anything else unchanged.
func pathOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" || parsed.Host != "" && parsed.Host != "localhost" {
		return uri
	}
	path := filepath.FromSlash(strings.TrimPrefix(parsed.Path, "/"))
	if drive := filepath.VolumeName(path); drive != "" {
		return strings.ToUpper(drive) + path[len(drive):]
	}
	return filepath.FromSlash(parsed.Path)
}

// splitLines splits at any of the protocol's three line endings.
func splitLines(s string) []string {
	return strings.Split(text.WithLF(s), "\n")
}

func utf16Length(s string) int { return len(utf16.Encode([]rune(s))) }
