package python

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
	"github.com/bundlec/bundlec/ir/tree"
)

const bundleRoot = "${" + string(template.Root) + "}"

var isAbsolute = regexp.MustCompile(`^([/\\~]|\$\{|\w+:)`).MatchString

// absolute returns a path of the command line, starting from cwd if it is relative.
func (r *reading) absolute(word string) string {
	if isAbsolute(word) {
		return word
	}
	return cmp.Or(r.cwd, template.Ref(template.Workspace).String()) + "/" + word
}

// inBundle returns where in the bundle a path of the command line leads.
func (r *reading) inBundle(word string) (string, bool) {
	rest, ok := strings.CutPrefix(strings.ReplaceAll(r.absolute(word), `\`, "/")+"/", bundleRoot+"/")
	rest = path.Clean("./" + rest)
	return rest, ok && !tree.Within(rest, "..") && !strings.Contains(rest, "${")
}

// file returns the file of the bundle that a word of the command line names.
func (r *reading) file(word string) (tree.File, error) {
	name, ok := r.inBundle(word)
	if !ok {
		return tree.File{}, outsideBundle(word)
	}
	f, ok := r.bundle.Lookup(name)
	if !ok {
		return f, launcher.UnpinnableError{Reason: "the bundle has no file " + name, Fix: "correct the path, or stop excluding the file"}
	}
	return f, nil
}

func outsideBundle(what string) error {
	return launcher.UnpinnableError{
		Reason: what + " is outside the bundle, so what it needs is not known until launch",
		Fix:    "make it part of a bundle, and name it by a path that starts with " + bundleRoot,
	}
}

// findUpward returns the file of a name in a folder of the bundle, or in the nearest above it.
func (r *reading) findUpward(dir, name string) (string, bool) {
	for !r.bundle.Has(path.Join(dir, name)) && dir != "." {
		dir = path.Dir(dir)
	}
	return path.Join(dir, name), r.bundle.Has(path.Join(dir, name))
}

// addFileTo adds the requirements in a file of the bundle to a list.
func (r *reading) addFileTo(list *[]string, word string) error {
	f, err := r.file(word)
	if err != nil {
		return err
	}
	return within(f.Path, addTo(list, requirementLines(f.Data)...))
}

func (r *reading) decodeFile(name string, into any) error {
	f, _ := r.bundle.Lookup(name)
	return decodeTOML(name, text.Decode(f.Data), into)
}

func decodeTOML(what string, data []byte, into any) error {
	if err := toml.Unmarshal(data, into); err != nil {
		return launcher.UnpinnableError{Reason: fmt.Sprintf("%s cannot be read: %v", what, err), Fix: "correct it with a patch, or tell the bundle's author"}
	}
	return nil
}

// within adds to an UnpinnableError the file that gave the reason.
func within(file string, err error) error {
	if unpinnable, ok := errors.AsType[launcher.UnpinnableError](err); ok {
		return launcher.UnpinnableError{
			Reason: "in " + file + ", " + unpinnable.Reason,
			Fix:    "have it depend only on packages of an index, with a patch if the bundle is not yours",
		}
	}
	return err
}
