//go:build !windows

package disk

import (
	"os"
	"os/exec"
)

// Rename is os.Rename, which on Windows has to wait for readers.
func Rename(from, to string) error { return os.Rename(from, to) }

// QuoteForBatchFile does nothing, since only Windows has batch files.
func QuoteForBatchFile(*exec.Cmd) {}
