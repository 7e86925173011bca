package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// readFlags keep a file that has become a pipe from blocking the build.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// rootDir is the portable Dir.
type rootDir struct{ *os.Root }

func asDir(root *os.Root, err error) (Dir, error) {
	if err != nil {
		return nil, err
	}
	return rootDir{root}, nil
}

func (d rootDir) Open(name string) (Dir, error) { return asDir(d.OpenRoot(name)) }

func (d rootDir) List() ([]Entry, error) {
	f, err := d.OpenFile(".", readFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	infos, err := f.Readdir(-1)
	entries := make([]Entry, len(infos))
	for i, info := range infos {
		entries[i] = entryOf(info)
	}
	return sorted(entries), err
}

func (d rootDir) Stat(name string) (Entry, error) {
	info, err := d.Lstat(name)
	if err != nil {
		return Entry{}, err
	}
	return entryOf(info), nil
}

func entryOf(info fs.FileInfo) Entry {
	return Entry{Name: info.Name(), Mode: info.Mode(), Size: info.Size()}
}

func (d rootDir) Read(name string, buffer []byte, atLeast int) (int, error) {
	f, err := d.OpenFile(name, readFlags, 0)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	n, err := io.ReadAtLeast(f, buffer, max(atLeast, 1))
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return n, err
}
