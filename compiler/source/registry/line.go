package registry

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/disk/indexes"
	"github.com/bundlec/bundlec/ir/redact"
)

// line is one setting of an .npmrc, with its references unexpanded.
type line struct{ key, value string }

// referencePattern matches all that npm takes for a variable.
var referencePattern = regexp.MustCompile(`\$\{([^${}?]+)\??\}`)

// readLines returns the settings of a file, which need not exist.
func readLines(file string) (lines []line) {
	for _, l := range indexes.ReadNPMRC(file) {
		lines = append(lines, line{l.Key, l.Value})
	}
	return lines
}

func expand(s string) string {
	return referencePattern.ReplaceAllStringFunc(s, func(reference string) string { return os.Getenv(strings.Trim(reference, "${?}")) })
}

func (l line) variables() (names []string) {
	for _, s := range []string{l.key, l.value} {
		for _, match := range referencePattern.FindAllStringSubmatch(s, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

func (l line) hasVariables() bool { return len(l.variables()) > 0 }

// name returns the key without the "[]" that marks a list.
func (l line) name() string { return strings.TrimSuffix(expand(l.key), "[]") }

func (l line) isCredential() bool { return strings.HasPrefix(l.name(), "//") }

// holdsCredential also counts a registry with a password in its URL.
func (l line) holdsCredential() bool {
	u := l.destination()
	return l.isCredential() || u != nil && u.User != nil && !l.isProxy()
}

func (l line) isProxy() bool { return l.name() == "proxy" || l.name() == "https-proxy" }

// isAddress reports whether the value is the URL of a registry or a proxy.
func (l line) isAddress() bool {
	return l.isProxy() || l.name() == "registry" || !l.isCredential() && strings.HasSuffix(l.name(), ":registry")
}

// isDisabled reports whether the line says that there is no such registry or proxy.
func (l line) isDisabled() bool {
	return l.isAddress() && slices.Contains([]string{"", "false", "null"}, expand(l.value))
}

// destination returns the URL that an address gives, or the one that a
// credential is for. It is nil for any other line.
func (l line) destination() *url.URL {
	var address string
	if name := l.name(); l.isCredential() {
		address = name[:max(0, strings.LastIndex(name, ":"))]
	} else if l.isAddress() {
		address = expand(l.value)
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || l.isAddress() && !l.isProxy() && u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	u.Host = strings.ToLower(u.Host)
	return u
}

func (l line) shownDestination() string {
	if l.isCredential() {
		return l.key[:max(0, strings.LastIndex(l.key, ":"))]
	}
	return redact.URL(l.value)
}
