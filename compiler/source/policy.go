package source

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// hostError is a host that policy forbids.
type hostError struct{ host string }

func (e hostError) Error() string { return "policy does not allow the host " + e.host }

// checkHost applies policy.allowed_source_hosts. A pattern without a port allows
// every port. Sources on this machine have no host, and are allowed.
func (r *Resolver) checkHost(host string) error {
	allowed := r.opts.Config.Policy.AllowedSourceHosts
	if !allowed.Set || host == "" {
		return nil
	}
	host = strings.ToLower(host)
	names := []string{host, (&url.URL{Host: host}).Hostname()}
	for _, pattern := range allowed.Value.Values() {
		if slices.ContainsFunc(names, func(name string) bool {
			matches, _ := path.Match(strings.ToLower(pattern), name) // a malformed pattern allows nothing
			return matches
		}) {
			return nil
		}
	}
	return hostError{host}
}
