package python

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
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
func readWheel(archive tree.File, buffer *bytes.Buffer) (w storedWheel, err error) {
	w.archive = archive.Path
	buffer.Reset()
	if err := archive.Stream(func(r io.Reader) error { return tree.Copy(buffer, r) }); err != nil {
		return w, err
	}
	entries, sums, err := digestEntries(buffer.Bytes())
	if err != nil {
		return w, err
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

// digestEntries returns a wheel's files and their digests. It takes those from the wheel's
// RECORD if it can, since a build would otherwise inflate the wheels of every environment.
// Whatever unpacks a file checks it, so a RECORD that lies can only keep a server from starting.
func digestEntries(data []byte) (entries []packed.Entry, sums map[string]tree.Sum, err error) {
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
	if err != nil {
		return nil, nil, err
	}
	if sums, ok := recordedSums(recordName, record, entries); ok {
		return entries, sums, nil
	}
	sums = make(map[string]tree.Sum)
	return entries, sums, packed.Walk(bytes.NewReader(data), func(entry packed.Entry, contents io.Reader) (err error) {
		sums[entry.Name], err = tree.ReadSum(contents)
		return err
	})
}

// recordedSums returns the digests in a RECORD, if it lists just these entries with just
// their sizes. Installers do not check it, so a wheel that was altered may have a stale one.
func recordedSums(name string, record []byte, entries []packed.Entry) (map[string]tree.Sum, bool) {
	r := csv.NewReader(bytes.NewReader(record))
	r.FieldsPerRecord = 3
	rows, err := r.ReadAll()
	if err != nil || len(rows) != len(entries) {
		return nil, false
	}
	sums, sizes := make(map[string]tree.Sum), make(map[string]string)
	for _, row := range rows {
		encoded, isSHA256 := strings.CutPrefix(row[1], "sha256=")
		if sum, err := base64.RawURLEncoding.DecodeString(encoded); isSHA256 && err == nil && len(sum) == len(tree.Sum{}) {
			sums[row[0]], sizes[row[0]] = tree.Sum(sum), row[2]
		}
	}
	sums[name], sizes[name] = tree.SumOf(record), strconv.Itoa(len(record)) // It cannot hold its own.
	return sums, !slices.ContainsFunc(entries, func(e packed.Entry) bool { return sizes[e.Name] != strconv.FormatInt(e.Size, 10) })
}
