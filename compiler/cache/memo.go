package cache

import "sync"

// Memo keeps one result for each key in memory, so that goroutines share slow work.
// The zero Memo is ready to use.
type Memo[K comparable, V any] struct {
	results sync.Map
}

// Do returns the result for key. The first caller computes it, and the others wait.
func (m *Memo[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	result, _ := m.results.LoadOrStore(key, sync.OnceValues(compute))
	return result.(func() (V, error))()
}

// Known returns the result for key, if Do has been called for it and succeeded.
func (m *Memo[K, V]) Known(key K) (value V, ok bool) {
	result, ok := m.results.Load(key)
	if !ok {
		return value, false
	}
	value, err := result.(func() (V, error))()
	return value, err == nil
}
