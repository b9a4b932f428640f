//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

const webhookSecret = "bench-webhook-secret"

// gitHost serves the repositories of a directory over HTTP with real Git.
type gitHost struct {
	*httptest.Server
	// sent counts the bytes of all answers.
	sent atomic.Int64
}

// newGitHost starts a server. The caller closes it.
func newGitHost(dir string) *gitHost {
	backend := &cgi.Handler{
		Path: must(exec.LookPath("git")),
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	host := &gitHost{}
	host.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		backend.ServeHTTP(countingWriter{ResponseWriter: w, count: &host.sent}, r)
	}))
	return host
}

type countingWriter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.count.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}

// forge is a repository, with real Git to serve it and the stand-in for GitHub's API.
type forge struct {
	*githubtest.Server
	git *gitHost
	dir string
}

// newForge starts a forge whose branch has the files from a merged pull request. The caller closes it.
func (b *bench) newForge(files map[string]string) forge {
	dir := must(os.MkdirTemp(b.dir, "forge"))
	write(dir+"/token", githubtest.DefaultToken)
	write(dir+"/webhook", webhookSecret)
	repo := must(gittest.Init(dir+"/repo.git", "main"))
	must(repo.Commit("main", "", "Start", map[string]string{"README.md": "DNS\n"}))
	f := forge{Server: githubtest.NewServer(repo, githubtest.Options{}), git: newGitHost(dir), dir: dir}
	f.merge(files)
	return f
}

func (f forge) close() {
	f.Close()
	f.git.Close()
}

// merge opens a pull request and merges it at once.
func (f forge) merge(files map[string]string) {
	must(f.Merge(must(f.OpenPull("Merged at once", files)), gittest.Squash))
}

// config is the configuration's git and forge sections.
func (f forge) config() string {
	return fmt.Sprintf("git: {url: %q}\nforge: {type: github, repository: acme/dns, apiURL: %q, token: {file: %q}, webhookSecret: {file: %q}, paceWrites: false}\n",
		f.git.URL+"/repo.git", f.URL, f.dir+"/token", f.dir+"/webhook")
}

// shows reports whether a pull request has one comment, and that comment has the text.
func (f forge) shows(pull int, text string) bool {
	comments := f.Comments(pull)
	return len(comments) == 1 && strings.Contains(comments[0].Body, text)
}
