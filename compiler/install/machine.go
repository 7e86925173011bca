package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/text"
)

// commandTimeout is many times what the slowest host takes on a busy machine.
const commandTimeout = 5 * time.Minute

var errTimeout = fmt.Errorf("it did not finish in %v", commandTimeout)

// machine is how installers find the hosts' folders and run their programs.
type machine struct {
	project, userHome string
	progress          func(string)
}

// path returns the path that a variable holds, or else the fallback.
func (m machine) path(variable, fallback string) string {
	value := cmp.Or(strings.TrimSpace(os.Getenv(variable)), fallback)
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return filepath.Join(m.userHome, rest)
	}
	return disk.Abs(m.project, value)
}

// run runs a host's program in the project, with no input, so that it cannot wait for an answer.
func (m machine) run(ctx context.Context, program string, args ...string) error {
	const maxShown = 3 // A later argument may hold the user's secrets.
	shown := program + " " + strings.Join(args[:min(len(args), maxShown)], " ")
	if m.progress != nil {
		m.progress(shown)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, errTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = m.project, 2*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // It is killed only after WaitDelay, so that it can clean up.
	disk.QuoteForBatchFile(cmd)
	said, err := cmd.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // It succeeded, and left a process running.
		return nil
	}
	return fmt.Errorf("%s failed (%w); run this again once that is mended. It said: %s",
		shown, cmp.Or(context.Cause(ctx), err), text.Summary(redact.URLs(string(said)), 1000))
}

func findProgram(name string) error {
	if _, err := exec.LookPath(name); err != nil {
		return fmt.Errorf("%s is not on the PATH", name)
	}
	return nil
}
