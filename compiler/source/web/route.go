package web

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Route is what a package manager's configuration says about reaching its servers.
type Route struct {
	// Proxy is a URL, and NoProxy a list of domains. Each replaces the environment's.
	Proxy, NoProxy string
	// CAFile has certificates to trust beside the system's.
	CAFile string
}

// Transport returns a transport that takes the route. An error says whose the certificates are.
func (r Route) Transport(whose string) (*http.Transport, error) {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConnsPerHost = 16
	if proxy, err := url.Parse(r.Proxy); err == nil && proxy.Host != "" {
		direct := strings.FieldsFunc(cmp.Or(r.NoProxy, os.Getenv("NO_PROXY"), os.Getenv("no_proxy")), func(r rune) bool { return r == ',' || r == ' ' })
		t.Proxy = func(req *http.Request) (*url.URL, error) {
			if slices.ContainsFunc(direct, func(domain string) bool {
				return strings.HasSuffix("."+req.URL.Hostname(), "."+strings.TrimPrefix(domain, "."))
			}) {
				return nil, nil
			}
			return proxy, nil
		}
	}
	if r.CAFile != "" {
		pem, err := os.ReadFile(r.CAFile)
		roots, poolErr := x509.SystemCertPool()
		if err := cmp.Or(err, poolErr); err != nil {
			return nil, fmt.Errorf("cannot read %s certificates: %w", whose, err)
		}
		roots.AppendCertsFromPEM(pem)
		t.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return t, nil
}
