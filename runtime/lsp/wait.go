package lsp

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// LSP has no way to ask whether a server has finished its work. This file infers it
// from progress reports, from the versions of diagnostics, from the answer to a
// request, and from quiet periods.
const (
	// quietPeriod is the silence after which a server is taken to have announced its work.
	quietPeriod = 500 * time.Millisecond
	// silenceLimit is how long a server may say nothing before we stop expecting it to.
	silenceLimit = 10 * time.Second
)

// readiness is how far a server has got with a workspace. Each stage includes those before it,
// up to loaded.
type readiness int

const (
	unready readiness = iota
	// settled says that the server has had time to announce its work. That is enough
	// for a request that it answers from one open file and what that file imports.
	settled
	// loaded says that it has also had time to find all of the workspace's files.
	loaded
	// checking says that it has also had time to start its compiler after a save of one
	// file. That holds for one request.
	checking
	// alone says that it has loaded the project of one file, and has no other file open.
	// That holds for one request.
	alone
)

// waitLimit bounds a wait for the server's work. The rest of a call's time is kept for
// the request itself.
func (s *server) waitLimit() time.Duration { return s.RequestTimeout() / 2 }

// untitledWork describes work that has no title, or that the server has not reported.
const untitledWork = "busy"

// awaitLoaded waits for a server to find the workspace's files. Many do that without
// reporting progress, and answer meanwhile from the files that they have so far. But
// they check an open file only afterwards. A server shows that it has done so by
// publishing the file's diagnostics, or by asking us to pull them again.
func (s *session) awaitLoaded(ctx context.Context, d *document) error {
	if !offered(s.capabilities["textDocumentSync"]) {
		return nil // It takes no notice of open files.
	}
	pulls := s.pullsDiagnostics()
	refreshes := s.client.refreshes.Load()
	if pulls && refreshes == 0 {
		return nil // It has never asked, so there may be no event to wait for.
	}
	if pulls {
		s.didChange(d) // A new version makes sure that it has a reason to ask.
	}
	began := time.Now()
	return s.await(ctx, func(c *client) time.Time {
		switch {
		case c.reports[d.path].current, c.refreshes.Load() > refreshes:
			return began
		case pulls:
			return began.Add(s.RequestTimeout()) // It is known to ask, so only ctx ends the wait.
		}
		return latest(began, c.heard).Add(silenceLimit) // Some publish nothing for a clean file.
	})
}

// awaitIdle waits for indexing and the like, and returns the title of work that is
// still going on when it stops waiting. The limit counts from when the work began, so
// that work with no end delays only the first calls. It also waits for a quiet period
// after the time that lastSign gives, in which more may be announced.
func (s *session) awaitIdle(ctx context.Context, lastSign func(*client) time.Time) (unfinished string) {
	_ = s.await(ctx, func(c *client) time.Time { // The caller meets any failure again.
		due := lastSign(c).Add(quietPeriod)
		unfinished = ""
		for _, p := range c.progress {
			unfinished = cmp.Or(p.title, untitledWork)
			due = latest(due, p.began.Add(s.waitLimit()))
		}
		return due
	})
	return unfinished
}

// awaitRead waits until the server has read the messages that it has been sent.
func (s *session) awaitRead(ctx context.Context) {
	if s.probeAnswered.Load() {
		_ = s.conn.call(ctx, probeMethod, object{}, nil) // Any answer will do.
	} else {
		_ = s.sleep(ctx, quietPeriod) // The caller meets any failure again.
	}
}

const probeMethod = "$/bundlec/probe"

// probe sends a request that no server knows. The protocol demands an error in
// answer, but some servers ignore such a request.
func (s *session) probe() {
	answer, err := s.conn.rpc.DispatchCall(s.conn.ctx, probeMethod, object{}, jsonrpc2.PickID(s.conn.nextID()))
	if err != nil {
		return // The connection has ended, which the next call reports.
	}
	go func() {
		_ = answer.Wait(s.conn.ctx, nil) // Any answer will do.
		s.probeAnswered.Store(true)
	}()
}

func (s *session) sleep(ctx context.Context, duration time.Duration) error {
	due := time.Now().Add(duration)
	return s.await(ctx, func(*client) time.Time { return due })
}

// await returns once the time that due gives has come. It calls due with the client
// locked, and again after each message from the server.
func (s *session) await(ctx context.Context, due func(*client) time.Time) error {
	for {
		s.client.mu.Lock()
		nextMessage := s.client.next
		remaining := time.Until(due(s.client))
		s.client.mu.Unlock()
		if remaining <= 0 {
			return context.Cause(s.conn.ctx)
		}
		select {
		case <-time.After(remaining):
		case <-nextMessage:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.conn.ctx.Done():
			return context.Cause(s.conn.ctx)
		}
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
