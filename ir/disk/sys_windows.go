package disk

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"github.com/bundlec/bundlec/ir/text"
)

// renamePatience is long enough for a gateway to verify a large artifact.
const renamePatience = 20 * time.Second

// Rename is os.Rename, but waits for readers. Windows refuses to rename or replace what
// is open, or a folder with anything open below it, as when a gateway or a virus scanner reads.
func Rename(from, to string) error {
	for start := time.Now(); ; time.Sleep(retryDelay) {
		err := os.Rename(from, to)
		if !errors.Is(err, windows.ERROR_SHARING_VIOLATION) && !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			return err
		}
		if time.Since(start) > renamePatience {
			return fmt.Errorf("it is in use or read-only (%w); close any program that has it open, or has its working folder there", errors.Unwrap(err))
		}
	}
}

// QuoteForBatchFile makes a command that runs a batch file, such as npx.cmd, keep its
// arguments. Windows hands such a command to cmd.exe, whose quoting package exec does not follow.
func QuoteForBatchFile(cmd *exec.Cmd) {
	if extension := strings.ToLower(filepath.Ext(cmd.Path)); extension != ".cmd" && extension != ".bat" {
		return
	}
	line, lineErr := text.BatchCommand(filepath.Clean(cmd.Path), cmd.Args[1:])
	system, systemErr := windows.GetSystemDirectory()
	cmd.Path, cmd.Err = filepath.Join(system, "cmd.exe"), cmp.Or(cmd.Err, lineErr, systemErr)
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.CmdLine = line
}
