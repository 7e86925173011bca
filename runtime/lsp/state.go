package lsp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// The protocol has no way to ask whether a server has finished, so silence stands in.
const (
	// warmUp is the silence after which a new server is taken to have announced its work.
	warmUp = 500 * time.Millisecond
	// settle is the silence after which a file's diagnostics are taken to be
	// complete. Servers send quick checks first, and slow ones up to a second later.
	settle = 1500 * time.Millisecond
	// patience is how long an idle server gets to say anything about a file.
	patience = 10 * time.Second
)

// state is what a server has told us without being asked.
type state struct {
	settings json.RawMessage
	folders  []object

	mu            sync.Mutex
	changed       chan struct{} // closed and replaced at every change
	ended         error
	heard         time.Time
	warm          bool
	work          map[string]work // by progress token
	registrations map[string]registration
	reports       map[string]*report // by path, for open files
}

type work struct {
	title string
	began time.Time
}

type registration struct {
	ID, Method      string
	RegisterOptions json.RawMessage
}

// report is the diagnostics of one version of a file.
type report struct {
	version     int
	arrived     bool
	updated     time.Time
	diagnostics []diagnostic
}

func newState(settings json.RawMessage, folders []object) *state {
	return &state{
		settings: settings, folders: folders, changed: make(chan struct{}),
		work: make(map[string]work), registrations: make(map[string]registration), reports: make(map[string]*report),
	}
}

// update makes a change and wakes those who wait.
func (s *state) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *state) end(cause error) { s.update(func() { s.ended = cause }) }

// incoming has the parameters of every message that handle reads.
type incoming struct {
	Items         []struct{ Section string }
	Registrations []registration
	// The specification has this misspelling.
	Unregisterations []registration

	Token json.RawMessage
	Value struct{ Kind, Title string }

	URI         string
	Version     *int
	Diagnostics []diagnostic
}

// handle implements handler.
func (s *state) handle(method string, params json.RawMessage) (result any, known bool) {
	var in incoming
	_ = json.Unmarshal(params, &in) // a field of another shape belongs to a message that we do not read
	s.update(func() { s.record(method, in) })
	switch method {
	case "workspace/configuration":
		sections := make([]json.RawMessage, len(in.Items))
		for i, item := range in.Items {
			sections[i] = section(s.settings, item.Section)
		}
		return sections, true
	case "workspace/workspaceFolders":
		return s.folders, true
	case "workspace/applyEdit":
		return object{"applied": false, "failureReason": "this client only reads"}, true
	case "window/showDocument":
		return object{"success": false}, true
	case "client/registerCapability", "client/unregisterCapability", "window/workDoneProgress/create", "window/showMessageRequest":
		return nil, true
	}
	return nil, strings.HasSuffix(method, "/refresh") // nothing is cached, so it is fresh already
}

func (s *state) record(method string, in incoming) {
	s.heard = time.Now()
	switch method {
	case "client/registerCapability":
		for _, r := range in.Registrations {
			s.registrations[r.ID] = r
		}
	case "client/unregisterCapability":
		for _, r := range in.Unregisterations {
			delete(s.registrations, r.ID)
		}
	case "$/progress":
		switch in.Value.Kind {
		case "begin":
			s.work[string(in.Token)] = work{in.Value.Title, s.heard}
		case "end":
			delete(s.work, string(in.Token))
		}
	case "textDocument/publishDiagnostics":
		if r := s.reports[pathOf(in.URI)]; r != nil && (in.Version == nil || *in.Version >= r.version) {
			r.arrived, r.updated, r.diagnostics = true, s.heard, in.Diagnostics
		}
	}
}

// section returns the part of the settings at a dotted path, or nil. A key may
// have dots of its own.
func section(settings json.RawMessage, path string) json.RawMessage {
	if path == "" {
		return settings
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(settings, &members) // what is no object has no members
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(members))) {
		if rest, ok := strings.CutPrefix(path+".", key+"."); ok {
			if found := section(members[key], strings.TrimSuffix(rest, ".")); found != nil {
				return found
			}
		}
	}
	return nil
}

// options returns the options of each registration of a method.
func (s *state) options(method string) []json.RawMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []json.RawMessage
	for _, r := range s.registrations {
		if r.Method == method {
			all = append(all, r.RegisterOptions)
		}
	}
	return all
}

func (s *state) registered(method string) bool { return len(s.options(method)) > 0 }

// expect forgets a file's diagnostics, since the server is about to get a new version.
func (s *state) expect(path string, version int) {
	s.update(func() { s.reports[path] = &report{version: version, updated: time.Now()} })
}

func (s *state) forget(path string) { s.update(func() { delete(s.reports, path) }) }

// await returns when the time that due gives has come. It asks again, with the
// lock held, after every change.
func (s *state) await(ctx context.Context, due func() time.Time) error {
	for {
		s.mu.Lock()
		wait, changed, ended := time.Until(due()), s.changed, s.ended
		s.mu.Unlock()
		if ended != nil || wait <= 0 {
			return ended
		}
		select {
		case <-changed:
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// cold reports whether the server has yet to be waited for.
func (s *state) cold() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.warm
}

// awaitIdle returns the title of work that outlasts the limit. That counts from
// when the work began, so work with no end delays only the first calls.
func (s *state) awaitIdle(ctx context.Context, limit time.Duration) (busy string) {
	_ = s.await(ctx, func() (due time.Time) { // the question that follows meets any failure again
		if busy = ""; !s.warm {
			due = s.heard.Add(warmUp)
		}
		for _, w := range s.work {
			busy, due = cmp.Or(w.title, "busy"), later(due, w.began.Add(limit))
		}
		return due
	})
	s.update(func() { s.warm = true })
	return busy
}

// awaitDiagnostics waits for what the server publishes about the version of the
// file that it was last sent.
func (s *state) awaitDiagnostics(ctx context.Context, path string) ([]diagnostic, error) {
	var latest report
	err := s.await(ctx, func() time.Time {
		r := s.reports[path]
		if r == nil {
			return time.Time{}
		}
		if latest = *r; r.arrived {
			return r.updated.Add(settle)
		}
		return later(r.updated, s.heard).Add(patience)
	})
	switch {
	case latest.arrived && (err == nil || errors.Is(ctx.Err(), context.DeadlineExceeded)):
		return latest.diagnostics, nil
	case err == nil:
		return nil, errors.New("it has published no diagnostics for the file's current contents; some servers say nothing about a file without problems")
	}
	return nil, err
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
