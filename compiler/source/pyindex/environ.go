package pyindex

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/disk/indexes"
)

// Environ returns the whole environment for a uv that is to resolve. In it uv reads no
// config file, and asks the indexes that Wheel asks, in the same order and with the same
// credentials and certificates. No URL in it holds a credential, so uv prints none.
func (c *Client) Environ() ([]string, error) {
	config, err := c.configuration()
	if err != nil {
		return nil, err
	}
	if config.noDefault != nil {
		return nil, config.noDefault
	}
	env := append(slices.DeleteFunc(os.Environ(), isWithheldFromUV), "UV_NO_CONFIG=1", "UV_SYSTEM_CERTS=1")
	var named []string
	for i, index := range config.indexes {
		name := fmt.Sprint("index", i)
		named = append(named, name+"="+index.url.String())
		if index.user != nil {
			password, _ := index.user.Password()
			env = append(env, credentialVariable(name, "USERNAME")+"="+index.user.Username(), credentialVariable(name, "PASSWORD")+"="+password)
		}
	}
	last := len(named) - 1
	for _, variable := range [][2]string{
		{"UV_INDEX", strings.Join(named[:last], " ")},
		{"UV_DEFAULT_INDEX", named[last]},
		{"UV_EXCLUDE_NEWER", config.cutoff.Date},
		{"SSL_CERT_FILE", config.route.CAFile},
		{"HTTPS_PROXY", config.route.Proxy},
		{"HTTP_PROXY", config.route.Proxy},
		{"NO_PROXY", config.route.NoProxy},
	} {
		if variable[1] != "" {
			env = append(env, variable[0]+"="+variable[1])
		}
	}
	return env, nil
}

// Cutoff returns the user's limit on new releases. Environ has its date, but cannot have its exceptions.
func (c *Client) Cutoff() indexes.Cutoff {
	config, err := c.configuration()
	if err != nil { // Environ reports it.
		return indexes.Cutoff{}
	}
	return config.cutoff
}

// isWithheldFromUV reports whether a variable could make uv resolve from another place or to other versions.
func isWithheldFromUV(variable string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(variable), prefix) }
	return hasPrefix("UV_") && !slices.ContainsFunc([]string{"UV_HTTP_", "UV_CONCURRENT_", "UV_PYTHON_INSTALL_DIR="}, hasPrefix)
}
