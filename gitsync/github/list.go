package github

import (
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
