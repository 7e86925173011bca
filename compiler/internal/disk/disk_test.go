//go:build unix

package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// eachDir tests this system's Dir and the portable one alike.
func eachDir(t *testing.T, test func(*testing.T, Dir)) {
	base := t.TempDir()
	in := filepath.Join(base, "in")
	err := errors.Join(
		os.MkdirAll(in+"/sub", 0o700), os.WriteFile(base+"/secret", []byte("secret"), 0o600),
		os.WriteFile(in+"/é.sh", []byte("script"), 0o700), os.WriteFile(in+"/empty", nil, 0o600),
		os.Symlink("../secret", in+"/file-link"), os.Symlink("..", in+"/folder-link"),
	)
	if err != nil {
		t.Fatal(err)
	}
	for name, open := range map[string]func(string) (Dir, error){
		"native":   Open,
		"portable": func(path string) (Dir, error) { return asDir(os.OpenRoot(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			dir, err := open(in)
			if err != nil {
				t.Fatal(err)
			}
			defer dir.Close()
			test(t, dir)
		})
	}
}

func TestListAndRead(t *testing.T) {
	eachDir(t, func(t *testing.T, dir Dir) {
		for range 2 {
			entries, err := dir.List()
			got := []string{fmt.Sprint(err)}
			for _, e := range entries {
				contents := e.Mode.String()
				switch e.Mode.Type() {
				case fs.ModeSymlink:
					contents, err = dir.Readlink(e.Name)
				case 0:
					buffer, n := make([]byte, e.Size+1), 0
					n, err = dir.Read(e.Name, buffer, int(e.Size))
					contents += " " + string(buffer[:n])
				}
				got = append(got, fmt.Sprint(e.Name, " ", contents, " ", err))
			}
			want := []string{
				"<nil>", "empty -rw-------  <nil>", "file-link ../secret <nil>", "folder-link .. <nil>",
				"sub drwx------ <nil>", "é.sh -rwx------ script <nil>",
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		}
		if _, err := dir.Stat("absent"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("an absent name: %v", err)
		}
	})
}

func TestNothingOutsideCanBeReached(t *testing.T) {
	eachDir(t, func(t *testing.T, dir Dir) {
		for _, name := range []string{"file-link", "../secret", "folder-link/secret", "/etc/passwd"} {
			if n, err := dir.Read(name, make([]byte, 9), 1); err == nil || n > 0 {
				t.Errorf("%s was read", name)
			}
		}
		for _, name := range []string{"folder-link", "..", "sub/../..", "/"} {
			if _, err := dir.Open(name); err == nil {
				t.Errorf("%s was opened", name)
			}
		}
	})
}
