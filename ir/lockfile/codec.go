package lockfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/bundlec/bundlec/ir/text"
)

// FileName is the lock's name, in a project and in an artifact.
const FileName = "bundles.lock.json"

// FormatVersion is the version that this package writes, and the newest it reads.
const FormatVersion = 1

// MaxSize is the largest lock that is read.
const MaxSize = 256 << 20

// ErrNewer reports a lock written by a later release.
var ErrNewer = errors.New("it was written by a newer bundlec")

// Encode returns the lock's bytes.
func (l *Lock) Encode() ([]byte, error) { return text.JSON(l) }

// Decode reads a lock. A syntax error is returned as a *json.SyntaxError.
func Decode(data []byte) (*Lock, error) {
	data = text.Decode(data)
	var header struct {
		FormatVersion int `json:"format_version"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, err
	}
	switch version := header.FormatVersion; {
	case version > FormatVersion:
		return nil, fmt.Errorf("%w (format %d; this one reads up to %d)", ErrNewer, version, FormatVersion)
	case version < 1:
		return nil, errors.New(`it has no "format_version", so it is not a bundlec lockfile`)
	}
	// A field that we do not know would be dropped by the next write.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	var l Lock
	if err := decoder.Decode(&l); err != nil {
		return nil, err
	}
	return &l, l.checkNoNulls()
}

func (l *Lock) checkNoNulls() error {
	errs := []error{noNulls(l.Bundles), noNulls(l.MCPServers), noNulls(l.LSPServers)}
	for _, b := range l.Bundles {
		if b != nil {
			errs = append(errs, noNulls(b.MCPServers), noNulls(b.LSPServers))
		}
	}
	return errors.Join(errs...)
}

func noNulls[T any](entries map[string]*T) error {
	for key, entry := range entries {
		if entry == nil {
			return fmt.Errorf("the entry %q is null", key)
		}
	}
	return nil
}
