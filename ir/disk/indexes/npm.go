package indexes

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bundlec/bundlec/ir/text"
)

// NPMSetting is one line of an .npmrc, with its references unexpanded.
type NPMSetting struct{ Key, Value string }

// ReadNPMRC returns the settings of a file, which need not exist.
func ReadNPMRC(file string) (lines []NPMSetting) {
	data, _ := os.ReadFile(file)
	for row := range strings.FieldsFuncSeq(string(text.Decode(data)), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.HasPrefix(row, "[") { // npm reads no settings from a section.
			break
		}
		key, value, hasValue := strings.Cut(row, "=")
		if !hasValue {
			value = "true"
		}
		key = unquote(key)
		if key != "" {
			lines = append(lines, NPMSetting{key, unquote(value)})
		}
	}
	return lines
}

// NPMFiles returns the paths of the user's .npmrc and of the global one of a node program.
func (u User) NPMFiles(node string) (user, global string) {
	option := func(key string) string {
		return cmp.Or(u.Getenv("npm_config_"+key), u.Getenv(strings.ToUpper("npm_config_"+key)))
	}
	return cmp.Or(option("userconfig"), u.InHome(".npmrc")), GlobalNPMRC(option("globalconfig"), option("prefix"), node)
}

// GlobalNPMRC returns the path of the global .npmrc of a node program, given npm's options
// of the same names, which may be empty.
func GlobalNPMRC(globalconfig, prefix, node string) string {
	return cmp.Or(globalconfig, filepath.Join(cmp.Or(prefix, nodePrefix(node)), "etc", "npmrc"))
}

// NPMRegistries returns the lines of an .npmrc that name registries, without their logins.
// References stay unexpanded, since one may stand for a credential.
func NPMRegistries(file string) (lines []byte) {
	for _, s := range ReadNPMRC(file) {
		if registryKey().MatchString(s.Key) {
			lines = append(lines, s.Key+"="+withoutLogins(s.Value)+"\n"...)
		}
	}
	return lines
}

// unquote returns an INI key or value without its quotes or comment.
func unquote(s string) string {
	s = strings.TrimSpace(s)
	if len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && s[len(s)-1] == s[0] {
		unquoted := s[1 : len(s)-1]
		_ = json.Unmarshal([]byte(s), &unquoted) // Text that is not JSON has no escapes.
		return unquoted
	}
	if i := strings.IndexAny(s, ";#"); i >= 0 {
		s = s[:i]
	}
	return strings.TrimSpace(s)
}

// nodePrefix returns the folder under which the npm of a node program keeps its global settings.
func nodePrefix(node string) string {
	node, err := filepath.EvalSymlinks(node)
	switch {
	case runtime.GOOS == "windows":
		return filepath.Join(os.Getenv("APPDATA"), "npm")
	case err != nil || !filepath.IsAbs(node):
		return "/usr/local"
	}
	return filepath.Dir(filepath.Dir(node))
}
