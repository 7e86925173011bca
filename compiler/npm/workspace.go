package npm

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
)

// WorkspaceCopy returns the arguments with which node runs the workspace's own copy of a
// pinned server's package, if the server's launcher would prefer that copy. Otherwise it returns nil.
func WorkspaceCopy(s *ir.Server, workspace fs.FS) []template.Template {
	line := launcher.Parse(s)
	recognized, _ := new(Ecosystem).Recognize(s, nil)
	c, ok := recognized.(*command)
	// "dlx" always downloads, and a launcher looks only where it is started.
	if !ok || s.Packages == nil || !slices.Contains([]string{"npx", "npm", "bunx", "bun"}, line.Program) || len(s.Cwd) > 0 && !s.Cwd.Uses(template.Workspace) {
		return nil
	}
	installed := packageLock{Packages: map[string]lockEntry{}}
	for _, spec := range c.specs {
		name, _ := SpecName(spec)
		wanted := strings.TrimPrefix(spec[len(name):], "@")
		own, isInstalled := readManifest(workspace, "node_modules/"+name+"/"+packageFile)
		fits, _ := compareToRange(wanted, own.Version)
		if wanted == "" {
			fits = isInstalled || declares(workspace, name)
		}
		if !fits {
			return nil
		}
		installed.Packages["node_modules/"+name] = lockEntry{packageJSON: own}
	}
	entry, err := installed.entryPoint(c)
	if err != nil { // It is not installed yet, and most likely has its program where the pinned version does.
		entry = s.Packages.Entry
	}
	return append([]template.Template{template.Join(template.Ref(template.Workspace), template.Literal("/"+entry))}, c.args...)
}

func declares(workspace fs.FS, name string) bool {
	root, _ := readManifest(workspace, packageFile)
	return root.Dependencies[name] != "" || root.DevDependencies[name] != ""
}

func readManifest(files fs.FS, name string) (packageJSON, bool) {
	data, _ := fs.ReadFile(files, name) // An absent file does not decode.
	declared, err := decodeJSON[packageJSON](name, data)
	return declared, err == nil
}
