package supervise

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/bundlec/bundlec/ir/template"
)

// URL expands a server's URL, and hides its credentials from then on.
func (l *Launch) URL(t template.Template) (*url.URL, error) {
	// A URL that comes from a variable could not be checked by the build. Neither
	// it nor the parser's error, which quotes it, may be shown.
	u, err := url.Parse(strings.TrimSpace(l.Expand(t)))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("its url, with its variables filled in, is not an http or https URL")
	}
	l.Hide(Credentials(u)...)
	return u, nil
}

// Credentials returns the parts of a URL that may be secret, with its userinfo
// also as a request carries it.
func Credentials(u *url.URL) (values []string) {
	if u.User != nil {
		name := u.User.Username()
		password, _ := u.User.Password()
		values = append(values, cmp.Or(password, name), base64.StdEncoding.EncodeToString([]byte(name+":"+password)))
	}
	for _, query := range u.Query() {
		values = append(values, query...)
	}
	return values
}

// Headers expands HTTP headers, leaving out those that come out empty.
func (l *Launch) Headers(headers map[string]template.Template) http.Header {
	expanded := make(http.Header, len(headers))
	for name, t := range headers {
		if value := strings.TrimSpace(l.Expand(t)); value != "" {
			expanded.Set(name, value)
		}
	}
	return expanded
}
