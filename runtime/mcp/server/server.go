// Package server is the gateway's side of its clients' connections, in either
// era. It answers what concerns the connection itself, and gives every other
// request to a Handler in one form.
package server

import (
	"context"
	"errors"
	"sync"

	"github.com/bundlec/bundlec/runtime/mcp"
	"github.com/bundlec/bundlec/runtime/mcp/jsonrpc"
)

// ErrShutdown is the answer to requests that are cut short by the end of the server.
var ErrShutdown = errors.New("the gateway is shutting down")

// Handler is what a Server serves. It is used concurrently.
type Handler interface {
	Instructions() string
	// Serve answers a request for a list, a tool, a prompt, a resource or a completion.
	Serve(ctx context.Context, req *mcp.Request) (jsonrpc.Object, error)
	// Watch returns once updated is sure to be called for each change to a
	// resource, which goes on until ctx ends.
	Watch(ctx context.Context, caller mcp.Caller, uri string, updated func(params jsonrpc.Object)) error
	// ToolSchema returns the input schema of a tool, if it is known.
	ToolSchema(tool string) jsonrpc.Object
	RootsChanged(client mcp.Peer)
	// Leave says that a client that was not transient has gone.
	Leave(client mcp.Peer)
}

// Sink is where messages for a client go.
type Sink interface {
	// Send reports whether the message may arrive.
	Send(m *jsonrpc.Message) bool
}

// Server is what the sessions of one Handler share.
type Server struct {
	Handler Handler

	info   jsonrpc.Raw
	ctx    context.Context
	cancel context.CancelCauseFunc
	spare  chan func() // to a goroutine whose stack has already grown

	mu        sync.Mutex
	listeners map[*listener]bool
	parked    map[string]*parked // by the requestState that resumes them
	working   *sync.WaitGroup    // requests begun since the last call of Settled
}

// listener is told of changes to lists.
type listener struct{ changed func(mcp.Kind) }

// New returns a server that gives its clients the version of this program.
func New(handler Handler, version string) *Server {
	ctx, cancel := context.WithCancelCause(context.Background())
	s := &Server{
		Handler: handler, info: mcp.Implementation(version), ctx: ctx, cancel: cancel, spare: make(chan func()),
		listeners: make(map[*listener]bool), parked: make(map[string]*parked), working: new(sync.WaitGroup),
	}
	go func() {
		for {
			select {
			case work := <-s.spare:
				work()
			case <-ctx.Done():
				return
			}
		}
	}()
	return s
}

// start runs work in the background. Growing a new goroutine's stack takes a
// tenth of the time that a call spends with us, so the spare one does it if it is free.
func (s *Server) start(work func()) {
	select {
	case s.spare <- work:
	default:
		go work()
	}
}

// Close ends every session and request.
func (s *Server) Close() { s.cancel(ErrShutdown) }

// Announce tells the clients that want to know that a list has changed.
func (s *Server) Announce(kind mcp.Kind) {
	s.mu.Lock()
	listeners := make([]*listener, 0, len(s.listeners))
	for l := range s.listeners {
		listeners = append(listeners, l)
	}
	s.mu.Unlock()
	for _, l := range listeners {
		l.changed(kind)
	}
}

// listen calls changed for each announcement until ctx ends.
func (s *Server) listen(ctx context.Context, changed func(mcp.Kind)) {
	l := &listener{changed}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners[l] = true
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, l)
	})
}

// Settled returns a channel that is closed when the requests now in progress
// have ended, with those that wait for a client's input. Later ones do not count.
func (s *Server) Settled() <-chan struct{} {
	s.mu.Lock()
	working := s.working
	s.working = new(sync.WaitGroup)
	s.mu.Unlock()
	settled := make(chan struct{})
	go func() {
		working.Wait()
		close(settled)
	}()
	return settled
}

// serve runs the handler, as work that Settled waits for.
func (s *Server) serve(ctx context.Context, req *mcp.Request) (jsonrpc.Object, error) {
	s.mu.Lock()
	working := s.working
	working.Add(1)
	s.mu.Unlock()
	defer working.Done()
	return s.Handler.Serve(ctx, req)
}

// hello returns what the handshake and discovery have in common. It claims
// every capability, since unpinned servers and later builds may bring any.
func (s *Server) hello() jsonrpc.Object {
	hello := jsonrpc.Object{}.With("capabilities", jsonrpc.Raw(`{"tools":{"listChanged":true},"prompts":{"listChanged":true},`+
		`"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}}`))
	if instructions := s.Handler.Instructions(); instructions != "" {
		return hello.WithText("instructions", instructions)
	}
	return hello
}
