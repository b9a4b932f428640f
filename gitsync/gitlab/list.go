package gitlab

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// pageSize is the most that GitLab gives.
const pageSize = 100

// list reads a whole list.
func list[T any, K comparable](ctx context.Context, f *Forge, path string, query url.Values, key func(*T) K) ([]*T, error) {
	return forgehttp.ListAll(key, pageSize, pages[T](ctx, f, path, query))
}

// listUntil reads the pages of a list until it has enough. enough is given at least one item.
func listUntil[T any, K comparable](ctx context.Context, f *Forge, path string, query url.Values, key func(*T) K, enough func([]*T) bool) ([]*T, error) {
	return forgehttp.ListUntil(key, pageSize, pages[T](ctx, f, path, query), enough)
}

// pages reads the pages of a list. Only X-Next-Page says whether there are more, as GitLab gives no total for a long list.
func pages[T any](ctx context.Context, f *Forge, path string, query url.Values) forgehttp.PageFunc[T] {
	return func(n int) (items []*T, linked bool, err error) {
		paged := url.Values{"per_page": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(n)}}
		maps.Copy(paged, query)
		header, err := f.api.Call(ctx, http.MethodGet, path+"?"+paged.Encode(), nil, &items)
		return items, header.Get("X-Next-Page") != "", err
	}
}
