package github

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/internal/comments"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

func TestEachKindOfCredentialKnowsItsOwnComments(t *testing.T) {
	authors := []string{"zonegate", "zonegate[bot]", "github-actions[bot]"}
	for _, author := range authors {
		s, _, o := start(t, githubtest.Options{Actions: author == "github-actions[bot]", AppID: 42, AppKey: &appKey().PublicKey})
		if author == "zonegate[bot]" {
			o = asApp(o)
		}
		for _, writer := range authors {
			s.AddComment(1, strings.ToUpper(writer), forgetext.Wrap("prod", "by "+writer))
		}
		equal(t, "text", must(must(New(o)).Comment(t.Context(), 1)), "by "+author)

		n := must(s.OpenPull("No comments", file("b")))
		check(t, must(New(o)).SetComment(t.Context(), n, "one"))
		check(t, must(New(o)).SetComment(t.Context(), n, "two"))
		written := s.Comments(n)
		equal(t, "comments, author and edits", fmt.Sprint(len(written), written[0].Author, written[0].Edits), fmt.Sprint(1, author, 1))
	}
}

func TestCommentOnANewPageBehindAFullOne(t *testing.T) {
	s, _, o := start(t, githubtest.Options{})
	for range pageSize {
		s.AddComment(1, "someone", "hello")
	}
	f := must(New(o))
	equal(t, "before", must(f.Comment(t.Context(), 1)), "")
	s.AddComment(1, "zonegate", forgetext.Wrap("prod", "plan"))
	equal(t, "after", must(f.Comment(t.Context(), 1)), "plan")
}

func TestAPostThatARateLimitStoppedIsNotInDoubt(t *testing.T) {
	s, _, o := start(t, githubtest.Options{})
	limitOnce := sync.OnceFunc(func() { s.RateLimit(githubtest.Limit{Secondary: true}, time.Second) })
	o.Transport = forgehttp.TransportFunc(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodPost {
			limitOnce()
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	f, now := must(New(o)), time.Now()
	f.now = func() time.Time { return now }
	fails(t, f.SetComment(t.Context(), 1, "plan"), "rate limit")
	s.RateLimit(githubtest.Limit{}, 0)
	now = now.Add(comments.SettleTime / 2)
	check(t, f.SetComment(t.Context(), 1, "plan"))
}

func TestAnUnansweredPostIsRepeatedOnceItHasSettled(t *testing.T) {
	s, _, o := start(t, githubtest.Options{})
	lost := false
	o.Transport = forgehttp.TransportFunc(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodPost && !lost {
			lost = true
			return nil, errors.New("timeout")
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	f, now := must(New(o)), time.Now()
	f.now = func() time.Time { return now }
	fails(t, f.SetComment(t.Context(), 1, "plan"), "timeout")
	fails(t, f.SetComment(t.Context(), 1, "plan"), "may yet appear")
	now = now.Add(comments.SettleTime)
	check(t, f.SetComment(t.Context(), 1, "plan"))
	equal(t, "comments", len(s.Comments(1)), 1)
}

func TestACommentThatTheListDoesNotShowYetIsEdited(t *testing.T) {
	s, _, o := start(t, githubtest.Options{})
	empty := must(s.OpenPull("No comments", file("b")))
	o.Transport = forgehttp.TransportFunc(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodGet {
			r.URL.Path = strings.Replace(r.URL.Path, "/issues/1/", fmt.Sprintf("/issues/%d/", empty), 1)
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	f := must(New(o))
	check(t, f.SetComment(t.Context(), 1, "one"))
	check(t, f.SetComment(t.Context(), 1, "two"))
	equal(t, "text", must(f.Comment(t.Context(), 1)), "two")
	equal(t, "comments", len(s.Comments(1)), 1)
}
