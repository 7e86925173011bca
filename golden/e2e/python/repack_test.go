//go:build e2e

package python

import (
	"encoding/csv"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bundlec/bundlec/golden/harness"
)

var wheelTag = regexp.MustCompile(`(?m)^Tag: (\S+-linux_\S+)`)

// installedWheels makes a wheel of each package in a site-packages folder.
func installedWheels(t *testing.T, site string) (wheels []harness.Wheel) {
	t.Helper()
	infos, _ := filepath.Glob(filepath.Join(site, "*.dist-info")) // The pattern is well formed.
	for _, info := range infos {
		name, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(info), ".dist-info"), "-")
		if name == "pip" { // It is large, and nothing needs it.
			continue
		}
		wheel := harness.Wheel{Name: name, Version: version, Files: recordedFiles(t, site, info)}
		// What conda-forge compiles is tagged for one machine, which no index would accept.
		if native := wheelTag.FindStringSubmatch(harness.ReadFile(t, filepath.Join(info, "WHEEL"))); native != nil {
			wheel.Tag = strings.Replace(native[1], "-linux_", "-manylinux_2_28_", 1)
		}
		wheels = append(wheels, wheel)
	}
	if !slices.ContainsFunc(wheels, func(w harness.Wheel) bool { return w.Name == "mcp" }) {
		t.Fatalf("%s does not have the MCP SDK; run .ci/run", site)
	}
	return wheels
}

// recordedFiles returns a package's files, without those that installing it made or changed.
func recordedFiles(t *testing.T, site, info string) map[string]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(harness.ReadFile(t, filepath.Join(info, "RECORD")))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	files := make(map[string]string)
	for _, row := range rows {
		name := row[0]
		isInstallers := slices.Contains([]string{"RECORD", "WHEEL", "INSTALLER", "REQUESTED", "direct_url.json"}, path.Base(name))
		if filepath.IsLocal(name) && path.Ext(name) != ".pyc" && !isInstallers {
			files[name] = harness.ReadFile(t, filepath.Join(site, name))
		}
	}
	return files
}
