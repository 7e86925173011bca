package npm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/bundlec/bundlec/compiler/launcher"
)

const resolveTimeout = 10 * time.Minute

// lockOnly overrides each setting of the user's that would change what npm
// writes, or where.
var lockOnly = []string{
	"install", "--package-lock-only", "--ignore-scripts", "--prefer-online",
	"--package-lock", "--save", "--workspaces=false",
	"--lockfile-version=3", "--install-strategy=hoisted", "--global=false", "--location=project", "--dry-run=false",
	"--no-audit", "--no-fund", "--no-update-notifier", "--no-color", "--loglevel=error",
	// A dependency on git or on a file is recognized by its address, which is not stored.
	"--omit-lockfile-registry-resolved=false",
	// To read a git dependency, npm may run its scripts.
	"--allow-git=none",
	// Otherwise npm refuses a package for another platform than this machine's.
	"--force",
}

// guard is loaded into npm, and keeps it from starting any program. An npm that
// predates --allow-git downloads a git dependency from a known host without git.
// It then runs another npm there, under that repository's .npmrc, and the
// repository's prepare script, whatever --ignore-scripts and --script-shell say.
const (
	guardFile = "no-child-processes.cjs"
	guard     = `require("child_process").ChildProcess.prototype.spawn = () => {
  throw Object.assign(new Error("bundlec lets npm start no program"), { code: "EALLOWGIT" });
};`
)

// resolve has npm choose versions in a fresh folder that holds files, and returns the
// lock that it writes. Nothing is installed and no script runs. The user's and the
// project's .npmrc apply, but never a bundle's.
func (e *Ecosystem) resolve(ctx context.Context, files map[string][]byte) (_ packageLock, err error) {
	defer func() { err = e.registry.RedactError(err) }()
	dir, err := os.MkdirTemp("", "bundlec-npm-")
	if err != nil {
		return packageLock{}, err
	}
	defer os.RemoveAll(dir)
	if files[".npmrc"], err = e.registry.ProjectFile(); err != nil {
		return packageLock{}, err
	}
	files[guardFile] = []byte(guard)
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return packageLock{}, err
		}
	}

	ctx, cancel := context.WithTimeoutCause(ctx, resolveTimeout, fmt.Errorf("npm did not finish in %s", resolveTimeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, "npm", lockOnly...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	// A wrapper around npm may drop NODE_OPTIONS, so npm also gets no git and no shell.
	absent := filepath.Join(dir, "absent")
	cmd.Env = append(cmd.Environ(), "npm_config_git="+absent, "npm_config_script_shell="+absent,
		"NODE_OPTIONS="+strings.TrimSpace(os.Getenv("NODE_OPTIONS")+" --require ./"+guardFile))
	output, err := cmd.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return packageLock{}, context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return packageLock{}, launcher.NotInstalledError{Program: "npm"}
	case err != nil && (strings.Contains(string(output), "EALLOWGIT") || strings.Contains(string(output), absent)):
		return packageLock{}, launcher.Unpinnablef("a dependency comes from git, and not from a registry")
	case err != nil:
		return packageLock{}, fmt.Errorf("npm failed (%w): %s", err, errorSummary(string(output)))
	}
	data, err := os.ReadFile(filepath.Join(dir, lockFile))
	if err != nil {
		return packageLock{}, err
	}
	return decodeJSON[packageLock](lockFile, data)
}

// errorSummary returns the first lines of npm's error, which name the cause. The
// rest is general advice and the path of a log.
func errorSummary(output string) string {
	var lines []string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(line, "npm error"), "npm ERR!"))
		if line != "" && len(lines) < 4 && !strings.HasPrefix(line, "A complete log") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "; ")
}
