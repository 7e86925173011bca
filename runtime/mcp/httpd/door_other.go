//go:build !linux

package httpd

import "net"

// ignoreNewcomers needs Linux's socket filters.
func ignoreNewcomers(*net.TCPListener) {}
