package npm

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/tree"
)

// installThenRun matches a script such as "bun install --no-summary 1>&2 && bun server.ts".
// Its group is what Bun then runs, in words that no shell would change.
var installThenRun = regexp.MustCompile(`^\s*bun +(?:install|i|ci)` +
	`(?: +(?:--(?:no-summary|no-progress|silent|quiet|frozen-lockfile|no-save|production|ignore-scripts|prefer-offline)|[12&]?> *(?:&[12]|/dev/null)))*` +
	` *(?:&&|;) *(?:exec +)?bun(?: +run)?((?: +[\w@+=:,./-]+)+)\s*$`)

// WithoutInstall returns the command and arguments that start a server from its bundle's
// vendored dependencies, if its package.json script has Bun install them and then run a file.
// That install would use the network even so, for the development dependencies. It returns
// nil for any other server.
func WithoutInstall(s *ir.Server, bundle tree.Tree) []template.Template {
	line := launcher.Parse(s)
	call, ok := line.Match(launcher.BunRun)
	if !ok || call.Operand >= len(line.Words) || !runsInRoot(s, call.Options) {
		return nil
	}
	scripts, name := manifestOf(bundle).Scripts, line.Words[call.Operand]
	match := installThenRun.FindStringSubmatch(scripts[name])
	// These would run too, and the server may need what they do.
	alsoRun := []string{"pre" + name, "post" + name, "preinstall", "install", "postinstall", "prepare"}
	if match == nil || slices.ContainsFunc(alsoRun, func(script string) bool { return scripts[script] != "" }) {
		return nil
	}
	words := strings.Fields(match[1])
	if !bundle.Has(path.Clean(words[0])) {
		return nil
	}
	replacement := append([]template.Template{s.Command}, s.Args[:call.Operand]...)
	for _, word := range append([]string{"--no-install"}, words...) {
		replacement = append(replacement, template.Literal(word))
	}
	return append(replacement, s.Args[call.Operand+1:]...)
}

// runsInRoot reports whether Bun, with these options, reads the package.json in the bundle's root.
func runsInRoot(s *ir.Server, options []launcher.Option) bool {
	dir := s.Cwd.String()
	for _, o := range options {
		switch o.Name {
		case "--cwd":
			dir = o.Value
		case "--shell", "--silent", "--env-file", "--bun", "-b", "--smol", "--no-install":
		default:
			return false
		}
	}
	return path.Clean(dir) == template.Ref(template.Root).String()
}
