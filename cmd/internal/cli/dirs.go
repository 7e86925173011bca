package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// CacheDir returns the absolute path of the folder for what can be fetched again.
func CacheDir() (string, error) { return userDir("BUNDLEC_CACHE", os.UserCacheDir) }

// StateDir returns the absolute path of the folder for working copies, servers'
// data and logins.
func StateDir() (string, error) { return userDir("BUNDLEC_STATE", userStateDir) }

func userDir(variable string, platformDir func() (string, error)) (string, error) {
	if dir := os.Getenv(variable); dir != "" {
		return filepath.Abs(dir)
	}
	base, err := platformDir()
	if err != nil {
		return "", fmt.Errorf("%w; set %s to a writable folder", err, variable)
	}
	return filepath.Join(base, "bundlec"), nil
}

func userStateDir() (string, error) {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}
