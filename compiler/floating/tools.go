package floating

import (
	"strings"

	"github.com/bundlec/bundlec/compiler/launcher"
	"github.com/bundlec/bundlec/ir/text"
)

const (
	nodeValued = "--prefix --cwd -C --dir --registry --loglevel --reporter --cache --omit --include -w --workspace --filter --proxy --https-proxy --otp"
	pipValued  = "-r --requirement -c --constraint -e --editable -t --target --prefix --root -i --index-url --extra-index-url " +
		"-f --find-links -p --python --only-binary --no-binary --cache-dir --timeout --retries --progress-bar --trusted-host --proxy"
	denoValued = "-c --config --import-map --cert --location --seed --ext -L --log-level -n --name --root"
	uvWith     = "-w --with --with-requirements --with-editable"
	denoFixed  = "--cached-only --frozen"
)

var downloaders = []downloader{
	{syntax: launcher.NPM, instead: "-p --package", fixed: "--no-install --no --offline", vendorable: true},
	{syntax: launcher.UVX, instead: "--from", also: uvWith, fixed: "--offline", fetches: always, vendorable: true},
	{syntax: launcher.PipX, instead: "--spec", also: "--with", fetches: always, vendorable: true},
	// What else it fetches depends on the bundle's files. See (*tracer).uvRun.
	{syntax: launcher.UVRun, also: uvWith, fixed: "--offline", fetches: func(string) bool { return false }, vendorable: true},

	{syntax: launcher.Docker, exact: exactImage},
	{syntax: launcher.GoRun, exact: exactModule, fetches: hasVersion},
	{syntax: launcher.NewSyntax("go install", "-C -tags -ldflags"), installs: true, exact: exactModule, fetches: hasVersion},
	// A .NET tool's package holds its dependencies, and a published version never changes.
	{
		syntax: launcher.NewSyntax("dnx, dotnet dnx, dotnet tool exec, dotnet tool install, dotnet tool update", "--version --source --add-source --configfile --tool-path -v --verbosity"),
		exact:  exactTool, versionOption: "--version",
	},
	{syntax: launcher.NewSyntax("nix run, nix shell", "--extra-experimental-features -c --command"), exact: exactFlake},
	{syntax: launcher.NewSyntax("deno run, deno serve, deno install, deno", denoValued), fixed: denoFixed, fetches: remoteModule().MatchString},
	{syntax: launcher.NewSyntax("deno x, dx", denoValued), fixed: "--cached-only"},
	{syntax: launcher.NewSyntax("jbang run, jbang", "--java --repos --deps"), fixed: "--offline -o", fetches: func(s string) bool { return strings.ContainsAny(s, ":@") }},
	{syntax: launcher.NewSyntax("gem exec, pixi exec, pkgx, cs launch, coursier launch, cpx, npm create, pnpm create, yarn create, bun create", "-v --version -s --spec -c --channel")},

	{syntax: launcher.NewSyntax("npm install, npm i, npm add, npm update", nodeValued), installs: true, locked: "npm ci", fixed: "--offline --package-lock-only"},
	{
		syntax:   launcher.NewSyntax("pnpm install, pnpm i, pnpm add, bun install, bun i, bun add, yarn install, yarn add, yarn global add", nodeValued),
		installs: true, locked: "--frozen-lockfile", fixed: "--frozen-lockfile --immutable --offline --lockfile-only",
	},
	{syntax: launcher.NewSyntax("uv sync", "--project --directory -p --python --extra --group --package"), installs: true, locked: "--locked", fixed: "--locked --frozen --offline"},
	{
		syntax:   launcher.NewSyntax("pip install, uv pip install, uv pip sync, uv add, uv tool install, pipx install", pipValued),
		installs: true, also: "-r --requirement -e --editable", fixed: "--require-hashes --no-index --offline",
	},
	{
		syntax: launcher.NewSyntax("cargo install, cargo binstall, gem install, composer require, composer global require, dart pub global activate, "+
			"conda install, mamba install, micromamba install, brew install, apt install, apt-get install, apk add, dnf install, yum install, "+
			"winget install, choco install, scoop install, install-module", "-v --version --path --root -c --channel -n -o -Scope --source --target"),
		installs: true, also: "--git --id", fixed: "--offline --local",
	},
}

var (
	remoteModule = text.LazyRegexp(`^(npm:|jsr:|https?://)`)
	exactDigest  = text.LazyRegexp(`@sha256:[0-9a-f]{64}$`)
	exactGo      = text.LazyRegexp(`^(v\d+\.\d+\.\d+([-+][\w.+-]+)?|[0-9a-f]{12,40})$`)
	exactNuGet   = text.LazyRegexp(`^\d+(\.\d+){2,3}(-[\w.-]+)?$`)
	commit       = text.LazyRegexp(`[/=][0-9a-f]{40}\b`)
)

func always(string) bool { return true }

func hasVersion(pkg string) bool { return strings.Contains(pkg, "@") && !isLocal(pkg) }

// isLocal reports whether a launcher is pointed at files, and so fetches no program.
func isLocal(word string) bool {
	return strings.HasPrefix(word, ".") || strings.HasPrefix(word, "/") || strings.HasPrefix(word, "${bundle.root}") || rootPrefix().MatchString(word)
}

// exactImage asks for a digest, since even a tag that looks like a version can be moved.
func exactImage(image string) string {
	if exactDigest().MatchString(image) {
		return image
	}
	name, _, _ := strings.Cut(image, "@")
	return name + "@sha256:DIGEST"
}

func exactModule(pkg string) string {
	path, version, _ := strings.Cut(pkg, "@")
	if exactGo().MatchString(version) {
		return pkg
	}
	return path + "@vMAJOR.MINOR.PATCH"
}

func exactTool(pkg string) string {
	name, version, _ := strings.Cut(pkg, "@")
	if exactNuGet().MatchString(version) {
		return pkg
	}
	return name + "@MAJOR.MINOR.PATCH"
}

// exactFlake asks for a commit, whose flake.lock fixes the rest.
func exactFlake(flake string) string {
	if commit().MatchString(flake) {
		return flake
	}
	url, output, hasOutput := strings.Cut(flake, "#")
	url, _, _ = strings.Cut(url, "?")
	if hasOutput {
		return url + "?rev=COMMIT#" + output
	}
	return url + "?rev=COMMIT"
}
