package pyindex

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/compiler/source/web"
)

const publicIndex = "https://pypi.org/simple"

// setting is an index as a variable or a file gives it.
type setting struct {
	// name, which only uv has, selects the variables that hold the index's credentials.
	name, address string
	// isDefault says that it replaces the public index. Any other is asked before that one.
	isDefault bool
	// origin is the variable or file.
	origin string
}

// listed returns a setting for each address in a list that spaces or lines separate.
func listed(list, origin string, isDefault bool) (settings []setting) {
	for address := range strings.FieldsSeq(list) {
		settings = append(settings, setting{address: address, isDefault: isDefault, origin: origin})
	}
	return settings
}

// index is a checked setting. Its credentials are kept apart from its URL.
type index struct {
	url    *url.URL
	user   *url.Userinfo
	origin string
}

// String leaves out the path, in which some indexes have a token.
func (i index) String() string {
	if i.origin == "" {
		return "the public Python index"
	}
	return fmt.Sprintf("the index at %s (from %s)", i.url.Host, i.origin)
}

// configuration is all that decides where a wheel comes from, for uv and for the Client.
type configuration struct {
	// indexes are in the order in which they are asked, so the last is the default.
	indexes   []index
	netrc     netrc
	route     web.Route
	transport *http.Transport
}

// loadConfiguration reads uv's settings, and pip's unless uv's name a default index.
func loadConfiguration() (*configuration, error) {
	settings, route, err := uvSettings()
	if err != nil {
		return nil, err
	}
	isDefault := func(s setting) bool { return s.isDefault }
	if !slices.ContainsFunc(settings, isDefault) {
		pip := readPipOptions()
		settings = slices.Concat(settings, pip.indexes(), listed(publicIndex, "", true))
		route.Proxy, route.CAFile = cmp.Or(route.Proxy, pip["proxy"].value), cmp.Or(pip["cert"].value, route.CAFile)
	}
	last := settings[slices.IndexFunc(settings, isDefault)]

	c := &configuration{netrc: readNetrc(), route: route}
	for _, s := range append(slices.DeleteFunc(settings, isDefault), last) {
		u, err := url.Parse(s.address)
		if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
			return nil, fmt.Errorf("%s names a Python index that is not an http or https URL", s.origin)
		}
		user := cmp.Or(namedCredentials(s.name), u.User, c.netrc[strings.ToLower(u.Hostname())])
		if s.origin != "" {
			user = cmp.Or(user, c.netrc[anyMachine])
		}
		u.User = nil
		c.indexes = append(c.indexes, index{u, user, s.origin})
	}
	c.transport, err = route.Transport("the Python index's")
	return c, err
}

// Environ returns the whole environment for a uv that is to resolve. In it uv reads no
// config file, and asks the indexes that Wheel asks, in the same order and with the same
// credentials and certificates. No URL in it holds a credential, so uv prints none.
func (c *Client) Environ() ([]string, error) {
	config, err := c.configuration()
	if err != nil {
		return nil, err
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

// isWithheldFromUV reports whether a variable could make uv resolve from another place or to
// other versions. UV_EXCLUDE_NEWER does, but it is how a user keeps out releases that are too new to trust.
func isWithheldFromUV(variable string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(variable), prefix) }
	return hasPrefix("UV_") && !slices.ContainsFunc([]string{"UV_HTTP_", "UV_CONCURRENT_", "UV_CACHE_DIR=", "UV_NO_CACHE=", "UV_EXCLUDE_NEWER="}, hasPrefix)
}
