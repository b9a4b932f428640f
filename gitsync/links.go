package gitsync

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

// LinkStyle is how a forge lays out the pages of a repository.
type LinkStyle string

// The styles.
const (
	GitHubLinks LinkStyle = "github"
	GiteaLinks  LinkStyle = "gitea"
	GitLabLinks LinkStyle = "gitlab"
)

// routes are the paths, below a repository's home page, of its pull requests, its commits and its files at a commit.
var routes = map[LinkStyle]struct{ pull, commit, file string }{
	GitHubLinks: {pull: "pull", commit: "commit", file: "blob"},
	GiteaLinks:  {pull: "pulls", commit: "commit", file: "src/commit"},
	GitLabLinks: {pull: "-/merge_requests", commit: "-/commit", file: "-/blob"},
}

// Links builds the addresses of a repository's web pages. Each method returns "" if it has no sound address to give,
// as those of the zero value always do. An address is http or https and has no credential. It needs no further
// escaping as the destination of a Markdown link.
type Links struct {
	Style LinkStyle `json:"style"`
	// Home is the repository's home page, such as https://github.com/acme/dns.
	Home string `json:"home"`
}

// Linker is a Forge that has web pages.
type Linker interface {
	// Links makes no request. The answer follows from the API's address at first. It can change once OpenPulls has
	// learned where the forge says that its pages are, so ask each time.
	Links() Links
}

// LinksOf returns the links of a forge, or the zero value if it is nil or no Linker.
func LinksOf(forge Forge) Links {
	if linker, ok := forge.(Linker); ok {
		return linker.Links()
	}
	return Links{}
}

// Pull is the address of a pull request.
func (l Links) Pull(number int) string {
	if number <= 0 {
		return ""
	}
	return l.page(routes[l.Style].pull + "/" + strconv.Itoa(number))
}

// PullReference is how text on the forge names a pull request: "!12" on GitLab, where "#12" is an issue, and "#12" elsewhere.
// It is no address, and is never "".
func (l Links) PullReference(number int) string {
	if l.Style == GitLabLinks {
		return "!" + strconv.Itoa(number)
	}
	return "#" + strconv.Itoa(number)
}

// Commit is the address of a commit, given by its full id.
func (l Links) Commit(commit Hash) string {
	if forgetext.CheckHash(commit) != nil {
		return ""
	}
	return l.page(routes[l.Style].commit + "/" + string(commit))
}

// File is the address of a line of a file at a commit, or of the whole file if the line is 0. The path starts at the
// root of the repository.
func (l Links) File(commit Hash, path string, line int) string {
	leadsElsewhere := func(segment string) bool { return segment == "" || segment == "." || segment == ".." }
	if forgetext.CheckHash(commit) != nil || slices.ContainsFunc(strings.Split(path, "/"), leadsElsewhere) {
		return ""
	}
	address := l.page(routes[l.Style].file + "/" + string(commit) + "/" + path)
	if address == "" || line <= 0 {
		return address
	}
	return address + "#L" + strconv.Itoa(line)
}

// page checks Home on each use, because a Links may have been read from a saved status or from a forge's answer.
func (l Links) page(path string) string {
	_, known := routes[l.Style]
	home, err := url.Parse(l.Home)
	if !known || err != nil || home.Scheme != "https" && home.Scheme != "http" || !isPlainHost(home.Host) {
		return ""
	}
	segments := strings.Split(strings.TrimRight(home.Path, "/")+"/"+path, "/")
	for i, segment := range segments {
		// Unlike PathEscape, QueryEscape leaves nothing that means something in Markdown or HTML, such as "&".
		segments[i] = strings.ReplaceAll(url.QueryEscape(segment), "+", "%20")
	}
	return home.Scheme + "://" + home.Host + strings.Join(segments, "/")
}

// isPlainHost refuses the quotes and brackets that url.Parse allows in a host.
func isPlainHost(host string) bool { return host != "" && !strings.ContainsAny(host, "\"'()<>&*") }
