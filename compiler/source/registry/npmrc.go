package registry

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/source/web"
	"github.com/bundlec/bundlec/ir/disk/indexes"
)

// settings is npm's configuration, with its references expanded.
type settings map[string]string

// environmentSettings reads the npm_config_* variables.
func environmentSettings() settings {
	s := settings{}
	for _, variable := range os.Environ() {
		const prefix = "npm_config_"
		name, value, _ := strings.Cut(variable, "=")
		if len(name) <= len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix) || value == "" {
			continue
		}
		name = name[len(prefix):]
		if !strings.HasPrefix(name, "//") {
			name = strings.ToLower(name[:1] + strings.ReplaceAll(name[1:], "_", "-"))
		}
		s[name] = value
	}
	return s
}

// userSettings adds the user's and the global file to the environment's settings.
func userSettings(environment settings) settings {
	s := maps.Clone(environment)
	home, _ := os.UserHomeDir() // Without a home folder there is no such file.
	s.read(cmp.Or(s["userconfig"], filepath.Join(home, ".npmrc")))
	node, _ := exec.LookPath("node") // Without it the usual prefix counts.
	s.read(indexes.GlobalNPMRC(s["globalconfig"], s["prefix"], node))
	return s
}

// read adds the settings that s lacks. Within a file, the last line wins.
func (s settings) read(file string) {
	for _, l := range slices.Backward(readLines(file)) {
		if _, set := s[expand(l.key)]; !set {
			s[expand(l.key)] = expand(l.value)
		}
	}
}

// registryFor returns the registry that is configured for a package, or "".
func (s settings) registryFor(name string) string {
	scope, _, _ := strings.Cut(name, "/")
	return cmp.Or(s[scope+":registry"], s["registry"])
}

// askNPMForDefault asks npm which registry it uses when nothing is configured. Whoever
// built or installed npm may have changed it.
func askNPMForDefault() (string, error) {
	out, err := exec.Command("npm", "config", "get", "registry", "--global", "--no-update-notifier").Output()
	if err != nil {
		return "", fmt.Errorf("no npm registry is configured, and npm cannot be asked for its default (%w); install npm, or set registry in .npmrc", err)
	}
	return strings.TrimSpace(string(out)), nil
}

// authorization returns the header for a URL, or "". Credentials are stored under
// "//host/path/", and the longest that matches counts.
func (s settings) authorization(u *url.URL) string {
	for key := "//" + u.Host + u.Path; len(key) > len("//"); {
		password, _ := base64.StdEncoding.DecodeString(s[key+":_password"]) // The server refuses a malformed one.
		switch token, basic, user := s[key+":_authToken"], s[key+":_auth"], s[key+":username"]; {
		case token != "":
			return "Bearer " + token
		case basic != "":
			return "Basic " + basic
		case user != "":
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+string(password)))
		}
		if trimmed, ok := strings.CutSuffix(key, "/"); ok {
			key = trimmed
		} else {
			key = key[:strings.LastIndex(key, "/")+1]
		}
	}
	return ""
}

// transport returns an HTTP transport that uses the configured proxy and certificates.
func (s settings) transport() (*http.Transport, error) {
	return web.Route{
		Proxy:   cmp.Or(s["https-proxy"], s["proxy"]),
		NoProxy: s["noproxy"],
		CAFile:  cmp.Or(s["cafile"], os.Getenv("NODE_EXTRA_CA_CERTS")),
	}.Transport("npm's")
}
