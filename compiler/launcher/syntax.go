package launcher

import "strings"

// NPM is the launchers that download an npm package and run it.
var NPM = Syntax{
	forms:      []string{"npx", "npm exec", "npm x", "bunx", "bun x", "pnpx", "pnpm dlx", "yarn dlx"},
	takesValue: oneOf("-p --package -c --call --registry --loglevel --reporter --cache --prefix --userconfig -w --workspace --node-options"),
}

var goRun = Syntax{
	forms:      []string{"go run"},
	takesValue: oneOf("-C -p -tags -mod -modfile -ldflags -gcflags -asmflags -exec -overlay -buildmode -compiler -pgo -toolexec"),
}

var docker = Syntax{
	forms:      []string{"docker run", "docker container run", "podman run", "podman container run"},
	takesValue: dockerTakesValue,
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
