package supervise

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/bundlec/bundlec/ir/text"
)

// minSecret is the length below which a value is a setting such as "1" or "eu":
// hiding it would garble messages, and give it away by the gaps.
const minSecret = 4

// Redactor takes secrets out of text that is about to be shown or logged. The
// zero value is ready, and it is safe for concurrent use.
type Redactor struct {
	mu      sync.RWMutex
	secrets []string
}

// Hide adds secrets. Each is also hidden as URLs and JSON spell it, line by line,
// and without the scheme of an Authorization header.
func (r *Redactor) Hide(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		quoted, _ := json.Marshal(secret) // a string always encodes
		spellings := append(strings.Split(secret, "\n"),
			url.QueryEscape(secret), url.PathEscape(secret), strings.TrimPrefix(secret, "Bearer "), string(quoted[1:len(quoted)-1]))
		for _, s := range spellings {
			if s = strings.TrimSpace(s); len(s) >= minSecret && !slices.Contains(r.secrets, s) {
				r.secrets = append(r.secrets, s)
			}
		}
	}
}

// Redact returns s without the secrets, and without the credentials of any URL.
func (r *Redactor) Redact(s string) string { return text.RedactURLs(r.Mask(s)) }

// Mask returns s without the secrets. It leaves other URLs usable, for what a
// server says to its client.
func (r *Redactor) Mask(s string) string { return r.maskFrom(s, 0) }

// maskFrom returns s[start:] masked, even of a secret that begins before start.
// It marks first and replaces afterwards, since secrets may overlap.
func (r *Redactor) maskFrom(s string, start int) string {
	hidden := make([]bool, len(s))
	r.mu.RLock()
	for _, secret := range r.secrets {
		for from := 0; ; from++ {
			at := strings.Index(s[from:], secret)
			if at < 0 {
				break
			}
			from += at
			for i := range len(secret) {
				hidden[from+i] = true
			}
		}
	}
	r.mu.RUnlock()

	var b strings.Builder
	for i := start; i < len(s); i++ {
		if !hidden[i] {
			b.WriteByte(s[i])
		} else if i == start || !hidden[i-1] {
			b.WriteString(text.Redacted)
		}
	}
	return b.String()
}

// RedactError returns an error with a redacted message that wraps err, or nil.
func (r *Redactor) RedactError(err error) error {
	if err == nil {
		return nil
	}
	return &redactedError{r.Redact(err.Error()), err}
}

type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }
