package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
)

const (
	maxMessageSize = 64 << 20
	// queueLength is how many messages may wait for a server that is not reading.
	queueLength = 256
)

// Error codes of JSON-RPC and of the protocol.
const (
	methodNotFound  = -32601
	contentModified = -32801
	serverCancelled = -32802
)

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
}

type rpcError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *rpcError) Error() string { return e.Message }

func (e *rpcError) invitesRetry() bool {
	return e.Code == contentModified || e.Code == serverCancelled && string(section(e.Data, "retriggerRequest")) != "false"
}

// errClosed says that a connection ended in no way that it can explain itself.
var errClosed = errors.New("it closed the connection")

// handler takes a server's requests and notifications, in order. It must not block.
type handler func(method string, params json.RawMessage) (result any, known bool)

// conn is JSON-RPC in the protocol's framing. One goroutine writes, so a server
// that has stopped reading blocks no caller past its deadline.
type conn struct {
	ctx   context.Context // ends with the connection, and has the cause
	close context.CancelCauseFunc
	queue chan message

	mu      sync.Mutex
	lastID  int
	pending map[string]chan message
}

func newConn(r io.Reader, w io.Writer, handle handler) *conn {
	c := &conn{queue: make(chan message, queueLength), pending: make(map[string]chan message)}
	c.ctx, c.close = context.WithCancelCause(context.Background())
	go func() { c.close(c.read(bufio.NewReader(r), handle)) }()
	go func() { c.close(c.write(w)) }()
	return c
}

func (c *conn) write(w io.Writer) error {
	for {
		select {
		case m := <-c.queue:
			m.Version = "2.0"
			body := encode(m)
			if _, err := fmt.Fprintf(w, "Content-Length: %d\r\n\r\n%s", len(body), body); err != nil {
				return errClosed
			}
		case <-c.ctx.Done():
			return nil
		}
	}
}

func (c *conn) read(r *bufio.Reader, handle handler) error {
	for {
		body, err := readFrame(r)
		if err != nil {
			return err
		}
		var m message
		if err := json.Unmarshal(body, &m); err != nil {
			return fmt.Errorf("it sent a message that is not JSON-RPC: %w", err)
		}
		if m.Method == "" {
			c.deliver(m)
			continue
		}
		result, known := handle(m.Method, m.Params)
		switch {
		case m.ID != nil && known:
			err = c.send(c.ctx, message{ID: m.ID, Result: encode(result)})
		case m.ID != nil:
			err = c.send(c.ctx, message{ID: m.ID, Error: &rpcError{Code: methodNotFound, Message: "unsupported method " + m.Method}})
		}
		if err != nil {
			return err
		}
	}
}

// readFrame returns the next body. Lines that are no header, such as a wrapper
// script's banner, are passed over.
func readFrame(r *bufio.Reader) ([]byte, error) {
	for length := -1; ; {
		line, err := r.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, errClosed
		}
		header := strings.ToLower(strings.TrimSpace(string(line)))
		if _, value, ok := strings.Cut(header, "content-length:"); ok {
			if length, err = strconv.Atoi(strings.TrimSpace(value)); err != nil || length < 0 || length > maxMessageSize {
				return nil, fmt.Errorf("it announced a message of %.20q bytes; the limit is %d MiB", strings.TrimSpace(value), maxMessageSize>>20)
			}
		}
		if header == "" && length >= 0 {
			body := make([]byte, length)
			if _, err := io.ReadFull(r, body); err != nil {
				return nil, errClosed
			}
			return body, nil
		}
	}
}

func (c *conn) deliver(response message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiting, ok := c.pending[string(response.ID)]; ok {
		delete(c.pending, string(response.ID))
		waiting <- response
	}
}

func (c *conn) send(ctx context.Context, m message) error {
	select {
	case c.queue <- m:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
}

// notify sends a notification. Nil params are left out, as the protocol requires.
func (c *conn) notify(ctx context.Context, method string, params object) error {
	return c.send(ctx, outgoing(method, params))
}

// call sends a request and decodes its result, unless result is nil.
func (c *conn) call(ctx context.Context, method string, params object, result any) error {
	request, waiting := outgoing(method, params), make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	request.ID = encode(c.lastID)
	c.pending[string(request.ID)] = waiting
	c.mu.Unlock()
	defer c.deliver(request) // forgets the request if no response has

	if err := c.send(ctx, request); err != nil {
		return err
	}
	select {
	case response := <-waiting:
		if response.Error != nil {
			return response.Error
		}
		if result != nil && response.Result != nil && json.Unmarshal(response.Result, result) != nil {
			return fmt.Errorf("its answer to %s is not in the protocol's form", method)
		}
		return nil
	case <-ctx.Done():
		select {
		case c.queue <- outgoing("$/cancelRequest", object{"id": request.ID}):
		default:
		}
		return context.Cause(ctx)
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
}

func outgoing(method string, params object) message {
	if params == nil {
		return message{Method: method}
	}
	return message{Method: method, Params: encode(params)}
}

func encode(v any) json.RawMessage {
	data, _ := json.Marshal(v) // our values are plain, and raw ones were parsed before
	return data
}
