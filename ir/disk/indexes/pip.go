package indexes

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/text"
)

// pipOptions are pip's options by name, such as "index-url".
type pipOptions map[string]pipOption

// pipOption is a value, and the variable or file that has it.
type pipOption struct{ value, origin string }

// pipOptions returns the options with which "pip install" would run.
func (u User) pipOptions() pipOptions {
	sections := map[string]pipOptions{"global": {}, "install": {}}
	for _, path := range u.pipFiles() {
		readINI(path, sections)
	}
	options := make(pipOptions)
	for _, name := range []string{"index-url", "extra-index-url", "no-index", "cert", "proxy"} {
		variable := pipVariable(name)
		for _, option := range []pipOption{sections["global"][name], sections["install"][name], {u.Getenv(variable), variable}} {
			if option.value = strings.TrimSpace(option.value); option.value != "" {
				options[name] = option
			}
		}
	}
	return options
}

func pipVariable(option string) string {
	return "PIP_" + strings.ToUpper(strings.ReplaceAll(option, "-", "_"))
}

func (o pipOptions) indexes() []Index {
	index, extra := o["index-url"], o["extra-index-url"]
	return append(listed(index.value, index.origin, true), listed(extra.value, extra.origin, false)...)
}

// pipFiles returns pip's config files. A later one overrides an earlier one.
func (u User) pipFiles() []string {
	named := u.Getenv("PIP_CONFIG_FILE")
	if named == os.DevNull {
		return nil
	}
	home := u.home()
	user, system := u.configDirs()
	name, legacy, userDirs := "pip.conf", ".pip", []string{user}
	switch runtime.GOOS {
	case "windows":
		name, legacy = "pip.ini", "pip"
	case "darwin":
		const support = "/Library/Application Support"
		system, userDirs = append(system, support), append(userDirs, home+support)
	}
	files := append(existing(system, "pip", name), existing([]string{u.etc()}, name)...)
	if _, err := os.Stat(named); err == nil { // It takes the place of the user's.
		return append(files, named)
	}
	return slices.Concat(files, existing([]string{home}, legacy, name), existing(userDirs, "pip", name))
}

// readINI adds a file's options to those of the sections that are given. It reads the
// format of Python's configparser, in which a line that is indented further continues a value.
func readINI(path string, sections map[string]pipOptions) {
	data, _ := os.ReadFile(path) // pip, too, skips a file that it cannot open.
	var (
		section   pipOptions
		key       string
		keyIndent int
	)
	for row := range strings.Lines(string(text.Decode(data))) {
		line := strings.TrimSpace(row)
		indent, separator := strings.Index(row, line), strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent:
			section[key] = pipOption{section[key].value + "\n" + line, path}
		case line[0] == '[':
			name, _, _ := strings.Cut(line[1:], "]")
			section, key = sections[name], ""
		case section != nil && separator > 0:
			key = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(line[:separator])), "_", "-")
			section[key], keyIndent = pipOption{line[separator+1:], path}, indent
		}
	}
}
