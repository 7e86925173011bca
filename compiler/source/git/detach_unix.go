//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detach takes the terminal away from git, since ssh would prompt on it, and
// makes cancelling stop git's helpers too.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
