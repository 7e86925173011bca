package artifact

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/manifest"
	"github.com/bundlec/bundlec/ir/trust"
)

// OpenTrusted is Open for an artifact that policy must accept. It checks the bytes of
// the manifest that it has read, and the manifest is never read again.
func OpenTrusted(dir string, policy trust.Policy) (*Artifact, error) {
	for {
		a, err := Open(dir)
		if err != nil {
			return nil, err
		}
		if err = a.accept(policy); err == nil {
			return a, nil
		}
		a.Close()
		if !errors.Is(err, ErrReplaced) {
			return nil, fmt.Errorf("%s: %w", a.Dir, err)
		}
	}
}

func (a *Artifact) accept(policy trust.Policy) (err error) {
	var signature []byte
	if len(policy.Keys) > 0 {
		if signature, err = a.Signature(); err != nil {
			return err
		}
	}
	a.Trust = policy
	return policy.Check(a.encoded, a.Digest, signature)
}

// Signature returns the signature file as it is now, unchecked, or nil if there is none.
func (a *Artifact) Signature() (data []byte, err error) {
	err = a.origin.use(func(root *os.Root) (err error) {
		data, _, err = read(root, manifest.SignatureFile, trust.MaxSignatureSize)
		return err
	})
	switch {
	case err == nil:
		return data, nil
	case a.origin.moved():
		return nil, ErrReplaced
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	}
	return nil, fmt.Errorf("cannot read %s: %w", manifest.SignatureFile, disk.Cause(err))
}

// Stamp changes when a folder gets another manifest or signature. It is a cheap hint
// that a refused artifact is worth reading again, and proves nothing.
type Stamp [2]struct{ size, modified int64 }

// StampOf returns the stamp of the folder dir.
func StampOf(dir string) (stamp Stamp) {
	for i, name := range []string{manifest.FileName, manifest.SignatureFile} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			stamp[i].size, stamp[i].modified = info.Size(), info.ModTime().UnixNano()
		}
	}
	return stamp
}
