package config

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitea"
	"github.com/zonegate/zonegate/gitsync/github"
	"github.com/zonegate/zonegate/gitsync/gitlab"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/codeowners"
)

// Forge is the host of the repository's pull requests.
type Forge struct {
	Client    gitsync.Forge
	ForkPlans bool
	// RequireReview makes the controller check who approved each pull request.
	RequireReview bool
	// CodeOwners is how this forge reads that file.
	CodeOwners codeowners.Dialect
	// Webhook returns the handler of deliveries, which must prove that they know the secret. It is nil if there is no secret.
	Webhook func(wake func()) http.Handler
	// Observe, if set before Client is first used, hears of each request. err is nil unless the forge
	// gave no answer, refused the credential, limited the rate or failed.
	Observe func(method string, took time.Duration, err error)

	// gitToken is the password for repositories at gitOrigin, a scheme and host.
	gitToken  provider.Credential
	gitOrigin string
}

// forgeType is one value of the forge's "type". build's error counts only if it reported nothing itself.
type forgeType struct {
	accepts    []string
	codeOwners codeowners.Dialect
	build      func(p *parser, s section, owner, branch string) (*Forge, error)
	webhook    func(secret provider.Credential, wake func()) http.Handler
}

func (t forgeType) keys() []string {
	return append([]string{"webhookSecret", "forkPlans", "requireReview"}, t.accepts...)
}

var forgeTypes = map[string]forgeType{
	"github": {
		accepts:    []string{"repository", "apiURL", "token", "app", "paceWrites"},
		codeOwners: codeowners.GitHub,
		build:      buildGitHub,
		webhook:    func(secret provider.Credential, wake func()) http.Handler { return github.Webhook(secret, wake) },
	},
	"gitea": {
		accepts:    []string{"repository", "apiURL", "token"},
		codeOwners: codeowners.Gitea,
		build:      buildGitea,
		webhook:    func(secret provider.Credential, wake func()) http.Handler { return gitea.Webhook(secret, wake) },
	},
	"gitlab": {
		accepts:    []string{"repository", "apiURL", "token"},
		codeOwners: codeowners.GitLab,
		build:      buildGitLab,
		webhook:    func(secret provider.Credential, wake func()) http.Handler { return gitlab.Webhook(secret, wake) },
	},
}

// forge also lends its token to git, if that has none and is on the forge's own host.
func (p *parser) forge(node *yaml.Node, owner string, git *Git) *Forge {
	kind, fields, ok := typeOf(p, node, "forge", forgeTypes)
	if !ok {
		return nil
	}
	secret := p.credential(fields.Get("webhookSecret"), "forge.webhookSecret")
	forkPlans := p.Bool(fields.Get("forkPlans"), "forge.forkPlans", false)
	requireReview := p.Bool(fields.Get("requireReview"), "forge.requireReview", false)
	if requireReview && git != nil && !git.RequireMergedPR {
		p.Errorf(fields.Get("requireReview"), "forge.requireReview cannot hold while git.requireMergedPR is false, which applies every push; remove one of them")
	}
	branch, before := defaultBranch, p.Errors()
	if git != nil {
		branch = git.Branch
	}
	forge, err := kind.build(p, section{fields, node, "forge"}, owner, branch)
	if err != nil {
		if p.Errors() == before {
			p.Errorf(node, "forge: %v", err)
		}
		return nil
	}
	forge.ForkPlans, forge.RequireReview, forge.CodeOwners = forkPlans, requireReview, kind.codeOwners
	if git != nil {
		git.CodeOwnersPaths = kind.codeOwners.Locations()
	}
	if secret != nil {
		forge.Webhook = func(wake func()) http.Handler { return kind.webhook(secret, wake) }
	}
	if git != nil && git.Token == nil && origin(git.URL) == forge.gitOrigin {
		git.Token = p.redactor.watch(forge.gitToken)
	}
	return forge
}

func buildGitHub(p *parser, s section, owner, branch string) (*Forge, error) {
	forge := &Forge{}
	options := github.Options{
		Transport:  observedTransport{forge, http.DefaultTransport},
		Owner:      owner,
		Branch:     branch,
		Repository: p.text(p.Require(s.node, s.Fields, "repository", "acme/dns"), "forge.repository", ""),
		APIURL:     scalar(p, s.Get("apiURL"), "forge.apiURL", "", parseURL),
		Token:      p.credential(s.Get("token"), "forge.token"),
		Unpaced:    !p.Bool(s.Get("paceWrites"), "forge.paceWrites", true),
	}
	node := s.Get("app")
	if app, ok := p.Fields(node, "forge.app", appKeys...); ok {
		options.AppID = int64(p.Count(p.Require(node, app, "id", "12345"), "forge.app.id", 0))
		options.AppKey = p.credential(p.Require(node, app, "privateKey", "{file: app.pem}"), "forge.app.privateKey")
	}
	if (node == nil) == (s.Get("token") == nil) {
		p.Errorf(s.node, `forge needs one of "token" and "app", as in token: {env: GITHUB_TOKEN}`)
	}
	client, err := github.New(options)
	if err != nil {
		return nil, err
	}
	// GitHub's own clouds serve the API from a host of its own; Enterprise Server has one host.
	gitOrigin := origin(cmp.Or(options.APIURL, "https://api.github.com"))
	if gitOrigin == "https://api.github.com" || strings.HasSuffix(gitOrigin, ".ghe.com") {
		gitOrigin = strings.Replace(gitOrigin, "://api.", "://", 1)
	}
	forge.Client, forge.gitToken, forge.gitOrigin = client, client.Token, gitOrigin
	return forge, nil
}

func buildGitea(p *parser, s section, owner, branch string) (*Forge, error) {
	forge := &Forge{}
	options := gitea.Options{
		Transport:  observedTransport{forge, http.DefaultTransport},
		Owner:      owner,
		Branch:     branch,
		Repository: p.text(p.Require(s.node, s.Fields, "repository", "acme/dns"), "forge.repository", ""),
		APIURL:     scalar(p, p.Require(s.node, s.Fields, "apiURL", "https://git.example.com/api/v1"), "forge.apiURL", "", parseURL),
		Token:      p.token(s, "GITEA_TOKEN"),
	}
	client, err := gitea.New(options)
	if err != nil {
		return nil, err
	}
	forge.Client, forge.gitToken, forge.gitOrigin = client, options.Token, origin(options.APIURL)
	return forge, nil
}

func buildGitLab(p *parser, s section, owner, branch string) (*Forge, error) {
	forge := &Forge{}
	options := gitlab.Options{
		Transport:  observedTransport{forge, http.DefaultTransport},
		Owner:      owner,
		Branch:     branch,
		Repository: p.text(p.Require(s.node, s.Fields, "repository", "acme/infra/dns"), "forge.repository", ""),
		APIURL:     scalar(p, s.Get("apiURL"), "forge.apiURL", gitlab.DefaultAPIURL, parseURL),
		Token:      p.token(s, "GITLAB_TOKEN"),
	}
	client, err := gitlab.New(options)
	if err != nil {
		return nil, err
	}
	forge.Client, forge.gitToken, forge.gitOrigin = client, options.Token, origin(options.APIURL)
	return forge, nil
}

// observedTransport tells a Forge's Observe of each request.
type observedTransport struct {
	forge *Forge
	next  http.RoundTripper
}

func (t observedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	start := time.Now()
	response, err := t.next.RoundTrip(request)
	if observe := t.forge.Observe; observe != nil {
		failure := err
		if err == nil && (response.StatusCode >= http.StatusInternalServerError || slices.Contains(refusals, response.StatusCode)) {
			failure = fmt.Errorf("the forge answered %d", response.StatusCode)
		}
		observe(request.Method, time.Since(start), failure)
	}
	return response, err
}

var refusals = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}
