//go:build unix

package state_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/runtime/artifact/artifacttest"
	"github.com/bundlec/bundlec/runtime/state"
)

func TestFileStoredAmongPackagesOutlastsVersionsWithNone(t *testing.T) {
	dist, stateDir := filepath.Join(t.TempDir(), "dist"), t.TempDir()
	version := func(v string, files artifacttest.Files) *state.Copy {
		files["bundles/a/run"] = v
		artifacttest.Write(t, dist, &manifest.Manifest{Name: "p"}, files)
		return checkout(t, artifacttest.Open(t, dist), stateDir, "a")
	}
	first := version("1", artifacttest.Files{"bundles/a/node_modules/db/package.json": "{}"})
	store(t, first.Dir, 1, "node_modules/db/memory.jsonl", "node_modules/notes")
	first.Release()

	want := map[string]string{"node_modules/db/memory.jsonl": "1", "node_modules/notes": "1"}
	for _, v := range []string{"2", "3", "4"} {
		next := version(v, artifacttest.Files{})
		if diff := cmp.Diff(want, stored(t, next.Dir)); diff != "" {
			t.Fatalf("version %s:\n%s", v, diff)
		}
		// What the server installs beside its data still does not follow.
		store(t, next.Dir, 1, "node_modules/installed/package.json", "node_modules/.bin/installed")
		next.Release()
	}
}
