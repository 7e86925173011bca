//go:build corpus

// Package formats_test checks that real plugins are read in full.
package formats_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

// expectations maps a repository, a plugin and a kind to the paths of files, or
// the keys of servers, that must be found.
type expectations map[string]map[string]map[string][]string

func TestEveryComponentIsFound(t *testing.T) {
	var expected expectations
	decode(t, harness.ReadFile(t, filepath.Join(harness.CorpusSource(t), "expected.json")), &expected)
	for repository, plugins := range expected {
		t.Run(repository, func(t *testing.T) { check(t, expectations{repository: plugins}) })
	}
	t.Run("together", func(t *testing.T) { check(t, expected) })
}

// TestOtherCataloguesBuild covers the manifests that the usual order passes over.
func TestOtherCataloguesBuild(t *testing.T) {
	plugins := harness.CorpusPlugins(t)
	for _, c := range []struct{ repository, format string }{{"wshobson-agents", "codex"}, {"wshobson-agents", "cursor"}, {"superpowers", "codex"}} {
		t.Run(c.repository+"/"+c.format, func(t *testing.T) {
			format := fmt.Sprintf("format = %q", c.format)
			for _, b := range buildAndInspect(t, declare(t, c.repository, format, plugins[c.repository])) {
				if b.Format != c.format {
					t.Errorf("%s is read as %s", b.Name, b.Format)
				}
			}
		})
	}
}

func check(t *testing.T, expected expectations) {
	var config strings.Builder
	for repository, plugins := range expected {
		config.WriteString(declare(t, repository, "", slices.Sorted(maps.Keys(plugins))))
	}
	found := make(map[[3]string]bool)
	bundles := buildAndInspect(t, config.String())
	for _, b := range bundles {
		for _, c := range b.Components {
			key := c.Path
			if strings.HasSuffix(c.Kind, "-server") {
				key = c.Name
			}
			found[[3]string{b.Name, c.Kind, key}] = true
			if c.Status != "mapped" && c.Status != "detected" {
				t.Errorf("%s: %s %s is %s", b.Name, c.Kind, c.Name, c.Status)
			}
		}
	}

	total := 0
	for repository, plugins := range expected {
		for plugin, kinds := range plugins {
			for kind, keys := range kinds {
				for _, key := range keys {
					total++
					if !found[[3]string{label(repository, plugin), kind, key}] {
						t.Errorf("%s: found no %s %s", label(repository, plugin), kind, key)
					}
				}
			}
		}
	}
	if total == 0 {
		t.Error("nothing was expected")
	}
	t.Logf("%d plugins, %d expected components", len(bundles), total)
}

// label keeps apart the plugins that have one name in several repositories.
func label(repository, plugin string) string { return repository + "-" + plugin }

func declare(t *testing.T, repository, attribute string, plugins []string) string {
	var config strings.Builder
	fmt.Fprintf(&config, "marketplace %q {\n  path = %q\n  %s\n}\n", repository, filepath.Join(harness.Corpus(t), repository), attribute)
	for _, plugin := range plugins {
		fmt.Fprintf(&config, "bundle %q {\n  marketplace = %q\n  plugin = %q\n}\n", label(repository, plugin), repository, plugin)
	}
	return config.String()
}

type bundle struct {
	Name, Format string
	Components   []struct{ Kind, Name, Path, Status string }
}

// buildAndInspect fails the test if either command reports an error.
func buildAndInspect(t *testing.T, config string) []bundle {
	p := harness.NewProject(t, map[string]string{"bundles.hcl": config})
	p.MustRun("build")
	p.MustRun("verify")
	var report struct{ Bundles []bundle }
	decode(t, p.MustRun("inspect", "--json").Stdout, &report)
	if want := strings.Count(config, "\nbundle "); len(report.Bundles) != want {
		t.Errorf("got %d bundles, want %d", len(report.Bundles), want)
	}
	return report.Bundles
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		t.Fatal(err)
	}
}
