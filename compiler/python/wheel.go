package python

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
)

// A tree's wheels are installed into one folder, which has these. bootstrap.py reads them.
const (
	installedDir = "installed"
	siteDir      = "site-packages"
	scriptsDir   = "scripts"
)

// schemeDirs says where each folder of a wheel's NAME.data goes.
var schemeDirs = map[string]string{
	"purelib": siteDir, "platlib": siteDir, "scripts": scriptsDir, "data": "data", "headers": "data/include",
}

// maxRecord bounds a wheel's list of its files, which is held in memory.
const maxRecord = 32 << 20

// storedWheel is a wheel that has been read, and is in the artifact.
type storedWheel struct {
	archive string // its path there
	files   []packed.File
	size    int64 // once unpacked
}

// readWheel returns where each file of a wheel is installed. It overwrites the buffer.
func (e *Ecosystem) readWheel(ctx context.Context, archive tree.File, buffer *bytes.Buffer) (w storedWheel, err error) {
	w.archive = archive.Path
	buffer.Reset()
	if err := archive.Stream(func(r io.Reader) error { return tree.Copy(buffer, r) }); err != nil {
		return w, err
	}
	entries, sums, err := listEntries(buffer.Bytes())
	if err != nil {
		return w, err
	}
	// Installers do not check a RECORD, so it may be stale. Once one has proved right, later
	// builds are spared inflating the wheels of every environment.
	if !e.index.IsIntact(archive.Sum) {
		recorded := sums
		if sums, err = hashEntries(buffer.Bytes()); err != nil {
			return w, err
		}
		if maps.Equal(sums, recorded) {
			e.index.MarkIntact(ctx, archive.Sum)
		}
	}
	seen := make(map[string]bool)
	for _, entry := range entries {
		at, err := installPath(entry.Name)
		if err == nil && seen[at] {
			err = errors.New("another entry is installed in the same place")
		}
		if err != nil {
			return w, fmt.Errorf("the entry %.200q is refused: %w", entry.Name, err)
		}
		seen[at] = true
		// Python would run that in place of the source, which is what a reviewer reads.
		if slices.Contains(strings.Split(strings.ToLower(at), "/"), "__pycache__") {
			continue
		}
		w.size += entry.Size
		w.files = append(w.files, packed.File{Entry: entry.Index, Path: at, Digest: sums[entry.Name], Executable: entry.Executable || tree.Within(at, scriptsDir)})
	}
	return w, nil
}

// installPath returns where an entry goes, relative to installedDir.
func installPath(name string) (string, error) {
	top, rest, _ := strings.Cut(name, "/")
	dir := siteDir
	if path.Ext(top) == ".data" && strings.Contains(top, "-") && rest != "" {
		var scheme string
		scheme, name, _ = strings.Cut(rest, "/")
		if dir = schemeDirs[scheme]; dir == "" || name == "" {
			return "", fmt.Errorf("it is in none of the folders that a wheel may have in %s", top)
		}
	}
	return dir + "/" + name, tree.CheckPath(installedDir + "/" + dir + "/" + name)
}

// listEntries returns a wheel's files, and the digests that its RECORD gives them.
func listEntries(data []byte) (entries []packed.Entry, recorded map[string]tree.Sum, err error) {
	var record []byte
	var recordName string
	err = packed.Walk(bytes.NewReader(data), func(entry packed.Entry, contents io.Reader) (err error) {
		entries = append(entries, entry)
		if isRecord, _ := path.Match("*.dist-info/RECORD", entry.Name); isRecord && record == nil && entry.Size <= maxRecord {
			recordName = entry.Name
			record, err = io.ReadAll(contents)
		}
		return err
	})
	recorded = recordedSums(record)
	recorded[recordName] = tree.SumOf(record) // It cannot hold its own.
	return entries, recorded, err
}

func hashEntries(data []byte) (map[string]tree.Sum, error) {
	sums := make(map[string]tree.Sum)
	return sums, packed.Walk(bytes.NewReader(data), func(entry packed.Entry, contents io.Reader) (err error) {
		sums[entry.Name], err = tree.ReadSum(contents)
		return err
	})
}

// recordedSums returns the digests in a RECORD.
func recordedSums(record []byte) map[string]tree.Sum {
	r := csv.NewReader(bytes.NewReader(record))
	r.FieldsPerRecord = 3
	rows, _ := r.ReadAll() // A malformed one has none.
	sums := make(map[string]tree.Sum)
	for _, row := range rows {
		if sum, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(row[1], "sha256=")); err == nil && len(sum) == len(tree.Sum{}) {
			sums[row[0]] = tree.Sum(sum)
		}
	}
	return sums
}
