package github

import (
	"slices"
	"testing"

	gh "github.com/google/go-github/v60/github"
)

func TestListMissesNothingWhenPagesShift(t *testing.T) {
	open := []*int{gh.Int(1), gh.Int(2), gh.Int(3)}
	got := must(listAll(func(n *int) int { return *n }, func(o gh.ListOptions) ([]*int, *gh.Response, error) {
		page, resp := slices.Clone(open[min(2*o.Page-2, len(open)):min(2*o.Page, len(open))]), &gh.Response{}
		if 2*o.Page < len(open) {
			resp.NextPage = o.Page + 1
		}
		open = slices.DeleteFunc(open, func(n *int) bool { return *n == 1 })
		return page, resp, nil
	}))
	equal(t, "items", got, []*int{gh.Int(2), gh.Int(3)})
}
