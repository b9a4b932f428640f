// Package memo remembers the results of costly reads, within a bound on memory.
package memo

import (
	"sync"

	"github.com/zonegate/zonegate/gitsync/internal/lru"
)

// overhead is about what the bookkeeping for one value takes.
const overhead = 200

// Cache is safe for concurrent use.
type Cache[K comparable, V any] struct {
	adding sync.Mutex
	values *lru.Cache[K, V]
}

// New makes a cache of about so many bytes.
func New[K comparable, V any](bytes int) *Cache[K, V] {
	return &Cache[K, V]{values: lru.NewFading[K, V](bytes)}
}

// Load returns the value for key, calling load for it and its size if need be. Errors are not kept.
// Callers that load one key at the same time all get the same value.
func (c *Cache[K, V]) Load(key K, load func() (V, int, error)) (V, error) {
	if value, ok := c.values.Get(key); ok {
		return value, nil
	}
	value, size, err := load()
	if err != nil {
		return value, err
	}
	c.adding.Lock()
	defer c.adding.Unlock()
	if earlier, ok := c.values.Get(key); ok {
		return earlier, nil
	}
	c.values.Put(key, value, size+overhead)
	return value, nil
}
