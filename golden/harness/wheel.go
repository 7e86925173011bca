package harness

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/lockfile"
	"github.com/bundlec/bundlec/ir/tree"
)

// Wheel describes a wheel for a test to make.
type Wheel struct {
	Name, Version string
	// Tag is "py3-none-any" unless it is set.
	Tag string
	// Metadata has further lines of METADATA, such as "Requires-Dist: other>=1".
	Metadata []string
	// Scripts maps a console script's name to "module:function".
	Scripts map[string]string
	// Files are the entries, whatever their names. One that starts with "#!" is executable,
	// and one in the dist-info folder replaces what would be made.
	Files map[string]string
}

// Project returns the normalized name.
func (w Wheel) Project() string { return ir.NormalizePythonName(w.Name) }

func (w Wheel) stem() string { return strings.ReplaceAll(w.Project(), "-", "_") + "-" + w.Version }

func (w Wheel) tag() string { return cmp.Or(w.Tag, "py3-none-any") }

// File returns the wheel's file name.
func (w Wheel) File() string { return w.stem() + "-" + w.tag() + ".whl" }

// Locked returns what a lock records of the wheel.
func (w Wheel) Locked(t testing.TB) ir.Wheel {
	t.Helper()
	return ir.Wheel{File: w.File(), Digest: tree.SumOf(w.Bytes(t))}
}

// Bytes returns the archive, which is the same each time.
func (w Wheel) Bytes(t testing.TB) []byte {
	t.Helper()
	var archive bytes.Buffer
	zw := zip.NewWriter(&archive)
	files := w.entries()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		header.SetMode(fileMode(files[name]))
		entry, err := zw.CreateHeader(header)
		if err == nil {
			_, err = entry.Write([]byte(files[name]))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := zw.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func (w Wheel) entries() map[string]string {
	info := w.stem() + ".dist-info/"
	metadata := append([]string{"Metadata-Version: 2.4", "Name: " + w.Name, "Version: " + w.Version}, w.Metadata...)
	files := map[string]string{
		info + "METADATA": strings.Join(metadata, "\n") + "\n",
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + w.tag() + "\n",
	}
	if len(w.Scripts) > 0 {
		files[info+"entry_points.txt"] = "[console_scripts]\n"
		for _, name := range slices.Sorted(maps.Keys(w.Scripts)) {
			files[info+"entry_points.txt"] += name + " = " + w.Scripts[name] + "\n"
		}
	}
	maps.Copy(files, w.Files)
	var record strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sum := sha256.Sum256([]byte(files[name]))
		fmt.Fprintf(&record, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(files[name]))
	}
	files[info+"RECORD"] = cmp.Or(files[info+"RECORD"], record.String()+info+"RECORD,,\n")
	return files
}

// LockWheels does what pin would for one of the project's own MCP servers, without uv. The
// server must be launched by "uvx" and the first wheel's name. The tree serves linux/amd64/3.12.
func (p *Project) LockWheels(server string, wheels ...Wheel) {
	p.t.Helper()
	packages := &ir.Packages{Ecosystem: ir.Python, Request: wheels[0].Name, Environments: []string{"linux/amd64/3.12"}, Tree: map[string]ir.Package{}}
	for _, w := range wheels {
		packages.Tree[w.Project()] = ir.Package{Version: w.Version, Wheels: []ir.Wheel{w.Locked(p.t)}}
	}
	lock, err := lockfile.Decode([]byte(p.Read(lockfile.FileName)))
	if err != nil {
		p.t.Fatal(err)
	}
	lock.MCPServers[server].Packages = packages
	encoded, err := lock.Encode()
	if err != nil {
		p.t.Fatal(err)
	}
	p.Write(lockfile.FileName, string(encoded))
}
