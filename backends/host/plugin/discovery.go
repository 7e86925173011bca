package plugin

import (
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/tree"
)

// SkillRoots returns the folders that a manifest lists for the host to find every
// skill written: a skill's parent where that is a plain folder of skills, and its
// own folder elsewhere.
func (p *Plugin) SkillRoots() []string {
	var roots []string
	for _, dir := range p.skills {
		if p.Host.Documents.NestedSkills && tree.Within(dir, SkillsDir) {
			dir = SkillsDir
		} else if parent := path.Dir(dir); parent != "." && !slices.Contains(p.skills, parent) {
			dir = parent
		}
		roots = append(roots, "./"+dir)
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// ExtraSkillRoots is SkillRoots for a host that adds them to its default.
func (p *Plugin) ExtraSkillRoots() []string {
	return slices.DeleteFunc(p.SkillRoots(), func(root string) bool { return root == "./"+SkillsDir })
}

func (p *Plugin) loadsSkill(name string, roots []string) bool {
	dir := path.Dir(name)
	return strings.EqualFold(path.Base(name), SkillFile) && (dir == "." || slices.ContainsFunc(roots, func(root string) bool {
		root = strings.ToLower(path.Clean(root))
		return dir == root || path.Dir(dir) == root || p.Host.Documents.NestedSkills && tree.Within(dir, root)
	}))
}

func (p *Plugin) loadsDocument(name string) bool {
	for _, folder := range p.Host.Documents.Folders {
		if inFolder(name, folder, p.Host.Documents.Extensions) {
			return true
		}
	}
	return false
}

// inFolder reports whether a file lies under dir and has one of the extensions.
func inFolder(name, dir string, extensions []string) bool {
	return dir != "" && tree.Within(name, dir) && slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}
