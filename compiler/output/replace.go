package output

import (
	"errors"
	"io/fs"
	"os"
)

// replaceDir moves the folder next to the place of dir. What was there ends up
// under next's old name.
func replaceDir(next, dir string) error {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(next, dir)
	}
	if err := exchange(next, dir); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	// Without an exchange there is a moment with no folder, but never a mixed one.
	aside := tempName(dir)
	if err := os.Rename(dir, aside); err != nil {
		return err
	}
	if err := os.Rename(next, dir); err != nil {
		return errors.Join(err, os.Rename(aside, dir))
	}
	_ = os.Rename(aside, next) // or it is litter for the next build
	return nil
}
