package supervise

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/disk"
)

// headerSize is as much of a file as the kernel reads to learn how to run it.
const headerSize = 256

// runtimes are the programs that servers start most often, as gopls does go.
var runtimes = []string{"node", "python3", "go"}

// installedParts is what a program needs of the prefix that it is installed in. The rest
// stays closed, since a prefix such as ~/.local or ~/.cargo also holds credentials.
var installedParts = []string{"bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg", "ssl/cert.pem", "ssl/cacert.pem", "ssl/openssl.cnf"}

// installations finds the files that programs need in order to run.
//
// A bundle chooses its command and its PATH, and a server can leave links and scripts
// behind, so where a program lies proves nothing. A prefix is granted only if the user
// chose the program, by the config or their own PATH, or if it is a language's runtime.
type installations struct {
	*places
	userPath []string // the real folders of the user's own PATH
	environ  Environ  // the server's, in which `env` looks for an interpreter
	seen     map[string]bool
	paths    []string
}

// installed returns what a server needs to read in order to run a program.
// configured says that the config or the gateway chose the program, and not a bundle.
func (p *places) installed(program string, configured bool, user, server Environ) []string {
	in := &installations{places: p, environ: server, seen: make(map[string]bool)}
	search, _ := user.Lookup("PATH")
	for _, dir := range filepath.SplitList(search) {
		if resolved, planted := p.resolve(dir); filepath.IsAbs(dir) && planted == "" {
			in.userPath = append(in.userPath, resolved)
		}
	}
	// Unlike a script, a compiled program holds no secrets of the user's.
	if bytes.HasPrefix(disk.Head(program, headerSize), []byte("\x7fELF")) {
		in.paths = append(in.paths, program)
	}
	in.follow(program, configured)
	for _, name := range runtimes {
		if found, err := user.LookPath(name, ""); err == nil {
			in.follow(found, true)
		}
	}
	return in.paths
}

// follow adds a program's installation, and those that its link or its interpreter leads to.
func (in *installations) follow(program string, chosen bool) {
	dir, planted := in.resolve(filepath.Dir(program))
	program = filepath.Join(dir, filepath.Base(program))
	if in.seen[program] {
		return
	}
	in.seen[program] = true
	chosen = (chosen || slices.Contains(in.userPath, dir)) && planted == "" && !in.isUntrusted(program)

	prefix := filepath.Dir(dir)
	has := func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(prefix), pattern) // the patterns are valid
		return len(found) > 0
	}
	switch name := filepath.Base(dir); {
	case name == "bin" && has("pkg/tool") && has("src/runtime"), name == "shims" && has("libexec/pyenv"):
		in.paths = append(in.paths, prefix)
	case name == "bin" && (chosen || has("lib/python3*/os.py") || has("include/node/node.h")):
		for _, part := range installedParts {
			in.paths = append(in.paths, filepath.Join(prefix, part))
		}
		if has("pyvenv.cfg") {
			in.follow(filepath.Join(dir, "python"), chosen)
		}
	}
	if target, err := os.Readlink(program); err == nil {
		in.follow(disk.Abs(dir, target), chosen)
		return
	}
	if chosen {
		in.paths = append(in.paths, program)
		if above, _, ok := strings.Cut(program, "/node_modules/"); ok {
			in.paths = append(in.paths, above+"/node_modules")
		}
	}
	in.followInterpreter(program, chosen)
}

func (in *installations) followInterpreter(script string, chosen bool) {
	line, _, _ := strings.Cut(string(disk.Head(script, headerSize)), "\n")
	line, isScript := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 || !filepath.IsAbs(words[0]) {
		return
	}
	in.follow(words[0], chosen)
	name := slices.IndexFunc(words[1:], func(word string) bool { return word[0] != '-' && !strings.Contains(word, "=") })
	if filepath.Base(words[0]) == "env" && name >= 0 {
		if found, err := in.environ.LookPath(words[1+name], "/"); err == nil {
			in.follow(found, false) // the server's PATH may be the bundle's choice
		}
	}
}
