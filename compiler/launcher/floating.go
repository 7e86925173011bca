package launcher

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
)

// Floating describes a launcher that may run different code on different days.
type Floating struct {
	// Why is the rest of a sentence that starts with "The server".
	Why string
	// Args are the arguments that would make it exact, with a word in capitals for
	// the user to fill in. They are nil if the command itself must change.
	Args []template.Template
}

// unvendored is a launcher that no Ecosystem stands in for.
type unvendored struct {
	syntax Syntax
	// from is the option whose value is fetched in place of the operand, and with is
	// the options whose values are fetched as well.
	from string
	with []string
	// exact returns a form of what is fetched that cannot change, which may be itself.
	exact func(string) string
}

var unvendoredLaunchers = []unvendored{
	{syntax: UVX, from: "--from", with: []string{"-w", "--with"}, exact: exactRequirement},
	{syntax: PipX, from: "--spec", with: []string{"--with"}, exact: exactRequirement},
	{syntax: docker, exact: exactImage},
	{syntax: goRun, exact: exactModule},
}

// Classify returns how a server's launcher floats. It returns nil for an exact one,
// for a command that downloads nothing, and for an npm launcher that no shell runs.
func Classify(s *ir.Server) *Floating {
	line := Parse(s)
	if isShell(line.Program) {
		return classifyScript(line.Words)
	}
	why, exactWords := line.classify()
	if why == "" {
		return nil
	}
	args := slices.Clone(s.Args)
	for i, word := range exactWords {
		args[i], _ = template.Parse(word) // Making a word exact never splits a reference.
	}
	return &Floating{Why: why, Args: args}
}

// classify returns why the command line floats, or "", and by index the words that
// would make it exact.
func (l CommandLine) classify() (why string, exactWords map[int]string) {
	for _, u := range unvendoredLaunchers {
		call, ok := l.Match(u.syntax)
		if !ok || call.Operand >= len(l.Words) {
			continue
		}
		var inexact []string
		exactWords = make(map[int]string)
		for _, o := range u.fetched(l, call) {
			if exact := u.exact(o.Value); exact != o.Value {
				inexact = append(inexact, o.Value)
				exactWords[o.index] = strings.TrimSuffix(l.Words[o.index], o.Value) + exact
			}
		}
		if inexact != nil {
			return "fetches " + strings.Join(inexact, " and ") + ", which can change, with " + call.form, exactWords
		}
	}
	return "", nil
}

// fetched returns the options that name something to download, with the operand as
// the last of them unless an option takes its place.
func (u unvendored) fetched(line CommandLine, call Invocation) (fetched []Option) {
	hasFrom := false
	for _, o := range call.Options {
		if o.Name == u.from || slices.Contains(u.with, o.Name) {
			fetched = append(fetched, o)
		}
		hasFrom = hasFrom || o.Name == u.from
	}
	if hasFrom {
		return fetched
	}
	return append(fetched, Option{Value: line.Words[call.Operand], index: call.Operand})
}

var isShell = oneOf("sh bash zsh dash fish env cmd powershell pwsh")

// classifyScript looks for a launcher among the words of a shell's command line.
func classifyScript(args []string) *Floating {
	words := strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()`'\"", r) })
	for i, word := range words {
		line := CommandLine{Program: programName(word), Words: words[i+1:]}
		if call, ok := line.Match(NPM); ok {
			return &Floating{Why: "runs " + call.form + " through a shell, where it cannot be pinned"}
		}
		if why, _ := line.classify(); why != "" {
			return &Floating{Why: why}
		}
	}
	return nil
}

var (
	exactPython = regexp.MustCompile(`^[\w.-]+(\[[\w,. -]*\])? *(===?|@) *v?\d[\w.+!-]*$|git\+.*@[0-9a-f]{40}(#.*)?$|#sha256=[0-9a-f]{64}$`)
	pythonName  = regexp.MustCompile(`^[\w.-]+(\[[\w,. -]*\])?`)
	gitRevision = regexp.MustCompile(`^(.*://[^/]*/[^@#]*)(@[^#]*)?(#.*)?$`)
	exactDigest = regexp.MustCompile(`@sha256:[0-9a-f]{64}$`)
	exactGo     = regexp.MustCompile(`^(v\d+\.\d+\.\d+([-+][\w.+-]+)?|[0-9a-f]{12,40})$`)
)

// isLocal reports whether a launcher is pointed at files, and so fetches no program.
func isLocal(word string) bool {
	return strings.HasPrefix(word, ".") || strings.HasPrefix(word, "/") || strings.HasPrefix(word, "${bundle.root}")
}

func exactRequirement(requirement string) string {
	switch {
	case isLocal(requirement) || exactPython.MatchString(requirement):
		return requirement
	case strings.Contains(requirement, "git+") && gitRevision.MatchString(requirement):
		return gitRevision.ReplaceAllString(requirement, "$1@COMMIT$3")
	case strings.Contains(requirement, "://") || !pythonName.MatchString(requirement):
		return "PACKAGE==VERSION"
	}
	return pythonName.FindString(requirement) + "==VERSION"
}

// exactImage asks for a digest, since even a tag that looks like a version can be moved.
func exactImage(image string) string {
	if exactDigest.MatchString(image) {
		return image
	}
	name, _, _ := strings.Cut(image, "@")
	return name + "@sha256:DIGEST"
}

func exactModule(pkg string) string {
	path, version, fetched := strings.Cut(pkg, "@")
	if !fetched || isLocal(pkg) || exactGo.MatchString(version) {
		return pkg
	}
	return path + "@vMAJOR.MINOR.PATCH"
}
