package lru

import (
	"testing"
	"testing/synctest"
	"time"
)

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

func TestOnlyAFadingCacheDropsWhatGoesUnused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for c, want := range map[*Cache[string, int]]int{New[string, int](10): 1, NewFading[string, int](10): 0} {
			c.Put("unused", 1, 1)
			c.Put("used", 2, 1)
			time.Sleep(maxIdle)
			c.Get("used")
			time.Sleep(time.Second)
			c.Put("new", 3, 1)
			for key, want := range map[string]int{"unused": want, "used": 2, "new": 3} {
				if got, _ := c.Get(key); got != want {
					t.Errorf("fading is %v: %s is %d, want %d", c.fading, key, got, want)
				}
			}
		}
	})
}
