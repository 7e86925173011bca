package python

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir/template"
	"github.com/bundlec/bundlec/ir/text"
)

// isHarmlessOption reports whether an option changes neither what is installed nor how it runs.
var isHarmlessOption = text.OneOf(`-q --quiet -v --verbose --color --no-progress -n --no-cache --cache-dir --offline
	--refresh --refresh-package --reinstall --reinstall-package --link-mode --compile-bytecode --native-tls --system-certs
	--isolated --exact --active --no-editable --no-env-file --no-build --preview
	--managed-python --no-managed-python --python-preference --no-python-downloads --fetch-missing-python`)

var addsLocalPackages = text.OneOf("--with-editable --package --all-packages")

// isResolverOption reports whether an option of uv's only chooses among an index's versions.
var isResolverOption = text.OneOf("--prerelease --resolution --exclude-newer")

func (r *reading) applyOptions(options []launcher.Option, isOwn func(string) bool) error {
	// Other options' paths start from --directory, wherever it stands.
	for _, o := range options {
		if o.Name == "--directory" {
			r.cwd = r.absolute(o.Value)
			directory, _ := template.Parse(o.Value) // It is part of a template, cut outside any reference.
			r.run.set("directory", directory)
		}
	}
	for _, o := range options {
		var err error
		switch {
		case o.Name == "-w" || o.Name == "--with":
			err = addTo(&r.requirements, splitRequirements(o.Value)...)
		case o.Name == "--with-requirements":
			err = r.addFileTo(&r.requirements, o.Value)
		case o.Name == "-c" || o.Name == "--constraints":
			err = r.addFileTo(&r.constraints, o.Value)
		case o.Name == "-p" || o.Name == "--python":
			r.given["--python"] = []string{o.Value}
			r.obstacle = cmp.Or(r.obstacle, r.requestPython(o.Value))
		case isResolverOption(o.Name):
			err = r.setOption(o.Name, o.Value)
		case isOwn(o.Name) || o.Name == "--no-config" || o.Name == "-U" || o.Name == "--upgrade":
			r.given[o.Name] = append(r.given[o.Name], o.Value)
		case addsLocalPackages(o.Name):
			err = refuseSetting("its option "+o.Name, o.Name)
		case o.Name != "--directory" && !isHarmlessOption(o.Name):
			r.obstacle = cmp.Or(r.obstacle, refuseSetting("its option "+o.Name, o.Name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// value returns the last value that an option was given.
func (r *reading) value(option string) string {
	if values := r.given[option]; values != nil {
		return values[len(values)-1]
	}
	return ""
}

func (r *reading) has(options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return r.given[option] != nil })
}

// isHarmlessVariable is for the variables that stand for no option, in an option's spelling.
var isHarmlessVariable = text.OneOf(`--project-environment --tool-dir --python-install-dir --python-downloads --http-timeout
	--frozen --locked --no-config --no-dev --disable-pip-version-check --no-cache-dir`)

// applyVariables reads the server's variables for uv and pip: UV_PYTHON is --python.
func (r *reading) applyVariables(env map[string]template.Template) error {
	// The bootstrap cannot tell the author's value from one that a host passed on from the machine.
	if _, declared := env["PYTHONPATH"]; declared {
		r.run.set("keep", template.Literal("PYTHONPATH"))
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		tool, rest, _ := strings.Cut(strings.ToLower(name), "_")
		option := "--" + strings.ReplaceAll(rest, "_", "-")
		var err error
		switch {
		case tool != "uv" && tool != "pip", isHarmlessOption(option), isHarmlessVariable(option), r.has(option):
		case option == "--python":
			err = r.requestPython(env[name].String())
		case isResolverOption(option):
			err = r.setOption(option, env[name].String())
		default:
			err = refuseSetting("its variable "+name, option)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// applyAllSettings reads the [tool.uv] of a script or a project, and the uv.toml beside it.
// They matter only to what no lock has settled.
func (r *reading) applyAllSettings(file string, settings map[string]any) error {
	if r.requirements == nil {
		return nil
	}
	if r.lock != nil {
		delete(settings, "sources") // They are only for the packages of the lock.
	}
	return cmp.Or(r.applySettings(file, settings), r.applySettingsFile(path.Dir(file)))
}

// applySettingsFile reads the uv.toml that uv would find from a folder, if there is
// anything to resolve.
func (r *reading) applySettingsFile(dir string) error {
	file, ok := r.findUpward(dir, "uv.toml")
	if !ok || r.requirements == nil || r.has("--no-config") {
		return nil
	}
	var settings map[string]any
	if err := r.decodeFile(file, &settings); err != nil {
		return err
	}
	return r.applySettings(file, settings)
}

var isHarmlessSetting = text.OneOf(`package managed default-groups dev-dependencies workspace build-backend required-version
	cache-dir cache-keys no-cache link-mode compile-bytecode native-tls system-certs python-preference python-downloads
	preview pip publish-url trusted-publishing check-url add-bounds no-build`)

// applySettings reads a uv.toml or a [tool.uv] table, which uv itself is never shown.
func (n *needs) applySettings(file string, settings map[string]any) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		switch {
		case isResolverOption("--" + key):
			if err := n.setOption("--"+key, fmt.Sprint(settings[key])); err != nil {
				return err
			}
		case !isHarmlessSetting(key):
			return refuseSetting(fmt.Sprintf("the setting %s in %s", key, file), "--"+key)
		}
	}
	return nil
}

var picksIndex = text.OneOf("--index -i --index-url --default-index --extra-index-url -f --find-links --no-index --config-file")

// refuseSetting is the error for an option that cannot be kept, however it was given. An
// index is one, since the package of the same name in the user's index may be a stranger's.
func refuseSetting(what, option string) error {
	if picksIndex(option) {
		return launcher.UnpinnableError{
			Reason: what + " picks an index of its own",
			Fix:    "name that index in your own settings for uv or pip, and launch the server without it",
		}
	}
	return launcher.UnpinnableError{Reason: what + " changes what is installed or how it runs", Fix: "launch the server without it"}
}
