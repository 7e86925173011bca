// Package sources tests fetching through the real binary, against real git and
// loopback servers.
package sources
