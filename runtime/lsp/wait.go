package lsp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// The protocol has no way to ask whether a server has finished. It is taken to
// have when it is both silent and idle.
const (
	// warmUp is the silence after which a new server is taken to have announced its work.
	warmUp = 500 * time.Millisecond
	// settle is the silence after which a file's diagnostics are taken to be
	// complete. Servers send quick checks first, and start slow ones up to a second later.
	settle = 1500 * time.Millisecond
	// patience is how long an idle server gets to say anything about a file.
	patience = 10 * time.Second
	// pause comes before looking at a server again, or asking what it has put off.
	pause = 40 * time.Millisecond
)

// awaitReady waits for indexing and the like, and returns the title of reported
// work that outlasts the limit. That counts from when the work began, so work
// with no end delays only the first calls.
func (s *session) awaitReady(ctx context.Context, path string, a *activity, limit time.Duration) (busy string) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cold := !s.warm.Load()
	// A new server may be silent only because it has not read its messages yet.
	// Once it has answered something cheap, silence means more.
	if cold && path != "" && s.supports("documentSymbolProvider", outlineMethod) {
		_ = s.conn.call(ctx, outlineMethod, aboutDocument(path), nil) // any answer will do
	}
	began := time.Now()
	_ = s.await(ctx, func() (due time.Time) { // the question that follows meets any failure again
		if cold {
			due = latest(began.Add(warmUp), a.idleAt(), s.state.lastHeard().Add(warmUp))
		}
		busy = ""
		for _, w := range s.state.working() {
			busy, due = cmp.Or(w.title, unnamedWork), latest(due, w.began.Add(limit))
		}
		return due
	})
	s.warm.Store(true)
	return busy
}

// unnamedWork stands for the title of work that has none.
const unnamedWork = "busy"

// awaitDiagnostics waits for what the server publishes about the version of the
// file that it was last sent.
func (s *session) awaitDiagnostics(ctx context.Context, path string, a *activity) ([]diagnostic, error) {
	var r report
	err := s.await(ctx, func() time.Time {
		idle := a.idleAt()
		if r = s.state.report(path); r.arrived {
			return latest(idle, r.updated.Add(settle))
		}
		return latest(idle, r.updated.Add(patience), s.state.lastHeard().Add(patience))
	})
	switch {
	case r.arrived && (err == nil || errors.Is(ctx.Err(), context.DeadlineExceeded)):
		return r.diagnostics, nil
	case err == nil:
		return nil, errors.New("it has published no diagnostics for the file's current contents; some servers say nothing about a file without problems")
	}
	return nil, err
}

// await returns when the time that due gives has come, asking again after each pause.
func (s *session) await(ctx context.Context, due func() time.Time) error {
	for now := time.Now(); due().After(now); now = time.Now() {
		if err := s.pause(ctx); err != nil {
			return err
		}
	}
	return context.Cause(s.conn.ctx)
}

func (s *session) pause(ctx context.Context) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.conn.ctx.Done():
		return context.Cause(s.conn.ctx)
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
