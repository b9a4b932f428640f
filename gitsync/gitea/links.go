package gitea

import (
	"context"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
)

var _ gitsync.Linker = (*Forge)(nil)

// Links leads to the pages at Gitea's ROOT_URL, once that is known. Until then it takes them to be beside the API.
func (f *Forge) Links() gitsync.Links {
	besideAPI := strings.TrimSuffix(f.api.URL(), "api/v1/") + f.repository
	return gitsync.Links{Style: gitsync.GiteaLinks, Home: f.home.Or(besideAPI)}
}

// learnHome asks where the repository's pages are, unless that is known. A failure only leaves the question for the next call.
func (f *Forge) learnHome(ctx context.Context) {
	if f.home.IsKnown() {
		return
	}
	var repository struct {
		URL string `json:"html_url"`
	}
	if err := f.api.Get(ctx, f.repoPath, &repository); err == nil {
		f.home.Learn(repository.URL)
	}
}
