//go:build unix

package artifact_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/runtime/artifact"
	"github.com/bundlec/bundlec/runtime/artifact/artifacttest"
)

// build writes a version of an artifact with two bundles, of which only a changes.
func build(t *testing.T, dir, version string) *artifact.Artifact {
	t.Helper()
	artifacttest.Write(t, dir, &manifest.Manifest{Bundles: []manifest.Bundle{{Name: "a"}, {Name: "b"}}}, artifacttest.Files{
		"bundles/a/run": "#!" + version, "bundles/a/lib/x": "x", "bundles/a/y": "y", "bundles/b/z": "z",
	})
	return artifacttest.Open(t, dir)
}

func checkout(t *testing.T, a *artifact.Artifact, state, bundle string) *artifact.Copy {
	t.Helper()
	c, err := a.WorkingCopy(t.Context(), state, manifest.BundleDir(bundle))
	must(t, err)
	t.Cleanup(c.Release)
	return c
}

func listing(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := make(map[string]string)
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, _ := entry.Info()
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = fmt.Sprintf("%s %s", info.Mode(), data)
		return err
	}))
	return files
}

func pristine() map[string]string {
	return map[string]string{"run": "-rwxr-xr-x #!1", "lib/x": "-rw-r--r-- x", "y": "-rw-r--r-- y"}
}

func TestCopyTakesOnlyListedFilesAndOurModes(t *testing.T) {
	a := build(t, filepath.Join(t.TempDir(), "dist"), "1")
	src := filepath.Join(a.Dir, "bundles/a")
	must(t, write(src, "planted.js", ""), os.Symlink("../b/z", filepath.Join(src, "link")),
		os.Chmod(filepath.Join(src, "run"), 0o555|fs.ModeSetuid), os.Chmod(filepath.Join(src, "y"), 0o444), os.Chmod(filepath.Join(src, "lib"), 0o555))
	t.Cleanup(func() { must(t, os.Chmod(filepath.Join(src, "lib"), 0o755)) })

	c := checkout(t, a, t.TempDir(), "a")
	if diff := cmp.Diff(pristine(), listing(t, c.Dir)); diff != "" {
		t.Error(diff)
	}
	if info, err := os.Stat(filepath.Join(c.Dir, "lib")); err != nil || info.Mode()&0o200 == 0 {
		t.Errorf("lib is not writable: %v, %v", info.Mode(), err)
	}
}

func TestCopyIsMendedAndKeepsWhatServersAdded(t *testing.T) {
	a, state, outside := build(t, filepath.Join(t.TempDir(), "dist"), "1"), t.TempDir(), t.TempDir()
	dir := checkout(t, a, state, "a").Dir
	must(t, write(dir, "run", "#!tampered"), write(dir, "notes", "kept"), os.Chmod(filepath.Join(dir, "notes"), 0o600),
		os.Remove(filepath.Join(dir, "y")), write(dir, "y/inner", ""),
		os.RemoveAll(filepath.Join(dir, "lib")), write(outside, "x", "theirs"), os.Symlink(outside, filepath.Join(dir, "lib")))

	want := pristine()
	want["notes"] = "-rw------- kept"
	if diff := cmp.Diff(want, listing(t, checkout(t, a, state, "a").Dir)); diff != "" {
		t.Error(diff)
	}
	if got := listing(t, outside)["x"]; !strings.HasSuffix(got, "theirs") {
		t.Errorf("wrote through a link: %q", got)
	}
}

func TestDamagedArtifactIsRefusedWithOrWithoutACopy(t *testing.T) {
	a, used := build(t, filepath.Join(t.TempDir(), "dist"), "1"), t.TempDir()
	checkout(t, a, used, "a")
	must(t, write(a.Dir, "bundles/a/run", "#!2"), os.Remove(filepath.Join(a.Dir, "bundles/a/y")))
	for _, state := range []string{used, t.TempDir()} {
		_, err := a.WorkingCopy(t.Context(), state, "bundles/a")
		if !strings.Contains(fmt.Sprint(err), "bundles/a/run (changed), bundles/a/y (missing)") {
			t.Errorf("got %v", err)
		}
	}
}

func TestManyGatewaysShareOneCopy(t *testing.T) {
	a, state := build(t, filepath.Join(t.TempDir(), "dist"), "1"), t.TempDir()
	dirs := make([]string, 8)
	var gateways sync.WaitGroup
	for i := range dirs {
		own := artifacttest.Open(t, a.Dir)
		gateways.Go(func() {
			c, err := own.WorkingCopy(t.Context(), state, "bundles/a")
			if err != nil {
				t.Error(err)
				return
			}
			defer c.Release()
			dirs[i] = c.Dir
		})
	}
	gateways.Wait()
	for _, dir := range dirs {
		if diff := cmp.Diff(pristine(), listing(t, dir)); diff != "" || dir != dirs[0] {
			t.Errorf("%s: %s", dir, diff)
		}
	}
}

func TestOldCopiesGoOnceUnused(t *testing.T) {
	dist, state := filepath.Join(t.TempDir(), "dist"), t.TempDir()
	exists := func(c *artifact.Copy) bool {
		_, err := os.Stat(c.Dir)
		return err == nil
	}
	old := build(t, dist, "1")
	first, unchanged := checkout(t, old, state, "a"), checkout(t, old, state, "b")
	unchanged.Release()

	second := checkout(t, build(t, dist, "2"), state, "a")
	if !exists(first) {
		t.Fatal("a copy in use was removed")
	}
	checkout(t, old, state, "a").Release() // a gateway on the deleted build can still restart its server
	first.Release()
	second.Release()

	checkout(t, build(t, dist, "3"), state, "a")
	if exists(first) || exists(second) || !exists(unchanged) {
		t.Errorf("first %t, second %t, unchanged %t", exists(first), exists(second), exists(unchanged))
	}
}

func TestCopiesOfOtherBundlesGoOnlyWithAge(t *testing.T) {
	project, state := t.TempDir(), t.TempDir()
	neighbour := checkout(t, build(t, filepath.Join(project, "dist"), "1"), state, "b")
	neighbour.Release()
	survives := func(version string) bool {
		dist := filepath.Join(project, "other")
		artifacttest.Write(t, dist, &manifest.Manifest{Bundles: []manifest.Bundle{{Name: "c"}}}, artifacttest.Files{"bundles/c/f": version})
		checkout(t, artifacttest.Open(t, dist), state, "c")
		_, err := os.Stat(neighbour.Dir)
		return err == nil
	}
	if !survives("1") {
		t.Fatal("an artifact removed its neighbour's copy")
	}
	must(t, os.Chtimes(filepath.Dir(neighbour.Dir), time.Time{}, time.Now().AddDate(0, -2, 0)))
	if survives("2") {
		t.Error("a copy that was unused for two months stayed")
	}
}

func TestDataOutlivesUpdatesAndIsNotShared(t *testing.T) {
	dist, state := filepath.Join(t.TempDir(), "dist"), t.TempDir()
	data := func(a *artifact.Artifact, bundle string) string {
		dir, err := a.DataDir(state, bundle)
		must(t, err)
		return dir
	}
	first := data(build(t, dist, "1"), "a")
	updated := build(t, dist, "2")
	if got := data(updated, "a"); got != first {
		t.Errorf("moved from %s to %s", first, got)
	}
	if data(updated, "b") == first || data(build(t, filepath.Join(t.TempDir(), "dist"), "1"), "a") == first {
		t.Error("shared with another bundle or project")
	}
	if info, err := os.Stat(first); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("not private: %v, %v", info, err)
	}
}
