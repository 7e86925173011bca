package harness

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Project is a throwaway folder with a home, cache and state of its own.
type Project struct {
	Dir                string
	Home, Cache, State string
	// Env is the whole environment of its commands. A later entry wins.
	Env []string

	t testing.TB
}

// NewProject returns a project that holds files, given by slash-separated path.
func NewProject(t testing.TB, files map[string]string) *Project {
	t.Helper()
	base := t.TempDir()
	p := &Project{
		Dir:   filepath.Join(base, "project"),
		Home:  filepath.Join(base, "home"),
		Cache: filepath.Join(base, "cache"),
		State: filepath.Join(base, "state"),
		t:     t,
	}
	p.Env = Environment(t, base)
	if err := errors.Join(os.Mkdir(p.Dir, 0o755), os.Mkdir(p.Home, 0o755)); err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		p.Write(name, content)
	}
	return p
}

// Environment returns an environment that has our binaries on its path and
// keeps everything personal under base.
func Environment(t testing.TB, base string) []string {
	t.Helper()
	return []string{
		"PATH=" + BinDir(t) + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"HOME=" + filepath.Join(base, "home"),
		"BUNDLEC_CACHE=" + filepath.Join(base, "cache"),
		"BUNDLEC_STATE=" + filepath.Join(base, "state"),
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",      // a race fails the command, and a clean exit does not wait a second
		"GOCOVERDIR=" + os.Getenv("BUNDLEC_TEST_COVER"), // see "make cover"
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_AUTHOR_DATE=2026-01-01T00:00:00Z",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z",
	}
}

// Path returns the absolute path of a file of the project.
func (p *Project) Path(name string) string { return filepath.Join(p.Dir, filepath.FromSlash(name)) }

// Write creates or replaces a file. One that starts with "#!" is executable.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	path := p.Path(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), fileMode(content))); err != nil {
		p.t.Fatal(err)
	}
}

func fileMode(content string) os.FileMode {
	if strings.HasPrefix(content, "#!") {
		return 0o755
	}
	return 0o644
}

// Read returns a file's contents.
func (p *Project) Read(name string) string {
	p.t.Helper()
	return ReadFile(p.t, p.Path(name))
}

// Command returns any program ready to run in the project. It is killed when
// the test ends.
func (p *Project) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.t.Context(), program, args...)
	cmd.Dir, cmd.Env = p.Dir, slices.Clip(p.Env)
	return cmd
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs bundlec and returns the result, whatever it is.
func (p *Project) Run(args ...string) Result {
	p.t.Helper()
	return Capture(p.t, p.Command(Bundlec(p.t), args...))
}

// MustRun runs bundlec and fails the test unless it succeeds.
func (p *Project) MustRun(args ...string) Result {
	p.t.Helper()
	result := p.Run(args...)
	if result.ExitCode != 0 {
		p.t.Fatalf("bundlec %s: exit %d\n%s%s", strings.Join(args, " "), result.ExitCode, result.Stdout, result.Stderr)
	}
	return result
}

// MustFail runs bundlec and fails the test unless it exits 1 with want among
// its diagnostics.
func (p *Project) MustFail(want string, args ...string) Result {
	p.t.Helper()
	result := p.Run(args...)
	if result.ExitCode != 1 || !strings.Contains(result.Stderr, want) {
		p.t.Fatalf("bundlec %s: exit %d, want 1 and %q\n%s%s", strings.Join(args, " "), result.ExitCode, want, result.Stdout, result.Stderr)
	}
	return result
}

// Capture runs a command to its end.
func Capture(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
