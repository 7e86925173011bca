package upstream

import (
	"cmp"
	"slices"
	"time"

	"github.com/bundlec/bundlec/runtime/mcp"
)

// The functions here choose a client's slot, with the pool's lock held. A nil
// slot means that the client must wait.

func (p *pool) place(caller mcp.Caller, turn bool, waited time.Duration) *slot {
	if caller.Capabilities == 0 {
		if s := p.find(func(s *slot) bool { return s.suits(caller) }); s != nil {
			return s
		}
		return p.add(caller)
	}
	free := func(s *slot) bool { return !turn || s.holder == nil || s.holder == caller.Client }
	if caller.Transient {
		return p.placeTransient(caller, free, waited)
	}
	if s := p.home(caller); s != nil && free(s) {
		return s
	}
	return nil
}

// home returns the slot of a lasting client. It keeps the same one, since a
// server may remember things between calls, and has it alone while there is room.
func (p *pool) home(caller mcp.Caller) *slot {
	s := p.find(func(s *slot) bool { return s.suits(caller) && s.residents[caller.Client] })
	if s != nil {
		return s
	}
	if p.makeRoom(isStopped) {
		s = p.add(caller)
	} else if s = p.leastCrowded(caller); s == nil {
		if !p.makeRoom(anySlot) {
			return nil
		}
		s = p.add(caller)
	}
	s.residents[caller.Client] = true
	return s
}

// placeTransient keeps to the first slot while that keeps up, so that requests
// that come one after another meet the same process.
func (p *pool) placeTransient(caller mcp.Caller, free func(*slot) bool, waited time.Duration) *slot {
	common := func(s *slot) bool { return s.suits(caller) && len(s.residents) == 0 }
	if s := p.find(func(s *slot) bool { return common(s) && free(s) }); s != nil {
		return s
	}
	if p.find(common) != nil && (waited < patience || p.starting > 0 || time.Since(p.lastStart) < patience) {
		return nil
	}
	if p.makeRoom(isStopped) {
		return p.add(caller)
	}
	if s := p.find(func(s *slot) bool { return s.suits(caller) && free(s) }); s != nil {
		return s
	}
	if p.find(common) == nil && p.makeRoom(anySlot) {
		return p.add(caller)
	}
	return nil
}

func (p *pool) leastCrowded(caller mcp.Caller) *slot {
	var best *slot
	for _, s := range p.slots {
		if s.suits(caller) && (best == nil || cmp.Or(cmp.Compare(len(s.residents), len(best.residents)), s.used.Compare(best.used)) < 0) {
			best = s
		}
	}
	return best
}

// makeRoom reports whether a slot can be added. At the limit it removes, of the
// expendable ones that nobody is using, the one that was used longest ago.
func (p *pool) makeRoom(expendable func(*slot) bool) bool {
	count := 0
	var oldest *slot
	for _, s := range p.slots {
		if s.opener.Capabilities == 0 {
			continue
		}
		count++
		if s.users == 0 && expendable(s) && (oldest == nil || s.used.Before(oldest.used)) {
			oldest = s
		}
	}
	if count >= p.limit && oldest != nil {
		p.remove(oldest)
		count--
	}
	return count < p.limit
}

func (p *pool) add(caller mcp.Caller) *slot {
	s := &slot{opener: caller, residents: make(map[mcp.Peer]bool)}
	s.service = p.newService(s)
	p.slots = append(p.slots, s)
	return s
}

func (p *pool) find(matches func(*slot) bool) *slot {
	if i := slices.IndexFunc(p.slots, matches); i >= 0 {
		return p.slots[i]
	}
	return nil
}

// suits reports whether the slot's server has been told what this client can do.
func (s *slot) suits(caller mcp.Caller) bool { return s.opener.Capabilities == caller.Capabilities }

func anySlot(*slot) bool { return true }

func isStopped(s *slot) bool {
	_, running := s.service.Running()
	return !running
}
