package pyindex

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/bundlec/bundlec/compiler/source/web"
	"github.com/bundlec/bundlec/ir/disk/indexes"
)

// etcDir is set by tests, to hide this machine's configuration.
var etcDir string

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
	indexes []index
	// noDefault, unless nil, says why indexes has only the extra ones.
	noDefault error
	cutoff    indexes.Cutoff
	netrc     netrc
	route     web.Route
	transport *http.Transport
}

func loadConfiguration() (*configuration, error) {
	settings := indexes.User{Getenv: os.Getenv, Etc: etcDir}
	python, err := settings.Python()
	if err != nil {
		return nil, err
	}
	c := &configuration{
		netrc: readNetrc(settings), cutoff: python.Cutoff,
		route: web.Route{Proxy: python.Proxy, NoProxy: python.NoProxy, CAFile: python.CAFile},
	}
	if python.Default.Address == "" {
		python.Default.Address, c.noDefault = askForDefault()
	}
	all := python.Extra
	if c.noDefault == nil {
		all = append(all, python.Default)
	}
	for _, s := range all {
		u, err := url.Parse(s.Address)
		if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
			return nil, fmt.Errorf("%s names a Python index that is not an http or https URL", s.Origin)
		}
		user := cmp.Or(namedCredentials(s.Name), u.User, c.netrc[strings.ToLower(u.Hostname())])
		if s.Origin != "" {
			user = cmp.Or(user, c.netrc[anyMachine])
		}
		u.User = nil
		c.indexes = append(c.indexes, index{u, user, s.Origin})
	}
	c.transport, err = c.route.Transport("the Python index's")
	return c, err
}
