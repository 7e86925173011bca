//go:build !unix

package serve

import "os"

func quickStdin() (stdin *os.File, restore func()) { return os.Stdin, func() {} }
