package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/bundlec/bundlec/backends/host"
	"github.com/bundlec/bundlec/compiler"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/runtime/artifact"
)

// sharedGateways returns the plugins of the first release's kind in the artifact in dir.
func sharedGateways(dir string) (found []host.SharedGateway) {
	if manifest.FormatOf(os.DirFS(dir)) != 1 {
		return nil
	}
	inPlugins, _ := fs.Glob(os.DirFS(dir), manifest.PluginArtifacts) // the pattern is well formed
	for _, name := range inPlugins {
		inner, err := artifact.Open(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		inner.Close()
		if inner.FitNamesTo != 0 { // only that release set it
			folders := strings.Split(name, "/") // targets/HOST/plugins/PLUGIN/artifact
			found = append(found, host.SharedGateway{Host: folders[1], Plugin: folders[3], Manifest: inner.Manifest})
		}
	}
	return found
}

// printRenames tells of the tools that a build has renamed by replacing shared gateways.
// It is no warning, since under --strict that would keep the build from ever replacing them.
func (a *app) printRenames(result *compiler.Result, replaced []host.SharedGateway) {
	for _, old := range replaced {
		for _, report := range targetReports(result, old.Host) {
			fmt.Fprintf(a.stdout, "\nTools have new names in %s. Change the permission rules and hooks that name the old ones, which no longer match:\n", report.Host)
			table := tabwriter.NewWriter(a.stdout, 0, 0, 1, ' ', 0)
			for _, rename := range report.Renames(old) {
				fmt.Fprintf(table, "  %s\t-> %s\n", text.Line(rename.Old), text.Line(rename.New))
			}
			table.Flush()
			if !report.HasPlugin(old.Plugin) {
				fmt.Fprintf(a.stdout, "Uninstall the plugin %s there, or it goes on offering the old tools.\n", text.Line(old.Plugin))
			}
		}
	}
}
