package manifest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

// FormatVersion is the version that this package writes, and the newest it reads.
const FormatVersion = 2

// MaxSize is the largest manifest that is read.
const MaxSize = 512 << 20

// MaxFileSize is the largest file of an artifact: a package's archive, or a file from one.
const MaxFileSize = tree.MaxTreeSize

// Errors that Decode returns.
var (
	ErrNewer   = errors.New("it was written by a newer bundlec")
	ErrForeign = errors.New("it is not a bundlec manifest")
	ErrAltered = errors.New("it does not match its own digest, so it was changed after the build")
)

// A manifest is one JSON object, but with a fixed layout: the digest
// comes second and the file list last. Decode can then check the digest and
// skip the list, so that start-up time does not grow with the number of files.
const (
	digestKey = ",\n  \"digest\": \""
	filesKey  = ",\n  \"files\": "
	objectEnd = "\n}\n"
)

type fileEntry struct {
	Path       string   `json:"path"`
	Digest     tree.Sum `json:"digest"`
	Executable bool     `json:"executable,omitempty"`
}

// Encode returns the manifest of an artifact that holds files, and sets
// m.FormatVersion and m.Digest.
func (m *Manifest) Encode(files tree.Tree) ([]byte, error) {
	m.FormatVersion, m.Digest = FormatVersion, tree.Sum{}
	head, err := text.JSON(m)
	if err != nil {
		return nil, err
	}
	buf := bytes.NewBuffer(bytes.TrimSuffix(head, []byte(objectEnd)))
	buf.Grow(len(files) * 192)
	buf.WriteString(filesKey + "[")
	encoder := json.NewEncoder(buf)
	encoder.SetEscapeHTML(false)
	for i, f := range files {
		if i > 0 {
			buf.WriteByte(',')
		}
		buf.WriteString("\n    ")
		if err := encoder.Encode(fileEntry{f.Path, f.Sum, f.Executable}); err != nil {
			return nil, err
		}
		buf.Truncate(buf.Len() - len("\n"))
	}
	buf.WriteString("\n  ]" + objectEnd)

	data := buf.Bytes()
	m.Digest = tree.SumOf(data)
	_, field, _ := bytes.Cut(data, []byte(digestKey))
	copy(field, m.Digest.String())
	m.files = func() (tree.Tree, error) { return files, nil }
	return data, nil
}

// Decode reads a manifest and checks it against its own digest. It keeps data.
func Decode(data []byte) (*Manifest, error) {
	switch version := formatVersion(bytes.NewReader(data)); {
	case version > FormatVersion:
		return nil, fmt.Errorf("%w (format %d; this one reads up to %d)", ErrNewer, version, FormatVersion)
	case version < 1:
		return nil, ErrForeign
	}
	head, list, found := bytes.Cut(data, []byte(filesKey))
	var m Manifest
	if !found || json.Unmarshal(slices.Concat(head, []byte(objectEnd)), &m) != nil || m.Digest != digestOf(data) {
		return nil, ErrAltered
	}
	m.upgradeSystemNames()
	m.files = sync.OnceValues(func() (tree.Tree, error) { return decodeFiles(bytes.TrimSuffix(list, []byte(objectEnd))) })
	return &m, nil
}

// upgradeSystemNames gives Go's name for Windows to the hook packs of a manifest that
// an earlier release wrote with Node's.
func (m *Manifest) upgradeSystemNames() {
	for _, pack := range m.HookPacks {
		for i, system := range pack.OS {
			if system == "win32" {
				pack.OS[i] = "windows"
			}
		}
	}
}

// Files returns every file of the artifact but the manifest, without contents.
// The manifest must have been encoded or decoded.
func (m *Manifest) Files() (tree.Tree, error) { return m.files() }

// ReadFiles returns the files that the manifest of this name in dir lists.
func ReadFiles(dir fs.FS, name string) (tree.Tree, error) {
	info, err := fs.Lstat(dir, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > MaxSize {
		return nil, ErrForeign
	}
	data, err := fs.ReadFile(dir, name)
	if err != nil {
		return nil, err
	}
	m, err := Decode(data)
	if err != nil {
		return nil, err
	}
	return m.Files()
}

// IsArtifact reports whether a folder is an artifact of any version, even a damaged one.
func IsArtifact(dir fs.FS) bool { return FormatOf(dir) > 0 }

// FormatOf returns the format of the artifact in a folder, or 0 if there is none.
func FormatOf(dir fs.FS) int {
	if info, err := fs.Stat(dir, FileName); err != nil || !info.Mode().IsRegular() {
		return 0
	}
	file, err := dir.Open(FileName)
	if err != nil {
		return 0
	}
	defer file.Close()
	return formatVersion(file)
}

// formatVersion reads the first two keys alone, which every version will keep.
// It returns 0 for another program's file.
func formatVersion(r io.Reader) int {
	decoder := json.NewDecoder(io.LimitReader(r, 1024))
	next := func(want json.Token) bool {
		token, err := decoder.Token()
		return err == nil && token == want
	}
	var version int
	if next(json.Delim('{')) && next("format_version") && decoder.Decode(&version) == nil && next("digest") {
		return version
	}
	return 0
}

// digestOf hashes a manifest as it was before its digest was filled in.
func digestOf(data []byte) tree.Sum {
	blank := tree.Sum{}.String()
	before, field, _ := bytes.Cut(data, []byte(digestKey))
	hash := sha256.New()
	hash.Write(before)
	hash.Write([]byte(digestKey + blank))
	hash.Write(field[min(len(field), len(blank)):])
	return tree.Sum(hash.Sum(nil))
}

func decodeFiles(list []byte) (tree.Tree, error) {
	var entries []fileEntry
	if err := json.Unmarshal(list, &entries); err != nil {
		return nil, fmt.Errorf("the file list of %s is damaged: %w", FileName, text.ExplainJSON(err))
	}
	files := make([]tree.File, len(entries))
	for i, entry := range entries {
		if err := tree.CheckPath(entry.Path); err != nil {
			return nil, fmt.Errorf("%s lists the file %q, but %w", FileName, entry.Path, err)
		}
		files[i] = tree.File{Path: entry.Path, Sum: entry.Digest, Executable: entry.Executable}
	}
	return tree.New(files...), nil
}
