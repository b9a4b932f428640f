package main

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/zonegate/zonegate/zones/codeowners"
)

// starterForge is what differs between forges in the sample configuration.
type starterForge struct {
	// publicHost is where the forge's makers host it, and sampleHost is the host to show if the repository's is not known.
	publicHost, sampleHost string
	// apiPath follows the server's address in forge.apiURL. If defaultAPI is set, that key is not needed at publicHost.
	apiPath    string
	defaultAPI bool
	// subgroups is true if a repository's path may have more than two parts.
	subgroups     bool
	tokenVariable string
}

var starterForges = map[codeowners.Dialect]starterForge{
	codeowners.GitHub: {publicHost: "github.com", sampleHost: "github.com", apiPath: "/api/v3", defaultAPI: true, tokenVariable: "GITHUB_TOKEN"},
	codeowners.Gitea:  {publicHost: "gitea.com", sampleHost: "git.example.com", apiPath: "/api/v1", tokenVariable: "GITEA_TOKEN"},
	codeowners.GitLab: {publicHost: "gitlab.com", sampleHost: "gitlab.com", apiPath: "/api/v4", defaultAPI: true, subgroups: true, tokenVariable: "GITLAB_TOKEN"},
}

// remote is where a repository is hosted. It has no field for a user name or a password, so that neither can reach a file or
// a message. Its fields are empty where the remote's URL does not plainly give them.
type remote struct {
	host string
	// server is the scheme, host and port of an http or https remote.
	server string
	// repository is a path such as acme/dns.
	repository string
	// branch is the remote's default branch.
	branch string
}

var (
	plainHost       = regexp.MustCompile(`^[a-z0-9.-]+$`)
	plainRepository = regexp.MustCompile(`^\w[\w.-]*(/[\w.-]+)+$`)
)

// originOf returns nil if the repository has no remote named origin.
func originOf(repo *git.Repository) *remote {
	origin, err := repo.Remote(git.DefaultRemoteName)
	if err != nil || len(origin.Config().URLs) == 0 {
		return nil
	}
	r := parseRemote(origin.Config().URLs[0])
	head, err := repo.Reference(plumbing.NewRemoteHEADReferenceName(git.DefaultRemoteName), false)
	if err == nil {
		r.branch = strings.TrimPrefix(head.Target().String(), "refs/remotes/origin/")
	}
	return &r
}

// parseRemote takes nothing from a URL with a query or an odd path, as a part of a credential could be there.
func parseRemote(url string) remote {
	endpoint, err := transport.NewEndpoint(url)
	if err != nil {
		return remote{}
	}
	r := remote{
		host:       strings.ToLower(endpoint.Host),
		repository: strings.TrimSuffix(strings.Trim(endpoint.Path, "/"), ".git"),
	}
	if !plainHost.MatchString(r.host) || !plainRepository.MatchString(r.repository) {
		return remote{}
	}
	if endpoint.Protocol == "https" || endpoint.Protocol == "http" {
		r.server = endpoint.Protocol + "://" + r.host
		if endpoint.Port != 0 {
			r.server += ":" + strconv.Itoa(endpoint.Port)
		}
	}
	return r
}

// publicForge returns the forge whose public host the remote is at. For any other host, it returns GitHub and false.
func (r remote) publicForge() (codeowners.Dialect, bool) {
	for dialect, forge := range starterForges {
		if r.host == forge.publicHost {
			return dialect, true
		}
	}
	return codeowners.GitHub, false
}

// locate returns the server and the repository for the sample configuration. They are the remote's if that fits the forge,
// and otherwise made up. An ssh remote counts only at a public host, since any other name may be an alias.
func locate(dialect codeowners.Dialect, origin *remote) (server, repository string) {
	forge := starterForges[dialect]
	if origin != nil && (forge.subgroups || strings.Count(origin.repository, "/") == 1) {
		switch hostedBy, public := origin.publicForge(); {
		case public && hostedBy == dialect:
			return "https://" + origin.host, origin.repository
		case !public && origin.server != "":
			return origin.server, origin.repository
		}
	}
	return "https://" + forge.sampleHost, "acme/dns"
}
