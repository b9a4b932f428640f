package gitlab

import (
	"context"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
)

// Links leads to the pages at GitLab's external URL, once that is known. Until then it takes them to be beside the API.
func (f *Forge) Links() gitsync.Links {
	besideAPI := strings.TrimSuffix(f.api.URL(), "api/v4/") + f.repository
	return gitsync.Links{Style: gitsync.GitLabLinks, Home: f.home.Or(besideAPI)}
}

// learnHome asks where the project's pages are, unless that is known. A failure only leaves the question for the next call.
func (f *Forge) learnHome(ctx context.Context) {
	if f.home.IsKnown() {
		return
	}
	var project struct {
		URL string `json:"web_url"`
	}
	if err := f.api.Get(ctx, f.projectPath, &project); err == nil {
		f.home.Learn(project.URL)
	}
}
