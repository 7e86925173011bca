package npm

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bundlec/bundlec/ir/packed"
	"github.com/bundlec/bundlec/ir/tree"
)

// headSize is how much of a file is searched for its first line.
const headSize = 4096

// maxHeld bounds the contents that are kept of one tarball, which is otherwise streamed.
const maxHeld = 64 << 20

// tarball is what is known of a package once its archive has been read.
type tarball struct {
	// files have contents only where installing needs them: package.json, and each
	// script whose first line ends in a carriage return.
	files tree.Tree
	// entries has each file's packed.Entry.Index.
	entries map[string]int
	// shebangs has the first line of each script.
	shebangs map[string][]byte
	size     int64
}

// walkTarball visits the files of a tarball as npm installs them: without the top folder,
// and without links. Of two entries with one name, npm keeps the later.
func walkTarball(archive tree.File, visit func(entry packed.Entry, head []byte, contents io.Reader) error) error {
	buffered := bufio.NewReaderSize(nil, headSize)
	visitInstalled := func(entry packed.Entry, contents io.Reader) error {
		_, name, inside := strings.Cut(entry.Name, "/")
		if !inside {
			return nil
		}
		if err := tree.CheckPath(name); err != nil {
			return fmt.Errorf("the entry %.200q is refused: %w", entry.Name, err)
		}
		entry.Name = name
		buffered.Reset(contents)
		head, err := buffered.Peek(int(min(entry.Size, headSize)))
		if err != nil {
			return err
		}
		return visit(entry, head, buffered)
	}
	return archive.Stream(func(r io.Reader) error { return packed.Walk(r, visitInstalled) })
}

func readTarball(archive tree.File) (*tarball, error) {
	t := &tarball{entries: make(map[string]int), shebangs: make(map[string][]byte)}
	var files []tree.File
	var held int64
	err := walkTarball(archive, func(entry packed.Entry, head []byte, contents io.Reader) error {
		if line, _, _ := bytes.Cut(head, []byte("\n")); bytes.HasPrefix(line, []byte("#!")) {
			t.shebangs[entry.Name] = bytes.Clone(line)
		}
		var kept bytes.Buffer
		if entry.Name == packageFile || hasCRLFShebang(head) {
			if held += entry.Size; held > maxHeld {
				return fmt.Errorf("with %.200q, its %s and scripts are larger than the limit of %d MiB", entry.Name, packageFile, maxHeld>>20)
			}
			contents = io.TeeReader(contents, &kept)
		}
		sum, err := tree.ReadSum(contents)
		files = append(files, tree.File{Path: entry.Name, Executable: entry.Executable, Sum: sum, Data: kept.Bytes()})
		t.entries[entry.Name] = entry.Index
		t.size += entry.Size
		return err
	})
	if err != nil {
		return nil, err
	}
	t.files = tree.New(files...)
	if first, second, found := t.files.Clash(); found {
		return nil, fmt.Errorf("the entry %.200q is refused: it clashes with %.200q on a file system that ignores case or Unicode form", second, first)
	}
	return t, nil
}

func hasCRLFShebang(head []byte) bool {
	line, _, found := bytes.Cut(head, []byte("\n"))
	return found && bytes.HasPrefix(line, []byte("#!")) && bytes.HasSuffix(line, []byte("\r"))
}

// headOf returns the start of one file of a tarball, or nil if there is no such file.
func headOf(archive tree.File, name string) (file *tree.File, err error) {
	err = walkTarball(archive, func(entry packed.Entry, head []byte, _ io.Reader) error {
		if entry.Name == name {
			file = &tree.File{Path: name, Data: slices.Clone(head)}
		}
		return nil
	})
	return file, err
}
