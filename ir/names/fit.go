package names

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Fit shortens an exposed name to limit, for a host that puts a prefix of its
// own in front. It depends on nothing but the name, so the compiler can predict
// it for tools that it has never seen, and a server's tools still start alike.
// A limit of zero leaves the name alone.
func Fit(name string, limit int) string {
	if limit == 0 {
		return name
	}
	if prefix, tool, ok := strings.Cut(name, Separator); ok {
		name = Shorten(prefix, PrefixLimit(limit)) + Separator + tool
	}
	return Shorten(name, limit)
}

// Shorten cuts s to limit, ending it with a hash that keeps it distinct.
func Shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	sum := sha256.Sum256([]byte(s))
	suffix := "-" + hex.EncodeToString(sum[:])[:5]
	return s[:max(limit-len(suffix), 1)] + suffix
}
