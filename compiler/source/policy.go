package source

import (
	"net/url"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/diag"
	"github.com/bundlec/bundlec/ir/names"
)

// hostError is a host that policy forbids.
type hostError struct {
	host   string
	policy diag.Pos
}

func (e hostError) Error() string { return "policy does not allow the host " + e.host }

// checkHost applies policy.allowed_source_hosts, in which a name with no port
// allows every port. Sources on this machine have no host, and are allowed.
func (r *Resolver) checkHost(host string) error {
	allowed := r.opts.Config.Policy.AllowedSourceHosts
	host = strings.ToLower(host)
	name := (&url.URL{Host: host}).Hostname()
	allows := func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		return names.Match(pattern, name) || names.Match(pattern, host)
	}
	if !allowed.Set || host == "" || slices.ContainsFunc(allowed.Value.Values(), allows) {
		return nil
	}
	return hostError{name, allowed.Pos}
}
