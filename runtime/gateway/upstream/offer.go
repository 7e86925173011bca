package upstream

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/bundlec/bundlec/runtime/mcp"
	"github.com/bundlec/bundlec/runtime/mcp/jsonrpc"
)

const (
	// maxListAge is how long a list is trusted, since a server may change it without a notice.
	maxListAge = time.Minute
	// noticeDelay gathers a burst of change notices. It doubles with each that
	// changed nothing, because some servers send one whenever they are listed.
	noticeDelay  = 10 * time.Millisecond
	maxDoublings = 10
)

// Offer is what a server is known to have of one kind. It is never changed,
// only replaced, and then only by one that differs.
type Offer struct{ Items []Item }

// Offer returns the server's offer without starting it, or nil if it is unknown.
func (s *Server) Offer(kind mcp.Kind) *Offer {
	if s.offers[kind].Load() == nil && s.Spec.Pins != nil {
		s.offers[kind].CompareAndSwap(nil, &Offer{s.pinned(kind)})
	}
	return s.offers[kind].Load()
}

// enforced reports whether a kind is held to pins. Resources are data that come
// and go, so their pins only stand in until the server runs.
func (s *Server) enforced(kind mcp.Kind) bool { return s.Spec.Pins != nil && kind.Named() }

func (s *Server) hidden(kind mcp.Kind, name string) bool {
	return kind == mcp.Tools &&
		(slices.Contains(s.Spec.HiddenTools, name) || s.Spec.OnlyTools != nil && !slices.Contains(s.Spec.OnlyTools, name))
}

func (s *Server) pinned(kind mcp.Kind) []Item {
	return slices.DeleteFunc(pinnedItems(s.Spec.Pins, kind), func(item Item) bool { return s.hidden(kind, item.Name) })
}

// list returns an instance's list, which it fetches unless it has a recent one.
func (s *Server) list(ctx context.Context, i *instance, kind mcp.Kind, maxAge time.Duration) (*listing, error) {
	live := &i.lists[kind]
	select {
	case live.fetching <- struct{}{}:
		defer func() { <-live.fetching }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if l, stale := live.latest.Load(), live.stale.Swap(false); l != nil && !stale && time.Since(l.at) < maxAge {
		return l, nil
	}
	l, err := i.fetch(ctx, kind)
	if err != nil {
		live.latest.Store(nil)
		return nil, err
	}
	s.vet(i, kind, l)
	live.latest.Store(l)
	if changed, first := s.record(kind, i.capabilities, l); changed {
		s.options.Changed(kind, first)
	}
	return l, nil
}

// vet withholds what is not as it was pinned, and takes secrets out of the rest.
func (s *Server) vet(i *instance, kind mcp.Kind, l *listing) {
	pins := make(map[string]jsonrpc.Object)
	if s.enforced(kind) {
		for _, pin := range s.pinned(kind) {
			pins[pin.Name] = pin.Definition
		}
	}
	for _, name := range l.names {
		item := l.byName[name]
		switch pin, isPinned := pins[name]; {
		case s.hidden(kind, name):
			delete(l.byName, name)
			continue
		case item.Withheld != nil:
		case !s.enforced(kind):
			item.Definition = i.scrubber.served(item.Definition)
		case !isPinned:
			item.Withheld = s.unreviewed(kind, name, "is new since the server was pinned")
		case !i.scrubber.matches(item.Definition, pin):
			item.Withheld = s.unreviewed(kind, name, "has changed since it was pinned")
		}
		if l.byName[name] = item; item.Withheld != nil {
			s.warn(kind.String()+" withheld", item.Withheld)
		}
	}
}

// PinAgain is the advice for whatever differs from a server's pins.
const PinAgain = "run `bundlec pin` again, review the change, and rebuild"

func (s *Server) unreviewed(kind mcp.Kind, name, how string) error {
	return fmt.Errorf("the %s %q %s; %s", kind, name, how, PinAgain)
}

func (s *Server) missing(kind mcp.Kind, name string) error {
	if s.Spec.Pins != nil {
		return s.unreviewed(kind, name, "is pinned, but the server does not offer it to this client")
	}
	return fmt.Errorf("the %s %q is not offered to this client", kind, name)
}

// check returns the refusal of a request about an item, if it is to be refused.
func (s *Server) check(l *listing, kind mcp.Kind, name string) error {
	item, listed := l.byName[name]
	if !listed {
		item.Withheld = s.missing(kind, name)
	}
	if item.Withheld != nil {
		return jsonrpc.Errorf(jsonrpc.CodeInvalidParams, "%v", s.failed(item.Withheld))
	}
	return nil
}

// record brings the offer up to date. A server may show more to a more capable
// client; the offer is all that it has shown to any.
func (s *Server) record(kind mcp.Kind, capabilities mcp.Capabilities, l *listing) (changed, first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listings[kind] == nil {
		s.listings[kind] = make(map[mcp.Capabilities]*listing)
	}
	s.listings[kind][capabilities] = l
	// Only a client with something that this one lacks can have been shown more.
	live, order := maps.Clone(l.byName), slices.Clone(l.names)
	for _, other := range slices.Sorted(maps.Keys(s.listings[kind])) {
		for _, name := range s.listings[kind][other].names {
			item, listed := s.listings[kind][other].byName[name]
			if _, have := live[name]; listed && !have && other&^capabilities != 0 {
				live[name], order = item, append(order, name)
			}
		}
	}

	var items []Item
	if s.enforced(kind) {
		items = s.pinned(kind)
		for n, pin := range items {
			if item, listed := live[pin.Name]; listed {
				items[n].Withheld = item.Withheld
			} else {
				items[n].Withheld = s.missing(kind, pin.Name)
			}
		}
	} else {
		for _, name := range order {
			if item, listed := live[name]; listed {
				items = append(items, item)
			}
		}
	}
	old := s.Offer(kind)
	if old != nil && slices.EqualFunc(old.Items, items, sameItem) {
		return false, false
	}
	s.offers[kind].Store(&Offer{items})
	return true, old == nil
}

func sameItem(a, b Item) bool {
	return (a.Withheld == nil) == (b.Withheld == nil) && reflect.DeepEqual(a.Definition, b.Definition)
}

// noticed acts on an instance's word that a list has changed. From this moment
// no call gets past the pins on the strength of the old list.
func (s *Server) noticed(i *instance, kind mcp.Kind) {
	live := &i.lists[kind]
	if live.stale.Swap(true) {
		return
	}
	time.AfterFunc(noticeDelay<<min(live.falseAlarms.Load(), maxDoublings), func() {
		select {
		case <-i.connected:
		case <-i.Done():
			return
		}
		before := s.Offer(kind)
		if before != nil {
			_, _ = s.list(s.ctx, i, kind, maxListAge) // whoever next needs the list will meet the error
		}
		if s.Offer(kind) != before {
			live.falseAlarms.Store(0)
		} else if live.falseAlarms.Add(1); !s.enforced(kind) {
			s.options.Changed(kind, false)
		}
	})
}
