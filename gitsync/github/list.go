package github

import (
	"errors"
	"fmt"
	"slices"

	gh "github.com/google/go-github/v60/github"
)

const (
	pageSize = 100
	maxPages = 200
)

type pageFunc[T any] func(gh.ListOptions) ([]*T, *gh.Response, error)

// listAll reads a whole list or fails. An item that leaves an early page while later ones are read
// hides another, so a list of several pages is read until two readings agree.
func listAll[T any, K comparable](key func(*T) K, page pageFunc[T]) ([]*T, error) {
	var last []*T
	for range 4 {
		items, pages, err := listOnce(key, page)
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
func listOnce[T any, K comparable](key func(*T) K, page pageFunc[T]) (all []*T, pages int, err error) {
	seen := map[K]bool{}
	for n := 1; n <= maxPages; n++ {
		items, resp, err := page(gh.ListOptions{Page: n, PerPage: pageSize})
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
		// A full page keeps its ETag, and so its cached lack of a Link, when a next page appears.
		mayContinue := len(items) == pageSize && len(all) > before
		if resp.NextPage == 0 && !mayContinue {
			return all, n, nil
		}
	}
	return nil, 0, fmt.Errorf("the list has more than %d pages", maxPages)
}
