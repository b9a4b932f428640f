package gitlab

import (
	"context"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
)

// Links leads to the pages at GitLab's external URL, once that is known. Until then it takes them to be beside the API.
func (f *Forge) Links() gitsync.Links {
	links := gitsync.Links{Style: gitsync.GitLabLinks, Home: strings.TrimSuffix(f.api.URL(), "api/v4/") + f.repository}
	if home := f.home.Load(); home != nil {
		links.Home = *home
	}
	return links
}

// learnHome asks where the project's pages are, unless that is known. The API is often reached by an address inside a cluster,
// which no browser can open. A failure only leaves the question for the next call.
func (f *Forge) learnHome(ctx context.Context) {
	if f.home.Load() != nil {
		return
	}
	var project struct {
		URL string `json:"web_url"`
	}
	if err := f.api.Get(ctx, f.projectPath, &project); err != nil {
		return
	}
	if home, ok := forgehttp.HomePage(project.URL); ok {
		f.home.Store(&home)
	}
}
