package github

import (
	"context"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v60/github"

	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

const pageSize = 100

// listAll is forgehttp.ListAll over go-github's pages.
func listAll[T any, K comparable](key func(*T) K, page func(gh.ListOptions) ([]*T, *gh.Response, error)) ([]*T, error) {
	return forgehttp.ListAll(key, pageSize, func(n int) ([]*T, bool, error) {
		items, resp, err := page(gh.ListOptions{Page: n, PerPage: pageSize})
		return items, err == nil && resp.NextPage != 0, err
	})
}

// get decodes the answer at a path below the repository. It is for the fields that go-github lacks.
func (f *Forge) get(ctx context.Context, path string, into any) (*gh.Response, error) {
	request, err := f.api.NewRequest(http.MethodGet, "repos/"+f.org+"/"+f.repo+"/"+path, nil)
	if err != nil {
		return nil, err
	}
	return f.api.Do(ctx, request, into)
}

// pages reads the pages of a list. The path ends in "?" or "&".
func pages[T any](ctx context.Context, f *Forge, path string) forgehttp.PageFunc[T] {
	return func(n int) (items []*T, linked bool, err error) {
		resp, err := f.get(ctx, fmt.Sprintf("%sper_page=%d&page=%d", path, pageSize, n), &items)
		return items, err == nil && resp.NextPage != 0, err
	}
}
