package forgehttp

import (
	"errors"
	"fmt"
	"slices"
)

const maxPages = 200

// PageFunc reads page n, from 1, and says whether the answer links to a next page.
type PageFunc[T any] func(n int) (items []*T, linked bool, err error)

// ListAll reads a whole list or fails. If an item leaves a page that was already read, the later items move up and
// one of them is missed. So a list of several pages is read until two readings agree.
func ListAll[T any, K comparable](key func(*T) K, pageSize int, page PageFunc[T]) ([]*T, error) {
	return ListUntil(key, pageSize, page, func([]*T) bool { return false })
}

// ListUntil is ListAll for the start of a list. After each page it asks whether the items so far, of which there
// is at least one, are enough.
func ListUntil[T any, K comparable](key func(*T) K, pageSize int, page PageFunc[T], enough func([]*T) bool) ([]*T, error) {
	var last []*T
	for range 4 {
		items, pages, err := listOnce(key, pageSize, page, enough)
		if err != nil {
			return nil, err
		}
		if pages == 1 || slices.EqualFunc(items, last, func(a, b *T) bool { return key(a) == key(b) }) {
			return items, nil
		}
		last = items
	}
	return nil, errors.New("the list kept changing while it was read")
}

// listOnce asks for pages by number, so the URLs in a Link header are never requested.
func listOnce[T any, K comparable](key func(*T) K, pageSize int, page PageFunc[T], enough func([]*T) bool) (all []*T, pages int, err error) {
	seen := map[K]bool{}
	for n := 1; n <= maxPages; n++ {
		items, linked, err := page(n)
		if err != nil {
			return nil, 0, err
		}
		if items == nil || slices.Contains(items, nil) {
			return nil, 0, errors.New("the answer is not a list")
		}
		before := len(all)
		for _, item := range items {
			if !seen[key(item)] {
				seen[key(item)] = true
				all = append(all, item)
			}
		}
		// A full page does not change when a next page appears. Its ETag stays the same, and a 304 need not have
		// the link to the next page. A full page is therefore never trusted to be the last.
		mayContinue := len(items) == pageSize && len(all) > before
		if !linked && !mayContinue || len(all) > 0 && enough(all) {
			return all, n, nil
		}
	}
	return nil, 0, fmt.Errorf("the list has more than %d pages", maxPages)
}
