package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/bundlec/bundlec/ir/disk"
	"github.com/bundlec/bundlec/ir/tree"
)

// store is the file that holds the grant for one URL. Its name is the URL's
// digest, so a server whose address changes gets no token of the old one's.
type store string

func newStore(state, url string) store {
	if state == "" {
		return ""
	}
	return store(filepath.Join(state, "tokens", tree.SumOf([]byte(url)).Hex()+".json"))
}

// load returns nil if there is no grant to be read. Most servers need none, and
// must work even if the state folder is unusable. A login reports that problem.
func (s store) load() *grant {
	data, err := os.ReadFile(string(s))
	var g grant
	if err != nil || json.Unmarshal(data, &g) != nil || g.AccessToken == "" {
		return nil
	}
	return &g
}

// lock excludes every other writer, in any process. Readers need no lock.
func (s store) lock(ctx context.Context) (unlock func() error, err error) {
	if s == "" {
		return nil, errors.New("there is no state folder to keep a login in; set BUNDLEC_STATE")
	}
	lock := flock.New(string(s) + ".lock")
	if err = os.MkdirAll(filepath.Dir(string(s)), 0o700); err == nil {
		err = disk.WaitForLock(ctx, "", lock.TryLock)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the saved login: %w", err)
	}
	return lock.Unlock, nil
}

// save replaces the grant in one step. The caller holds the lock.
func (s store) save(g *grant) error {
	f, err := os.CreateTemp(filepath.Dir(string(s)), "new-") // Only its owner can read it.
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	// A refresh token may be good for one use, so the new one must reach the disk.
	if err := errors.Join(json.NewEncoder(f).Encode(g), f.Sync(), f.Close()); err != nil {
		return fmt.Errorf("cannot save the login: %w", err)
	}
	return disk.Rename(f.Name(), string(s))
}
