package github

import (
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/gitsync"
)

var _ gitsync.Linker = (*Forge)(nil)

// Links leads to the pages beside those of the pull requests that were listed. Until there was one, it goes by the
// API's address: GitHub's own clouds serve the API at api.HOST, and Enterprise Server at HOST/api/v3.
func (f *Forge) Links() gitsync.Links {
	root, isServer := strings.CutSuffix(f.api.BaseURL.String(), "api/v3/")
	if !isServer {
		root = strings.Replace(root, "://api.", "://", 1)
	}
	return gitsync.Links{Style: gitsync.GitHubLinks, Home: f.home.Or(root + f.org + "/" + f.repo)}
}

// learnHome notes where the repository's pages are, which matters when the API is reached through a proxy.
func (f *Forge) learnHome(pull gitsync.Pull) {
	if address, isPull := strings.CutSuffix(pull.URL, "/pull/"+strconv.Itoa(pull.Number)); isPull {
		f.home.Learn(address)
	}
}
