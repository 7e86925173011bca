package lsp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/bundlec/bundlec/ir/redact"
)

const (
	// slowCheckDelay is the longest that servers put off their slow checks, after a save
	// or after they have reported the quick ones.
	slowCheckDelay = time.Second
	// diagnosticsQuietPeriod is how long to wait for a newer report on a file.
	diagnosticsQuietPeriod = slowCheckDelay + quietPeriod
)

// diagnostics merges the report that is pulled from a server with the one that it
// pushes. A server may use both: one for its own checks, and one for its compiler's.
func diagnostics(ctx context.Context, s *session, method string, q *query) (string, error) {
	pulls := s.pullsDiagnostics()
	version := s.client.report(q.path).version
	// A server that asks to hear of saves may have started its compiler.
	if !pulls || offered(s.saveOptions()) || s.client.pushedProblems.Load() {
		q.unfinished = cmp.Or(s.awaitPushed(ctx, q.path, pulls), q.unfinished)
	}
	pushed := s.client.report(q.path)
	if version == closed || pushed.version != version { // Another call has closed the file or sent it again.
		if _, err := s.prepare(ctx, q.path, checking); err != nil {
			return "", err
		}
		return diagnostics(ctx, s, method, q)
	}

	var pulled struct{ Items []diagnostic }
	switch {
	case s.conn.ctx.Err() != nil, errors.Is(ctx.Err(), context.Canceled):
		return "", cmp.Or(context.Cause(ctx), context.Cause(s.conn.ctx))
	case pulls:
		if err := s.request(ctx, method, q.params, &pulled); err != nil {
			return "", err
		}
	case pushed.current:
	case pushed.diagnostics == nil || ctx.Err() != nil:
		return "", cmp.Or(context.Cause(ctx),
			errors.New("it has published no diagnostics for the file; some servers say nothing about a file without problems"))
	default: // Its earlier report stands, unless it is only slow.
		q.unfinished = cmp.Or(q.unfinished, untitledWork)
	}
	found := union(s.findings(q.path, pulled.Items), s.findings(q.path, pushed.diagnostics))
	answer := s.workspace.render(sorted(found), "diagnostic")
	if len(found) == 0 && !pulls && !s.findsDefinitions() && q.unfinished == "" {
		answer += "\nThe server has no way to show that its checks have ended, so this may be incomplete."
	}
	return answer, nil
}

func (s *session) findings(path string, diagnostics []diagnostic) []finding {
	found := make([]finding, len(diagnostics))
	for i, d := range diagnostics {
		found[i] = finding{path, d.Range.Start, s.redactor.Mask(d.label(), redact.InMessage)}
	}
	return found
}

// awaitPushed waits for the server's last report on a file, and returns the title of
// the work that it has not finished in time. A server that is also pulled need not
// push at all, in which case its earlier report stands.
func (s *session) awaitPushed(ctx context.Context, path string, pulls bool) (unfinished string) {
	_ = s.await(ctx, func(c *client) time.Time { // The caller meets any failure again.
		r := c.reports[path]
		if r.current || pulls {
			return r.updated.Add(diagnosticsQuietPeriod)
		}
		return latest(r.updated, c.heard).Add(silenceLimit)
	})
	reported := s.client.report(path).current

	limited, cancel := context.WithTimeout(ctx, s.waitLimit())
	defer cancel()
	// These requests are sent only to see when the answers come. A server that checks
	// in one thread finds a definition once that thread is free.
	if s.findsDefinitions() {
		atStart := aboutDocument(path)
		atStart["position"] = position{}
		_ = s.conn.call(limited, definitionMethod, atStart, nil)
	}
	// One that checks in the background may answer this, without having offered it, once
	// it has finished. One that has read past the probe in silence would ignore it too.
	if !pulls && (s.probeAnswered.Load() || !reported) {
		_ = s.conn.call(limited, diagnosticsMethod, aboutDocument(path), nil)
	}

	// The report may come just after an answer, or just after the end of the work.
	answered := time.Now()
	unfinished = s.awaitIdle(limited, func(c *client) time.Time { return latest(answered, c.worked) })
	switch {
	case limited.Err() != nil:
		return cmp.Or(unfinished, untitledWork)
	case !pulls && !reported && s.client.report(path).current: // Its first report has only just come.
		return s.awaitPushed(ctx, path, pulls)
	}
	return unfinished
}
