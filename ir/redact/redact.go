// Package redact keeps credentials out of locks, messages and what servers say. Its
// functions recognise a credential by where it stands, and a Redactor masks the
// values that it has been told of.
package redact

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bundlec/bundlec/ir/text"
)

// Placeholder stands in for a credential.
const Placeholder = "REDACTED"

var (
	urlPattern        = text.LazyRegexp(`[A-Za-z][A-Za-z0-9+.-]*://[^\s"<>]+`)
	referencePattern  = text.LazyRegexp(`^(\$\{[\w.:]+(:-)?\})*$`)
	hostPattern       = text.LazyRegexp(`^(.*@)?(\[.*\]|\$\{.*\}|[^:])*(:\d+|:\$\{.*\})?$`)
	quotedPattern     = text.LazyRegexp(`"(\\.|[^"\\])*"|'[^']*'`)
	assignmentPattern = text.LazyRegexp(`(-[\w-]+=|-[\w-]+["'],\s*["']|[\w-]+["']?\s*[:=]\s*["'])([^"']+)`)
)

// URL hides a URL's userinfo and query values. It works on the text, so
// it also serves for templates and for URLs that do not parse. A value that is
// only a reference, such as ${env.TOKEN}, is no secret and stays.
func URL(url string) string {
	if scheme, rest, ok := strings.Cut(url, "://"); ok && !strings.Contains(scheme, "?") {
		url = scheme + "://" + hideUserinfo(scheme, rest)
	}
	url, query, hasQuery := strings.Cut(url, "?")
	if !hasQuery {
		return url
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if key, value, ok := strings.Cut(pair, "="); ok {
			pairs[i] = key + "=" + queryValue(value)
		} else {
			pairs[i] = queryValue(pair)
		}
	}
	return url + "?" + strings.Join(pairs, "&")
}

// URLs applies URL to every URL inside s.
func URLs(s string) string {
	if !strings.Contains(s, "://") {
		return s
	}
	return urlPattern().ReplaceAllStringFunc(s, URL)
}

// WholeURLs hides all of every URL inside s, for a text that must name no host.
func WholeURLs(s string) string { return urlPattern().ReplaceAllString(s, Placeholder) }

// maxConnectionString is the longest value that Value searches. The work can
// grow with the square of the length, and anything longer is a script or a document.
const maxConnectionString = 8 << 10

// Value hides the credentials inside an argument, a variable or a header: those
// of URLs, connection strings, authorization schemes and JSON. References stay.
func Value(value string) string {
	value = URLs(value)
	if len(value) > maxConnectionString || !strings.ContainsAny(value, "=:@ ") {
		return value
	}
	hasReferences := strings.Contains(value, "${")
	secrets := slices.DeleteFunc(secretsInside(value), func(s secret) bool {
		return s.before == "" || s.value == "" || hasReferences && strings.ContainsAny(s.value, "{}")
	})
	// Of two secrets that start alike, the replacer takes the one that is listed first.
	slices.SortFunc(secrets, func(a, b secret) int { return len(b.value) - len(a.value) })
	var replacements []string
	for _, s := range secrets {
		quoted := strconv.Quote(s.value)
		for _, form := range []string{quoted[1 : len(quoted)-1], s.value} {
			replacements = append(replacements, s.before+form+s.after, s.before+Placeholder+s.after)
		}
	}
	return strings.NewReplacer(replacements...).Replace(value)
}

// userinfo returns what stands before the host in the rest of a URL, after its "://".
func userinfo(rest string) (info string, found bool) {
	authority := rest
	// If the text before the first / ? or # is not a host, that character is in a password.
	if end := strings.IndexAny(rest, "/?#"); end >= 0 && hostPattern().MatchString(rest[:end]) {
		authority = rest[:end]
	}
	at := strings.LastIndex(authority, "@")
	return authority[:max(at, 0)], at >= 0
}

func hideUserinfo(scheme, rest string) string {
	info, found := userinfo(rest)
	if !found {
		return rest
	}
	user, password, hasPassword := strings.Cut(info, ":")
	if strings.Contains(scheme, "ssh") && !hasPassword { // An SSH login name is not a credential.
		return rest
	}
	if referencePattern().MatchString(user + password) {
		return rest
	}
	return Placeholder + rest[len(info):]
}

func queryValue(value string) string {
	if referencePattern().MatchString(value) {
		return value
	}
	return Placeholder
}

// Source hides what looks like a credential in a line of a config file:
// the credentials inside its strings, and the values of keys and flags that are named
// like one. A value with a reference in it stays, since that is how a secret should be written.
func Source(line string) string {
	var inside Redactor
	for _, quoted := range quotedPattern().FindAllString(line, -1) {
		if !strings.Contains(quoted, "${") && !strings.Contains(quoted, "://") {
			inside.HideCredentials("", quoted[1:len(quoted)-1])
		}
	}
	line = URLs(inside.Mask(line, InData))
	var shown strings.Builder
	for {
		m := assignmentPattern().FindStringSubmatchIndex(line)
		if m == nil {
			return shown.String() + line
		}
		key := strings.TrimRight(line[m[2]:m[3]], "\"':=, \t")
		value := line[m[4]:m[5]]
		shown.WriteString(line[:m[4]])
		line = line[m[4]:] // A value that is not a secret may be the next key.
		if declaresCredential(key) && !strings.Contains(value, "${") && !isFlag(value) {
			shown.WriteString(Placeholder)
			line = line[len(value):]
		}
	}
}
