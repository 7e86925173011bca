// Package once shares the result of slow work between goroutines.
package once

import "sync"

// Map computes one result per key. The zero Map is ready to use.
type Map[K comparable, V any] struct {
	results sync.Map
}

// Do returns the result for key. The first caller computes it; others wait.
func (m *Map[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	result, ok := m.results.Load(key)
	if !ok {
		result, _ = m.results.LoadOrStore(key, sync.OnceValues(compute))
	}
	return result.(func() (V, error))()
}
