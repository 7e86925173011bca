package python

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir"
	"github.com/bundlec/bundlec/ir/text"
)

// needs is what a launcher would install. All of it comes from a bundle and goes to uv, so
// it is filled only by methods that let through nothing but packages of an index.
type needs struct {
	// requirements and constraints are lines such as `name[extra]>=1 ; os_name == "nt"`.
	requirements, constraints []string
	// pythons are specifiers, all of which the interpreter's version must satisfy.
	pythons []string
	// options are for uv's resolver, by name.
	options map[string]string
	// lock is nil unless the bundle has chosen versions.
	lock *uvLock
	// folder, unless empty, is that of a bundle's project which the launcher would build.
	folder string
}

func (n *needs) isEmpty() bool { return n.requirements == nil && n.lock == nil && n.folder == "" }

// String says in one line what is needed, in the same way for every launcher.
func (n *needs) String() string {
	words := slices.Clone(n.requirements)
	if n.folder != "" {
		words = append(words, "--from="+n.folder)
	}
	if n.lock != nil {
		words = append(words, n.lock.String())
	}
	for _, constraint := range n.constraints {
		words = append(words, "--constraint="+constraint)
	}
	for _, specifier := range n.pythons {
		words = append(words, "python"+specifier)
	}
	return strings.Join(append(words, n.resolverOptions()...), " ")
}

func (n *needs) resolverOptions() (options []string) {
	for _, name := range slices.Sorted(maps.Keys(n.options)) {
		options = append(options, name+"="+n.options[name])
	}
	return options
}

const (
	namePattern   = `[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?`
	extrasPattern = `(?:\[[\w,. -]*\])?`
)

var (
	plainName = regexp.MustCompile(`^` + namePattern + `$`)
	// With no "@", slash, colon or line break, a requirement can name no URL or path.
	indexRequirement = regexp.MustCompile(`^(` + namePattern + `) *` + extrasPattern + ` *(?:\(? *[<>=!~][\w .*+!,<>=~-]*\)?)? *(?:;[\w .,'"()<>=!~*+-]*)?$`)
	// uv reads a name with such an ending as a file's.
	archiveName = regexp.MustCompile(`(?i)\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)$`)
	atVersion   = regexp.MustCompile(`^(` + namePattern + extrasPattern + `)@(latest|v?\d[\w.+!]*)$`)
)

// requirementName returns the name, as written, of the package that a requirement asks an index for.
func requirementName(requirement string) (string, error) {
	match := indexRequirement.FindStringSubmatch(requirement)
	switch {
	// In a requirements file, a word that starts with a dash is an option.
	case match != nil && !archiveName.MatchString(match[1]) && !strings.Contains(requirement, " -"):
		return match[1], nil
	case strings.Contains(requirement, "git+"):
		return "", launcher.Unpinnablef("%q comes from git, and building it would run its code", requirement)
	case strings.Contains(requirement, "${") && !strings.Contains(requirement, bundleRoot):
		return "", launcher.Unpinnablef("%q has no value until the server starts", requirement)
	}
	return "", launcher.Unpinnablef("%q is not a package in an index", requirement)
}

// withoutAt rewrites uvx's "name@1.2" and "name@latest" as requirements.
func withoutAt(spec string) string {
	match := atVersion.FindStringSubmatch(spec)
	switch {
	case match == nil:
		return spec
	case match[2] == "latest":
		return match[1]
	}
	return match[1] + "==" + match[2]
}

// cutExtras splits "a[x,y]" into "a" and the extras' normalized names.
func cutExtras(spec string) (before string, extras []string) {
	before, list, _ := strings.Cut(spec, "[")
	list, ok := strings.CutSuffix(list, "]")
	if !ok {
		return spec, nil
	}
	return before, strings.Fields(ir.NormalizePythonName(strings.ReplaceAll(list, ",", " ")))
}

// addTo checks requirements and adds them to a list.
func addTo(list *[]string, requirements ...string) error {
	for _, requirement := range requirements {
		requirement = strings.TrimSpace(requirement)
		if _, err := requirementName(requirement); err != nil {
			return err
		}
		*list = append(*list, requirement)
	}
	return nil
}

// splitRequirements splits the value of --with, in which a comma may also be part of one
// requirement: "a[x,y]>=1,<2,b" has two.
func splitRequirements(value string) (requirements []string) {
	start, depth := 0, 0
	for i, r := range value {
		switch {
		case r == '[':
			depth++
		case r == ']':
			depth--
		case r == ',' && depth == 0 && strings.IndexAny(strings.TrimSpace(value[i+1:]), "<>=!~") != 0:
			requirements, start = append(requirements, value[start:i]), i+1
		}
	}
	return append(requirements, value[start:])
}

var comment = regexp.MustCompile(`(?m)(^|[ \t])#.*$`)

// requirementLines returns the lines of a requirements.txt that say something.
func requirementLines(data []byte) (lines []string) {
	joined := strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(string(text.Decode(data)))
	for line := range strings.Lines(comment.ReplaceAllString(joined, "")) {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

var (
	pythonRequest = regexp.MustCompile(`^(?:(?:c?python)@?)?(?:(3(?:\.\d+)?)|([<>=!~][\d .*,<>=!~]+))?$`)
	optionValue   = regexp.MustCompile(`^\w[\w :+.-]*$`)
)

// requestPython reads the value of --python.
func (n *needs) requestPython(request string) error {
	match := pythonRequest.FindStringSubmatch(request)
	switch {
	case match == nil:
		return launcher.UnpinnableError{
			Reason: fmt.Sprintf("it asks for the interpreter %q, and wheels are pinned for versions of CPython such as 3.12", request),
			Fix:    `ask for a version such as "3.12", or for none`,
		}
	case match[1] != "":
		n.requirePython("==" + match[1] + ".*")
	default:
		n.requirePython(match[2])
	}
	return nil
}

func (n *needs) requirePython(specifier string) {
	if specifier = strings.ReplaceAll(specifier, " ", ""); specifier != "" && !slices.Contains(n.pythons, specifier) {
		n.pythons = append(n.pythons, specifier)
	}
}

// setOption sets a resolver's option, unless something that takes precedence has.
func (n *needs) setOption(name, value string) error {
	if !optionValue.MatchString(value) {
		return launcher.Unpinnablef("%q is not a value for %s", value, name)
	}
	if n.options[name] == "" {
		n.options[name] = value
	}
	return nil
}
