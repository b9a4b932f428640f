// Package lru is a cache bounded by the total weight of its entries.
package lru

import (
	"container/list"
	"sync"
	"time"
)

// maxIdle is how long a fading cache keeps an entry that nobody asks for.
const maxIdle = 10 * time.Minute

// Cache drops its least recently used entries when full. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	room    int
	fading  bool
	order   list.List
	entries map[K]*list.Element
}

type entry[K comparable, V any] struct {
	key    K
	value  V
	weight int
	used   time.Time
}

// New returns a cache whose entries weigh at most capacity together.
func New[K comparable, V any](capacity int) *Cache[K, V] {
	return &Cache[K, V]{room: capacity, entries: map[K]*list.Element{}}
}

// NewFading is New for a cache that is seldom full. Each Put also drops what has long gone unused, so
// that the size follows what is in use and does not creep up to the capacity.
func NewFading[K comparable, V any](capacity int) *Cache[K, V] {
	c := New[K, V](capacity)
	c.fading = true
	return c
}

// Get returns the value and counts as a use of it.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.entries[key]
	if !ok {
		return value, false
	}
	c.order.MoveToFront(e)
	found := e.Value.(*entry[K, V])
	found.used = time.Now()
	return found.value, true
}

// Put stores the value in place of the key's earlier one.
func (c *Cache[K, V]) Put(key K, value V, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[key]; ok {
		c.remove(e)
	}
	now := time.Now()
	c.entries[key] = c.order.PushFront(&entry[K, V]{key, value, weight, now})
	c.room -= weight
	for last := c.order.Back(); last != nil; last = c.order.Back() {
		if faded := c.fading && now.Sub(last.Value.(*entry[K, V]).used) > maxIdle; !faded && c.room >= 0 {
			return
		}
		c.remove(last)
	}
}

func (c *Cache[K, V]) remove(e *list.Element) {
	old := c.order.Remove(e).(*entry[K, V])
	delete(c.entries, old.key)
	c.room += old.weight
}
