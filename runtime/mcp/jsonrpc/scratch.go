package jsonrpc

import (
	"io"
	"sync"
)

// scratch lends buffers for the bytes that are only passing through. Without it,
// collecting them costs more than all the rest of forwarding a large message.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

// WriteLine writes the message and a line feed, in one call of w.
func (m *Message) WriteLine(w io.Writer) error {
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	*buffer = append(m.Append((*buffer)[:0]), '\n')
	_, err := w.Write(*buffer)
	return err
}
