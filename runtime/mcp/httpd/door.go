package httpd

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"
)

const (
	// lull is how long no connection must come before the port is closed.
	lull = 25 * time.Millisecond
	// maxLingering bounds the wait for a lull.
	maxLingering = time.Second
)

// door is a listener that can be closed without resetting the connections that
// the kernel has accepted and we have not. Their requests are already sent, so a
// proxy could not try them elsewhere, as it does one that is refused.
type door struct {
	*net.TCPListener
	shutAt atomic.Pointer[time.Time]
}

func openDoor(address *net.TCPAddr) (*door, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false) // such a socket takes no filter
	listener, err := config.Listen(context.Background(), "tcp", address.String())
	if err != nil {
		return nil, err
	}
	return &door{TCPListener: listener.(*net.TCPListener)}, nil
}

// shut makes Accept fail once no connection is waiting.
func (d *door) shut() {
	ignoreNewcomers(d.TCPListener)
	now := time.Now()
	d.shutAt.Store(&now)
	_ = d.SetDeadline(now) // fails only if it is closed already
}

func (d *door) Accept() (net.Conn, error) {
	// On a busy machine one deadline can pass while a connection waits.
	for range 3 {
		if at := d.shutAt.Load(); at != nil {
			if time.Since(*at) > maxLingering {
				break
			}
			_ = d.SetDeadline(time.Now().Add(lull))
		}
		if conn, err := d.TCPListener.Accept(); !errors.Is(err, os.ErrDeadlineExceeded) {
			return conn, err
		}
	}
	return nil, net.ErrClosed
}
