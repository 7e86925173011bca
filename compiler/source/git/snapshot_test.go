package git

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/bundlec/bundlec/compiler/cache"
	"github.com/bundlec/bundlec/compiler/source/volume"
)

// objects is a snapshot in the making.
type objects []byte

func (o *objects) add(kind, contents string) (id string) {
	sum := sha1.Sum(fmt.Appendf(nil, "%s %d\x00%s", kind, len(contents), contents))
	*o = fmt.Appendf(*o, "%x %s %d\n%s\n", sum, kind, len(contents), contents)
	return string(sum[:])
}

func (o *objects) commit(tree string) string {
	return fmt.Sprintf("%x", o.add("commit", fmt.Sprintf("tree %x\n\nmessage\n", tree)))
}

func (o *objects) open(dir, commit string) (*Snapshot, error) {
	path := filepath.Join(dir, "snapshot")
	if err := os.WriteFile(path, *o, 0o644); err != nil {
		return nil, err
	}
	return openSnapshot(path, commit)
}

func TestAnyDamageToASnapshotIsNoticed(t *testing.T) {
	var sound objects
	commit, dir := sound.commit(sound.add("tree", "100755 run\x00"+sound.add("blob", "#!/bin/sh"))), t.TempDir()
	s, err := sound.open(dir, commit)
	if err != nil {
		t.Fatal(err)
	}
	if data, err := volume.ReadFile(s, "run"); string(data) != "#!/bin/sh" || !s.Children["run"].Executable {
		t.Errorf("read %q, %v", data, err)
	}
	s.Close()
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1
		for _, damaged := range []objects{flipped, sound[:i], sound[i+1:]} {
			if _, err := damaged.open(dir, commit); !errors.Is(err, cache.ErrDamaged) {
				t.Fatalf("%q: got %v, want ErrDamaged", damaged, err)
			}
		}
	}
}

func TestCraftedTreesAreRefused(t *testing.T) {
	for name, craft := range map[string]func(o *objects, blob string) string{
		"a tree that unfolds to billions of files": func(o *objects, blob string) string {
			id := o.add("tree", "100644 f\x00"+blob)
			for range 40 {
				id = o.add("tree", "40000 a\x00"+id+"40000 b\x00"+id)
			}
			return id
		},
		"dot-dot": func(o *objects, blob string) string {
			return o.add("tree", "40000 ..\x00"+o.add("tree", "100644 f\x00"+blob))
		},
		"a slash":        func(o *objects, blob string) string { return o.add("tree", "100644 .git/config\x00"+blob) },
		"one name twice": func(o *objects, blob string) string { return o.add("tree", "100644 f\x00"+blob+"120000 f\x00"+blob) },
	} {
		var o objects
		commit := o.commit(craft(&o, o.add("blob", "")))
		s, err := o.open(t.TempDir(), commit)
		if err != nil {
			continue
		}
		if _, diags := volume.Collect(s, volume.Request{}); !diags.HasErrors() {
			t.Errorf("%s was accepted", name)
		}
		s.Close()
	}
}
