//go:build unix

package serve

import (
	"os"
	"runtime"
	"syscall"
)

// quickStdin returns stdin, and tunes the process for one client. A call is a
// relay between goroutines; on one processor, with stdin in the runtime's poller,
// no thread has to be woken to take over.
func quickStdin() (stdin *os.File, restore func()) {
	in, err := os.Stdin.Stat()
	out, _ := os.Stdout.Stat() // without it they are not the same
	// The mode belongs to all who share the file, as others do a terminal.
	if err != nil || in.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 || os.SameFile(in, out) || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin, func() {}
	}
	runtime.GOMAXPROCS(1)
	return os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name()), func() { _ = syscall.SetNonblock(syscall.Stdin, false) } // we are leaving in any case
}
