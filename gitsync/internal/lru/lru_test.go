package lru

import "testing"

func TestLeastRecentlyUsedGoes(t *testing.T) {
	c := New[string, int](10)
	c.Put("a", 1, 4)
	c.Put("a", 2, 4)
	c.Put("b", 3, 4)
	c.Get("a")
	c.Put("c", 4, 4)
	for key, want := range map[string]int{"a": 2, "b": 0, "c": 4} {
		if got, _ := c.Get(key); got != want {
			t.Errorf("%s is %d, want %d", key, got, want)
		}
	}
	if c.Put("huge", 5, 11); len(c.entries) != 0 {
		t.Errorf("%d entries are kept beyond the capacity", len(c.entries))
	}
}
