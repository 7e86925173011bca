package volume

import (
	"path"
	"strings"

	"github.com/bundlec/bundlec/ir/text"
)

// SubmoduleFile lists a repository's submodules. A clone or an exported archive
// has an empty folder for each, which would otherwise vanish without a word.
const SubmoduleFile = ".gitmodules"

// SubmodulePaths returns the paths that a SubmoduleFile declares.
func SubmodulePaths(data []byte) []string {
	var paths []string
	for line := range strings.Lines(string(text.Decode(data))) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "path" {
			paths = append(paths, path.Clean(strings.Trim(value, " \t\r\n\"")))
		}
	}
	return paths
}
