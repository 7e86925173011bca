package launcher

import (
	"strings"

	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/text"
)

// Syntax is how a family of launchers is written.
type Syntax struct {
	// forms are the commands with their subcommands, such as "npm exec".
	forms      []string
	takesValue func(option string) bool
	// clusters says that "-qs" is "-q -s", and "-p3.12" is "-p 3.12".
	clusters bool
}

// NewSyntax returns the syntax of comma-separated forms, given the options that take a value.
// So does one that is named like a credential, whose value must not be shown as a package.
func NewSyntax(forms, valued string) Syntax {
	isValued := text.OneOf(valued)
	takesValue := func(option string) bool { return isValued(option) || redact.IsCredential(option) }
	return Syntax{forms: strings.Split(forms, ", "), takesValue: takesValue}
}

func (s Syntax) clustering() Syntax {
	s.clusters = true
	return s
}

var (
	// NPM is the launchers that download an npm package and run it.
	NPM = NewSyntax("npx, npm exec, npm x, bunx, bun x, pnpx, pnpm dlx, yarn dlx",
		"-p --package -c --call --registry --loglevel --reporter --cache --prefix --userconfig -w --workspace --node-options")
	// BunRun is the ways in which Bun runs a file, or a script of a package.json.
	BunRun = NewSyntax("bun run, bun", "--cwd --shell --env-file -c --config -r --preload --require --import --loader -F --filter --install")

	// UVX is uv's launcher for a program from a Python package.
	UVX = NewSyntax("uvx, uv tool run", uvValued).clustering()
	// UVRun runs a command with the packages of a script or a project.
	UVRun = NewSyntax("uv run", uvValued).clustering()
	// PipX is pipx's launcher for a program from a Python package.
	PipX = NewSyntax("pipx run", "--spec --with --python -i --index-url --pip-args --backend")

	// GoRun builds a Go package and runs it.
	GoRun = NewSyntax("go run", "-C -p -tags -mod -modfile -ldflags -gcflags -asmflags -exec -overlay -buildmode -compiler -pgo -toolexec")
	// Docker is the launchers of a container's image.
	Docker = Syntax{forms: []string{"docker run", "docker container run", "podman run", "podman container run"}, takesValue: dockerTakesValue}
)

const uvValued = `--from -w --with --with-editable --with-requirements -c --constraints -b --build-constraints --overrides
	--extra --no-extra --group --no-group --only-group --package --no-editable-package --env-file --directory --project
	-p --python --python-platform --python-preference --torch-backend --config-file --cache-dir --color --link-mode
	--index -i --index-url --default-index --extra-index-url -f --find-links --index-strategy --keyring-provider --allow-insecure-host
	--prerelease --prerelease-package --resolution --fork-strategy --exclude-newer --exclude-newer-package --no-sources-package
	-P --upgrade-package --upgrade-group --refresh-package --reinstall-package
	-C --config-setting --config-settings-package --no-build-isolation-package --no-build-package --no-binary-package`

var isDockerSwitch = text.OneOf(`--rm --interactive --tty --detach --init --privileged --read-only --publish-all --quiet --sig-proxy --tls
	--tlsverify --debug --no-healthcheck --oom-kill-disable --disable-content-trust --use-api-socket --replace --rmi --remote`)

// dockerTakesValue goes by Docker's switches, which are far fewer than its other options.
func dockerTakesValue(option string) bool {
	if strings.HasPrefix(option, "--") {
		return !isDockerSwitch(option)
	}
	// Short options cluster: "-it" has only switches, "-ie" awaits a value and "-eNAME" has one.
	return len(strings.TrimLeft(option, "-itdqPD")) == 1
}
