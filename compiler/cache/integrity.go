package cache

import (
	"bytes"
	"crypto"
	_ "crypto/sha1" // the only digest that old npm packages have
	_ "crypto/sha512"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/bundlec/bundlec/ir/tree"
)

// digest is a sum together with its algorithm.
type digest struct {
	name string
	hash crypto.Hash
	sum  []byte
}

// parseIntegrity reads our own form, or a Subresource Integrity list, of which
// the strongest digest counts.
func parseIntegrity(s string) (digest, error) {
	if sum, err := tree.ParseSum(s); err == nil {
		return digest{"sha256", crypto.SHA256, sum[:]}, nil
	}
	for _, d := range []digest{
		{name: "sha512", hash: crypto.SHA512}, {name: "sha384", hash: crypto.SHA384},
		{name: "sha256", hash: crypto.SHA256}, {name: "sha1", hash: crypto.SHA1},
	} {
		for field := range strings.FieldsSeq(s) {
			encoded, found := strings.CutPrefix(field, d.name+"-")
			if sum, err := base64.StdEncoding.DecodeString(encoded); found && err == nil && len(sum) == d.hash.Size() {
				d.sum = sum
				return d, nil
			}
		}
	}
	return digest{}, fmt.Errorf("%w: %.100q is not a digest", ErrBadPin, s)
}

// of returns the digest of data by the same algorithm.
func (d digest) of(data []byte) digest {
	h := d.hash.New()
	h.Write(data)
	d.sum = h.Sum(nil)
	return d
}

func (d digest) equal(other digest) bool { return bytes.Equal(d.sum, other.sum) }

// String returns SHA-256 in our form, and the rest in npm's.
func (d digest) String() string {
	if d.hash == crypto.SHA256 {
		return tree.Sum(d.sum).String()
	}
	return d.name + "-" + base64.StdEncoding.EncodeToString(d.sum)
}
