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

// isTrue reads a switch as uv and pip do.
func isTrue(value string) bool {
	return slices.Contains([]string{"1", "true", "t", "yes", "y", "on"}, strings.ToLower(value))
}

// noIndexError keeps a user who has forbidden every index from reaching the public one.
func noIndexError(origin string) error {
	return fmt.Errorf("%s sets no-index, and bundlec takes wheels only from an index", origin)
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
		if option := pip["no-index"]; isTrue(option.value) {
			return nil, noIndexError(option.origin)
		}
		settings = slices.Concat(settings, pip.indexes(), listed(publicIndex, "", true))
		route.Proxy = cmp.Or(route.Proxy, pip["proxy"].value)
		// uv takes only one file of certificates, and any variable counts for more than a pip.conf.
		route.CAFile = cmp.Or(os.Getenv("PIP_CERT"), route.CAFile, pip["cert"].value)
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
