package npm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/template"
)

// Floating describes a launcher that may run different code on different days.
type Floating struct {
	// Why completes the sentence "The server …".
	Why string
	// Args are the arguments that would make it exact, with a word in capitals for
	// the user to fill in. They are nil if the command itself must change.
	Args []template.Template
}

// ecosystem is a launcher that we cannot vendor for.
type ecosystem struct {
	forms      []string
	takesValue func(option string) bool
	// instead names the options whose value replaces the operand as what is
	// fetched, and also those whose value is fetched as well.
	instead, also func(option string) bool
	// fix returns an exact form of what is fetched, which is itself if it is exact.
	fix func(string) string
}

var ecosystems = []ecosystem{
	{
		forms: []string{"uvx", "uv tool run"},
		takesValue: oneOf(`--from -w --with --with-editable --with-requirements -c --constraints --overrides -p --python --index
			-i --index-url --default-index --extra-index-url -f --find-links --index-strategy --keyring-provider --env-file
			--directory --project --config-file --cache-dir --color --prerelease --resolution --exclude-newer --link-mode
			-P --upgrade-package --refresh-package --reinstall-package --python-platform --python-preference --allow-insecure-host`),
		instead: oneOf("--from"), also: oneOf("-w --with"), fix: exactRequirement,
	},
	{
		forms:      []string{"pipx run"},
		takesValue: oneOf("--spec --with --python -i --index-url --pip-args"),
		instead:    oneOf("--spec"), also: oneOf("--with"), fix: exactRequirement,
	},
	{
		forms:      []string{"docker run", "docker container run", "podman run", "podman container run"},
		takesValue: dockerTakesValue,
		instead:    oneOf(""), also: oneOf(""), fix: exactImage,
	},
	{
		forms:      []string{"go run"},
		takesValue: oneOf("-C -p -tags -mod -modfile -ldflags -gcflags -asmflags -exec -overlay -buildmode -compiler -pgo -toolexec"),
		instead:    oneOf(""), also: oneOf(""), fix: exactModule,
	},
}

// Classify returns how a server's launcher floats. It returns nil for an exact
// one, for a command that downloads nothing, and for what ParseLauncher handles.
func Classify(s *ir.Server) *Floating {
	line := newCommandLine(s)
	if isShell(line.program) {
		return classifyScript(line.words)
	}
	return line.classify()
}

func (l commandLine) classify() *Floating {
	for _, e := range ecosystems {
		for _, form := range e.forms {
			words := strings.Fields(form)
			if words[0] != l.program {
				continue
			}
			if options, operand, _, ok := l.after(words[1:], e.takesValue); ok && operand < len(l.words) {
				return e.classify(form, l, options, operand)
			}
		}
	}
	return nil
}

func (e ecosystem) classify(form string, line commandLine, options []option, operand int) *Floating {
	fetched := slices.DeleteFunc(slices.Clone(options), func(o option) bool { return !e.instead(o.name) && !e.also(o.name) })
	if !slices.ContainsFunc(options, func(o option) bool { return e.instead(o.name) }) {
		fetched = append(fetched, option{value: line.words[operand], index: operand})
	}
	args := slices.Clone(line.args)
	var loose []string
	for _, o := range fetched {
		if exact := e.fix(o.value); exact != o.value {
			// A fix never splits a reference; if it did, the word would come out empty.
			args[o.index], _ = template.Parse(strings.TrimSuffix(line.words[o.index], o.value) + exact)
			loose = append(loose, o.value)
		}
	}
	if loose == nil {
		return nil
	}
	return &Floating{Why: "fetches " + strings.Join(loose, " and ") + ", which can change, with " + form, Args: args}
}

var isShell = oneOf("sh bash zsh dash fish env cmd powershell pwsh")

// classifyScript looks for a launcher among the words of a shell's command line.
func classifyScript(args []string) *Floating {
	words := strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|()`'\"", r) })
	blanks := make([]template.Template, len(words)) // no override is offered, so only the words matter
	for i, word := range words {
		line := commandLine{program: programName(word), words: words[i+1:], args: blanks[i+1:]}
		for _, form := range npmLaunchers {
			if tool := strings.Fields(form); tool[0] == line.program {
				if _, _, _, ok := line.after(tool[1:], npmTakesValue); ok {
					return &Floating{Why: "runs " + form + " through a shell, where it cannot be pinned"}
				}
			}
		}
		if floating := line.classify(); floating != nil {
			return &Floating{Why: floating.Why}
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

// exactImage wants a digest, since even a tag that looks like a version can be moved.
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

var dockerSwitch = oneOf(`--rm --interactive --tty --detach --init --privileged --read-only --publish-all --quiet --sig-proxy --tls
	--tlsverify --debug --no-healthcheck --oom-kill-disable --disable-content-trust --use-api-socket --replace --rmi --remote`)

// dockerTakesValue goes by Docker's switches, which are far fewer than its other options.
func dockerTakesValue(option string) bool {
	if strings.HasPrefix(option, "--") {
		return !dockerSwitch(option)
	}
	// Short options cluster: "-it" has only switches, "-ie" awaits a value and "-eNAME" has one.
	return len(strings.TrimLeft(option, "-itdqPD")) == 1
}
