package config

import (
	"errors"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/gitsync"
)

const defaultBranch = "main"

// Git is the repository to reconcile. Its CacheDir is left to the caller.
type Git struct {
	gitsync.Options
	Interval        time.Duration
	RequireMergedPR bool
}

func (p *parser) git(node *yaml.Node) *Git {
	fields, ok := p.Fields(node, "git", gitKeys...)
	if !ok {
		return nil
	}
	return &Git{
		Options: gitsync.Options{
			URL:        scalar(p, p.Require(node, fields, "url", "https://github.com/acme/dns.git"), "git.url", "", parseURL),
			Branch:     p.text(fields.Get("branch"), "git.branch", defaultBranch),
			Dir:        scalar(p, fields.Get("dir"), "git.dir", "zones", ParseRepoDir),
			Token:      p.credential(fields.Get("token"), "git.token"),
			Username:   p.text(fields.Get("username"), "git.username", ""),
			SSHKey:     p.credential(fields.Get("sshKey"), "git.sshKey"),
			KnownHosts: p.text(fields.Get("knownHosts"), "git.knownHosts", ""),
		},
		Interval:        p.interval(fields.Get("interval"), "git.interval", 30*time.Second),
		RequireMergedPR: p.Bool(fields.Get("requireMergedPR"), "git.requireMergedPR", true),
	}
}

// ParseRepoDir cleans the path of a folder inside a repository.
func ParseRepoDir(text string) (string, error) {
	if !filepath.IsLocal(text) {
		return "", errors.New("give a folder inside the repository, from its root, such as zones")
	}
	return path.Clean(filepath.ToSlash(text)), nil
}

// parseURL refuses a URL that holds a credential. Text without a scheme is left to its user to judge.
func parseURL(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty; give a value")
	}
	if !strings.Contains(text, "://") {
		return text, nil
	}
	u, err := url.Parse(text)
	if err != nil {
		return "", errors.New("it is not a URL; write one such as https://example.com")
	}
	if _, password := u.User.Password(); password || u.User != nil && u.Scheme != "ssh" {
		return "", errors.New("a URL may not hold a credential; take out what is before the @, and give token: " + credentialForms())
	}
	return text, nil
}

// origin returns a URL's scheme and host, folded, or "" if it has none.
func origin(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return ""
	}
	host := strings.ToLower(u.Host)
	if u.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	return u.Scheme + "://" + host
}
