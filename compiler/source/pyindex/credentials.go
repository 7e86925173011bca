package pyindex

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/bundlec/bundlec/ir/disk/indexes"
	"github.com/bundlec/bundlec/ir/redact"
	"github.com/bundlec/bundlec/ir/text"
)

var (
	notAlphanumeric = regexp.MustCompile(`[^A-Z0-9]`)
	// netrcEntry matches a comment, or a keyword with its value, which may be quoted.
	netrcEntry = regexp.MustCompile(`#.*|\bdefault\b|\b(machine|login|password|account)\s+(?:"((?:[^"\\]|\\.)*)"|(\S+))`)
	escaped    = regexp.MustCompile(`\\(.)`)
)

// credentialVariable returns the name of the variable in which uv looks for the USERNAME
// or PASSWORD of a named index.
func credentialVariable(index, part string) string {
	return "UV_INDEX_" + notAlphanumeric.ReplaceAllString(strings.ToUpper(index), "_") + "_" + part
}

func namedCredentials(index string) *url.Userinfo {
	user, password := os.Getenv(credentialVariable(index, "USERNAME")), os.Getenv(credentialVariable(index, "PASSWORD"))
	if index == "" || user+password == "" {
		return nil
	}
	return url.UserPassword(user, password)
}

// netrc has the credentials of the user's netrc file, by host name.
type netrc map[string]*url.Userinfo

// anyMachine is the key of the "default" entry, which only an index that the user names is sent.
const anyMachine = "*"

func readNetrc(user indexes.User) netrc {
	data, _ := os.ReadFile(cmp.Or(os.Getenv("NETRC"), user.InHome(".netrc"), user.InHome("_netrc"))) // An index that needs it will say so.
	entries := make(netrc)
	var machine, login, password string
	for _, match := range netrcEntry.FindAllStringSubmatch(string(text.Decode(data)), -1) {
		switch value := escaped.ReplaceAllString(match[2], "$1") + match[3]; cmp.Or(match[1], match[0]) {
		case "machine", "default":
			machine, login, password = cmp.Or(strings.ToLower(value), anyMachine), "", ""
		case "login":
			login = value
		case "password":
			password = value
		}
		if machine != "" && login+password != "" {
			entries[machine] = url.UserPassword(login, password)
		}
	}
	return entries
}

// authorizer is the transport for one index's pages and files. It chooses credentials for
// each request, redirects included, so they reach no origin but their own.
type authorizer struct {
	*configuration
	index index
}

func (a authorizer) RoundTrip(req *http.Request) (*http.Response, error) {
	if user := a.credentials(req.URL); user != nil && req.URL.User == nil {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", basic(user))
	}
	return a.transport.RoundTrip(req)
}

// credentials prefers the index's own, since one host may have several indexes.
func (a authorizer) credentials(u *url.URL) *url.Userinfo {
	for _, index := range append([]index{a.index}, a.indexes...) {
		if index.user != nil && sameOrigin(index.url, u) {
			return index.user
		}
	}
	if u.Scheme != "https" { // A netrc names no scheme, and only the user may choose http.
		return nil
	}
	return a.netrc[strings.ToLower(u.Hostname())]
}

func basic(user *url.Userinfo) string {
	password, _ := user.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

// RedactError takes the configured credentials out of what uv or an index said.
func (c *Client) RedactError(err error) error {
	var redactor redact.Redactor
	if config, _ := c.configuration(); config != nil { // Without one, nothing was sent.
		for _, index := range config.indexes {
			if index.user != nil {
				password, _ := index.user.Password()
				redactor.Hide(cmp.Or(password, index.user.Username()))
				redactor.HideCredentials("Authorization", basic(index.user))
			}
		}
	}
	return redactor.RedactError(err)
}

// sameOrigin reports whether two URLs have one scheme, host and port.
func sameOrigin(a, b *url.URL) bool {
	host := func(u *url.URL) string {
		return strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(host(a), host(b))
}
