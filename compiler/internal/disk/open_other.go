//go:build !linux

package disk

import "os"

// Open opens the folder at path, which may itself be reached through links.
func Open(path string) (Dir, error) { return asDir(os.OpenRoot(path)) }
