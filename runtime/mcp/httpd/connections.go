package httpd

import (
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// firstByteGrace is how long a new connection is expected to bring a request.
// Clients also open spare ones that never do.
const firstByteGrace = 500 * time.Millisecond

// connections knows which connections have a request, or may be about to.
type connections struct {
	mu     sync.Mutex
	opened map[net.Conn]time.Time // zero once a request has begun
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch state {
	case http.StateNew:
		c.opened[conn] = time.Now()
	case http.StateActive:
		c.opened[conn] = time.Time{}
	default:
		delete(c.opened, conn)
	}
}

func (c *connections) count() (n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, opened := range c.opened {
		if opened.IsZero() || time.Since(opened) < firstByteGrace {
			n++
		}
	}
	return n
}

// await reports whether all but a number of them were done before the deadline.
func (c *connections) await(deadline time.Time, but *atomic.Int64) bool {
	for c.count() > but.Load() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(5 * time.Millisecond)
	}
	return true
}
