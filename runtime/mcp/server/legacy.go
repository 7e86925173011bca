package server

import (
	"context"

	"github.com/bundlec/bundlec/runtime/mcp"
	"github.com/bundlec/bundlec/runtime/mcp/jsonrpc"
)

func (e *exchange) serveLegacy() (jsonrpc.Object, error) {
	s, params := e.session, e.req.Params
	switch e.req.Method {
	case mcp.Initialize:
		return s.initialize(params), nil
	case mcp.Ping:
		return nil, nil
	case mcp.SetLevel:
		return nil, s.setLogLevel(params.Text("level"))
	case mcp.Subscribe:
		return nil, e.subscribe(params.Text("uri"))
	case mcp.Unsubscribe:
		s.replaceWatch(params.Text("uri"), nil)
		return nil, nil
	}
	return s.server.serve(e.ctx, &e.req)
}

func (s *Session) initialize(params jsonrpc.Object) jsonrpc.Object {
	s.mu.Lock()
	first := !s.legacy
	s.legacy, s.capabilities = true, mcp.ParseCapabilities(params.Child("capabilities"))
	s.mu.Unlock()
	if first {
		s.server.listen(s.ctx, func(kind mcp.Kind) { s.Notify(kind.Changed(), nil) })
	}
	version := params.Text("protocolVersion")
	if !mcp.IsLegacy(version) {
		version = mcp.Legacy
	}
	return s.server.hello().WithText("protocolVersion", version).With("serverInfo", s.server.info)
}

func (s *Session) setLogLevel(level string) error {
	if mcp.Severity(level) == 0 {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "%q is not a log level", level)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logLevel = level
	return nil
}

func (e *exchange) subscribe(uri string) error {
	s := e.session
	ctx, stop := context.WithCancel(s.ctx)
	defer context.AfterFunc(e.ctx, stop)() // the request can end the watch only while it waits for it
	err := s.server.Handler.Watch(ctx, e.req.Caller, uri, func(params jsonrpc.Object) {
		if ctx.Err() == nil {
			s.Notify(mcp.ResourceUpdated, params)
		}
	})
	if err != nil {
		stop()
		return err
	}
	s.replaceWatch(uri, stop)
	return nil
}

// replaceWatch ends the session's watch of a resource, and records the next if there is one.
func (s *Session) replaceWatch(uri string, stopNext context.CancelFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stop := s.watches[uri]; stop != nil {
		stop()
		delete(s.watches, uri)
	}
	if stopNext != nil {
		s.watches[uri] = stopNext
	}
}
