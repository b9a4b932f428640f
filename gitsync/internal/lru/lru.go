// Package lru is a cache bounded by the total weight of its entries.
package lru

import (
	"container/list"
	"sync"
)

// Cache drops its least recently used entries when full. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	room    int
	order   list.List
	entries map[K]*list.Element
}

type entry[K comparable, V any] struct {
	key    K
	value  V
	weight int
}

// New returns a cache whose entries weigh at most capacity together.
func New[K comparable, V any](capacity int) *Cache[K, V] {
	return &Cache[K, V]{room: capacity, entries: map[K]*list.Element{}}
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
	return e.Value.(entry[K, V]).value, true
}

// Put stores the value in place of the key's earlier one.
func (c *Cache[K, V]) Put(key K, value V, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.entries[key]; ok {
		c.remove(e)
	}
	c.entries[key] = c.order.PushFront(entry[K, V]{key, value, weight})
	c.room -= weight
	for c.room < 0 {
		c.remove(c.order.Back())
	}
}

func (c *Cache[K, V]) remove(e *list.Element) {
	old := c.order.Remove(e).(entry[K, V])
	delete(c.entries, old.key)
	c.room += old.weight
}
