package gitlab_test

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/gitlab"
	"github.com/zonegate/zonegate/gitsync/gitlab/gitlabtest"
	"github.com/zonegate/zonegate/gitsync/gittest"
)

// project is in nested groups, and has a dot in its name.
const project = "acme/infra/dns.v2"

// rig is a stand-in with one project, and a client of it.
type rig struct {
	*testing.T
	repo   *gittest.Repo
	server *gitlabtest.Server
	forge  *gitlab.Forge
	// files counts the files that adding has named.
	files int
}

func newRig(t *testing.T, o gitlabtest.Options) *rig {
	r := &rig{T: t, repo: must(gittest.Init(filepath.Join(t.TempDir(), "repo.git"), "main"))}
	must(r.repo.Commit("main", "", "Start", map[string]string{"README.md": "DNS\n"}))
	o.Repository = project
	r.server = gitlabtest.NewServer(r.repo, o)
	t.Cleanup(r.server.Close)
	r.restart()
	return r
}

func (r *rig) options() gitlab.Options {
	return gitlab.Options{Repository: project, Branch: "main", Owner: "prod", APIURL: r.server.URL, Token: fixed(gitlabtest.DefaultToken)}
}

// restart replaces the client with one that remembers nothing.
func (r *rig) restart() { r.forge = must(gitlab.New(r.options())) }

// connectThrough replaces the client with one whose requests go through the transport.
func (r *rig) connectThrough(transport http.RoundTripper) {
	o := r.options()
	o.Transport = transport
	r.forge = must(gitlab.New(o))
}

func fixed(secret string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return secret, nil }
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

// equal takes an empty slice or map for the same as nil.
func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// adding is a change that adds a new file.
func (r *rig) adding() map[string]string {
	r.files++
	name := fmt.Sprintf("zones/%d.yaml", r.files)
	return map[string]string{name: name + "\n"}
}

func (r *rig) open() int { return must(r.server.OpenPull("Change", r.adding())) }

func (r *rig) push(number int) gitsync.Hash { return must(r.server.Push(number, r.adding())) }

func (r *rig) pushDirect() gitsync.Hash { return must(r.server.PushDirect("Change", r.adding())) }

func (r *rig) merge(number int, method gitlabtest.Method) gitsync.Hash {
	return must(r.server.Merge(number, method))
}
