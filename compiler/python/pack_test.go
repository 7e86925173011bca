package python

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/compiler/source/pyindex"
	"github.com/bundlec/bundlec/golden/harness"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
)

const onLinux, onMac = "linux/amd64/3.12", "darwin/arm64/3.12"

// packWheels returns the files of an artifact whose folder "dir" is a tree of these wheels.
// One with a tag is for Linux or for macOS alone.
func packWheels(t *testing.T, wheels ...harness.Wheel) (tree.Tree, error) {
	packages := &ir.Packages{Environments: []string{onMac, onLinux}, Tree: map[string]ir.Package{}}
	archives := map[string]tree.File{}
	for _, w := range wheels {
		locked, p := w.Locked(t), packages.Tree[w.Name]
		locked.Environments = map[string][]string{"cp312-cp312-linux": {onLinux}, "cp312-cp312-mac": {onMac}}[w.Tag]
		p.Version, p.Wheels = w.Version, append(p.Wheels, locked)
		packages.Tree[w.Name], archives[w.File()] = p, tree.NewFile("", w.Bytes(t), false)
	}
	var mu sync.Mutex
	var stored tree.Tree
	e := New(pyindex.New(pyindex.Options{CacheDir: t.TempDir()}), nil, nil)
	e.fetch = func(_ context.Context, _ string, w ir.Wheel) (tree.File, error) { return archives[w.File], nil }
	layout, loose, err := e.Pack(t.Context(), packages, func(f tree.File) {
		mu.Lock()
		defer mu.Unlock()
		stored = stored.With(f)
	})
	return stored.With(layout.Encode("dir")).With(loose.Prefixed("dir")...), err
}

// installedFiles returns the contents of what wheels install, with a star after an executable's name.
func installedFiles(t *testing.T, wheels ...harness.Wheel) map[string]string {
	t.Helper()
	artifact, err := packWheels(t, wheels...)
	if err != nil {
		t.Fatal(err)
	}
	files, err := packed.Unpacked(artifact, "dir")
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	for _, f := range files.Sub(installedDir) {
		found[f.Path+map[bool]string{true: "*"}[f.Executable]] = string(f.Data)
	}
	maps.DeleteFunc(found, func(name, _ string) bool { return strings.Contains(name, ".dist-info/") })
	return found
}

func TestWheelsAreInstalledAsTheirFormatSays(t *testing.T) {
	got := installedFiles(t, harness.Wheel{Name: "a", Version: "1", Files: map[string]string{
		"space/a.py": "a", "space/__init__.py": "first", "a.pth": "pth", "a/tool": "#!tool", "a/__pycache__/x.cpython-312.pyc": "unreviewed",
		"a-1.data/purelib/pure.py": "pure", "a-1.data/platlib/plat.py": "plat", "a-1.data/scripts/run": "run", "a-1.data/data/share/x": "x",
		"plain.data/x": "no scheme",
	}}, harness.Wheel{Name: "b", Version: "1", Files: map[string]string{"space/b.py": "b", "space/__init__.py": "second"}})
	want := map[string]string{
		"site-packages/space/a.py": "a", "site-packages/space/b.py": "b", "site-packages/space/__init__.py": "second",
		"site-packages/a.pth": "pth", "site-packages/a/tool*": "#!tool", "site-packages/pure.py": "pure", "site-packages/plat.py": "plat",
		"scripts/run*": "run", "data/share/x": "x", "site-packages/plain.data/x": "no scheme",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestARecordCountsOnlyOnceItHasProvedRight(t *testing.T) {
	e := New(pyindex.New(pyindex.Options{CacheDir: t.TempDir()}), nil, nil)
	stale := "a.py,sha256=" + strings.Repeat("A", 43) + ",1\na-1.dist-info/RECORD,,\n"
	for record, isRight := range map[string]bool{"": true, stale: false} {
		w := harness.Wheel{Name: "a", Version: "1", Files: map[string]string{"a.py": "a"}}
		if record != "" {
			w.Files["a-1.dist-info/RECORD"] = record
		}
		archive := tree.NewFile("a.whl", w.Bytes(t), false)
		first, firstErr := e.readWheel(t.Context(), archive, new(bytes.Buffer))
		second, err := e.readWheel(t.Context(), archive, new(bytes.Buffer))
		if err := errors.Join(firstErr, err); err != nil {
			t.Fatal(err)
		}
		hasTrueDigest := slices.ContainsFunc(second.files, func(f packed.File) bool { return f.Digest == tree.SumOf([]byte("a")) })
		if marked := e.index.IsIntact(archive.Sum); marked != isRight || !hasTrueDigest || !slices.Equal(first.files, second.files) {
			t.Errorf("with the RECORD %q, marked is %t, and two builds read %v and %v", record, marked, first.files, second.files)
		}
	}
}

func TestAnEnvironmentGetsOnlyItsOwnWheels(t *testing.T) {
	native := func(system, module string) harness.Wheel {
		return harness.Wheel{Name: "native", Version: "1", Tag: "cp312-cp312-" + system, Files: map[string]string{"n.so": system, module: ""}}
	}
	// Two names that differ in case do not clash if they are never installed together.
	artifact, err := packWheels(t, native("linux", "Only.py"), native("mac", "only.py"), harness.Wheel{Name: "pure", Version: "1"})
	if err != nil {
		t.Fatal(err)
	}
	folder, err := packed.Open(artifact, "dir", func(name string) ([]byte, error) {
		f, _ := artifact.Lookup(name)
		return f.Data, nil
	})
	if err == nil {
		folder, err = folder.For(onMac)
	}
	if err != nil {
		t.Fatal(err)
	}
	site := folder.Files.Sub(installedDir + "/" + siteDir)
	if f, _ := site.Lookup("n.so"); f.Sum != tree.SumOf([]byte("mac")) || site.Has("Only.py") || len(folder.Stored.Under("archives")) != 2 {
		t.Errorf("macOS gets %v from %v", site, folder.Stored.WithoutData())
	}
}

func TestAWheelThatCannotBeInstalledSafelyIsRefused(t *testing.T) {
	for entry, want := range map[string]string{
		"../x":                  "leaves the archive",
		"a-1.data/scripts/../x": "leaves the archive",
		"a-1.data/other/x":      "none of the folders",
		"a-1.data/scripts":      "none of the folders",
		"a-1.data/purelib/a.py": "in the same place",
		"a\n.py":                "control character",
		"A.py":                  "clashes with",
		"b.py/x":                "clashes with",
	} {
		_, err := packWheels(t, harness.Wheel{Name: "a", Version: "1", Files: map[string]string{"a.py": "", entry: ""}},
			harness.Wheel{Name: "b", Version: "1", Files: map[string]string{"b.py": ""}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", entry, err, want)
		}
	}
}
