package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

const sumPrefix = "sha256:"

// Sum is a SHA-256 digest. As text it names its algorithm: "sha256:" and 64
// hexadecimal digits.
type Sum [sha256.Size]byte

// SumOf returns the digest of data.
func SumOf(data []byte) Sum { return sha256.Sum256(data) }

// ParseSum reads the text form of a digest.
func ParseSum(s string) (Sum, error) {
	var sum Sum
	digits, ok := strings.CutPrefix(s, sumPrefix)
	if ok && len(digits) == hex.EncodedLen(len(sum)) && digits == strings.ToLower(digits) {
		if _, err := hex.Decode(sum[:], []byte(digits)); err == nil {
			return sum, nil
		}
	}
	return Sum{}, fmt.Errorf("%.80q is not a digest: want %q and 64 lower-case hexadecimal digits", s, sumPrefix)
}

// Hex returns the digits alone, which suits a file name.
func (s Sum) Hex() string { return hex.EncodeToString(s[:]) }

// String returns the text form.
func (s Sum) String() string { return sumPrefix + s.Hex() }

// Short returns enough digits for a person to tell two digests apart. They name state
// folders and plugin versions, so their number must not change. They are too few to
// withstand someone who seeks a collision.
func (s Sum) Short() string { return s.Hex()[:12] }

// IsZero reports whether s was never set.
func (s Sum) IsZero() bool { return s == Sum{} }

// MarshalText implements encoding.TextMarshaler.
func (s Sum) MarshalText() ([]byte, error) { return hex.AppendEncode([]byte(sumPrefix), s[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Sum) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSum(string(text))
	return err
}
