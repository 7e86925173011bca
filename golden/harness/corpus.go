package harness

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bundlec/bundlec/ir/tree"
)

// Corpus returns a folder in which each archive of $CORPUS is unpacked under its
// own name. Tests must not change it.
func Corpus(t testing.TB) string {
	t.Helper()
	archives, _ := filepath.Glob(filepath.Join(CorpusSource(t), "*.tar.gz")) // the pattern is well formed
	dir := toolsDir("corpus")
	once(t, "unpack the corpus", dir, func() error {
		for _, archive := range archives {
			done := filepath.Join(dir, "."+tree.SumOf([]byte(ReadFile(t, archive))).Short())
			if _, err := os.Stat(done); err == nil {
				continue
			}
			if err := runQuietly(exec.Command("tar", "-xzf", archive, "-C", dir)); err != nil {
				return err
			}
			if err := os.WriteFile(done, nil, 0o644); err != nil {
				return err
			}
		}
		return nil
	})
	return dir
}

// CorpusSource returns $CORPUS, the folder of archives and expected results.
func CorpusSource(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("CORPUS")
	if !filepath.IsAbs(dir) {
		t.Fatal("set CORPUS to the absolute path of the corpus, or run make with CORPUS=DIR")
	}
	return dir
}

// CorpusPlugins returns the sorted names of each corpus repository's plugins.
func CorpusPlugins(t testing.TB) map[string][]string {
	t.Helper()
	var expected map[string]map[string]json.RawMessage
	if err := json.Unmarshal([]byte(ReadFile(t, filepath.Join(CorpusSource(t), "expected.json"))), &expected); err != nil {
		t.Fatal(err)
	}
	plugins := make(map[string][]string)
	for repository, byName := range expected {
		plugins[repository] = slices.Sorted(maps.Keys(byName))
	}
	return plugins
}
