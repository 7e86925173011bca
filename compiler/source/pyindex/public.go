package pyindex

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

var errNoDefault = errors.New("no default Python index is configured, and neither uv nor pip can be asked for its own; " +
	"install one of them, or set UV_DEFAULT_INDEX")

// defaultIndexCommands each print the installer's default index, and use no network.
var defaultIndexCommands = [][]string{
	{"uv", "pip", "compile", "--emit-index-url", "--no-header", "--no-config", "--no-cache", "--offline", "--system", "-"},
	{"python3", "-I", "-m", "pip", "--isolated", "download", "--help"},
	{"python", "-I", "-m", "pip", "--isolated", "download", "--help"},
}

var printedIndex = regexp.MustCompile(`(?s)--index-url.*?(https?://[^\s)]+)`)

// askForDefault asks uv or pip which index it uses when nothing is configured, as
// package registry asks npm.
func askForDefault() (string, error) {
	for _, command := range defaultIndexCommands {
		cmd := exec.Command(command[0], command[1:]...)
		// In the project's folder, a shim would obey the project's files.
		cmd.Dir, cmd.Env = filepath.Dir(cmd.Path), slices.DeleteFunc(os.Environ(), isWithheldFromUV)
		output, err := cmd.Output()
		if match := printedIndex.FindSubmatch(output); err == nil && match != nil {
			return string(match[1]), nil
		}
	}
	return "", errNoDefault
}
