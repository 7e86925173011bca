package git

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach takes the console away from git, since ssh would prompt on it.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}
