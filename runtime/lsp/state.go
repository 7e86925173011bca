package lsp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// state is what a server has told us without being asked.
type state struct {
	settings json.RawMessage
	folders  []object

	mu            sync.Mutex
	heard         time.Time
	work          map[string]work // by progress token
	registrations map[string]registration
	reports       map[string]report // by path, for open files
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
		settings: settings, folders: folders,
		work: make(map[string]work), registrations: make(map[string]registration), reports: make(map[string]report),
	}
}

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
	s.record(method, in)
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
	s.mu.Lock()
	defer s.mu.Unlock()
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
		path := pathOf(in.URI)
		if r, open := s.reports[path]; open && (in.Version == nil || *in.Version >= r.version) {
			s.reports[path] = report{version: r.version, arrived: true, updated: s.heard, diagnostics: in.Diagnostics}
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

func (s *state) lastHeard() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.heard
}

// working returns the work that the server has begun and not ended.
func (s *state) working() []work {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.work))
}

// expect forgets a file's diagnostics, since the server is about to get a new version.
func (s *state) expect(path string, version int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reports[path] = report{version: version, updated: time.Now()}
}

func (s *state) report(path string) report {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reports[path]
}

func (s *state) forget(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.reports, path)
}
