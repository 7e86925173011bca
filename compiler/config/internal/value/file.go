package value

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/bundlec/bundlec/ir/text"
)

// ErrTooLarge is for a file of more than MaxFileSize.
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", MaxFileSize>>20)

// ReadFile returns the bytes of one file of a config.
func ReadFile(project fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(project, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // Opening a pipe would wait for a writer.
		return nil, errors.New("it is not a regular file")
	}
	file, err := project.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, ErrTooLarge
	}
	return data, err
}

// Source returns a file's text with Unix line endings, so that a string of
// several lines means the same in every checkout.
func Source(data []byte) []byte {
	return []byte(text.WithLF(string(text.Decode(data))))
}
