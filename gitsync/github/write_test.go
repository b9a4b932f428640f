package github

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/gitsync/github/githubtest"
	"github.com/zonegate/zonegate/gitsync/internal/forgehttp"
	"github.com/zonegate/zonegate/gitsync/internal/forgetext"
)

func TestOneCommentEditedInPlace(t *testing.T) {
	for _, author := range []string{"zonegate", "zonegate[bot]", "github-actions[bot]"} {
		t.Run(author, func(t *testing.T) {
			s, _, o := start(t, githubtest.Options{
				PageSize: 2, Actions: author == "github-actions[bot]", AppID: 42, AppKey: &appKey().PublicKey,
			})
			if author == "zonegate[bot]" {
				o = asApp(o)
			}
			s.AddComment(1, "someone", forgetext.Wrap("prod", "pasted"))
			s.AddComment(1, "other[bot]", forgetext.Wrap("prod", "pasted"))
			s.AddComment(1, author, forgetext.Wrap("prod-2", forgetext.Wrap("prod", "quoted")))
			others := s.Comments(1)
			f := must(New(o))
			equal(t, "no comment yet", must(f.Comment(t.Context(), 1)), "")
			var all sync.WaitGroup
			for range 3 {
				all.Go(func() {
					if err := f.SetComment(t.Context(), 1, " one\n"); err != nil {
						t.Error(err)
					}
				})
			}
			all.Wait()

			f = must(New(o))
			equal(t, "text after a restart", must(f.Comment(t.Context(), 1)), " one\n")
			check(t, f.SetComment(t.Context(), 1, " one\n"))
			equal(t, "writes", s.Counts().Writes, 1)
			check(t, f.SetComment(t.Context(), 1, strings.Repeat("<", 65100)))
			fails(t, f.SetComment(t.Context(), 1, strings.Repeat("<", 65100+1)), "the limit is")
			ours := s.Comments(1)[3]
			equal(t, "comment", fmt.Sprint(len(s.Comments(1)), ours.Author, ours.Edits), fmt.Sprint(4, author, 1))

			s.DeleteComment(ours.ID)
			check(t, f.SetComment(t.Context(), 1, "again"))
			equal(t, "text", must(f.Comment(t.Context(), 1)), "again")
			equal(t, "other comments", s.Comments(1)[:3], others)
		})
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

func TestCommentDeletedJustBeforeTheEdit(t *testing.T) {
	s, _, o := start(t, githubtest.Options{})
	id := s.AddComment(1, "zonegate", forgetext.Wrap("prod", "old"))
	o.Transport = forgehttp.TransportFunc(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodPatch {
			s.DeleteComment(id)
		}
		return http.DefaultTransport.RoundTrip(r)
	})
	f := must(New(o))
	check(t, f.SetComment(t.Context(), 1, "new"))
	equal(t, "text", must(f.Comment(t.Context(), 1)), "new")
}

func TestUnansweredPostLeavesOneComment(t *testing.T) {
	for _, arrives := range []bool{true, false} {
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
		if arrives {
			s.AddComment(1, "zonegate", forgetext.Wrap("prod", "plan"))
		} else {
			now = now.Add(settleTime)
		}
		check(t, f.SetComment(t.Context(), 1, "plan"))
		equal(t, "comments", len(s.Comments(1)), 1)

		first := s.Comments(1)
		s.AddComment(1, "zonegate", forgetext.Wrap("prod", "a second process's"))
		check(t, f.SetComment(t.Context(), 1, "plan"))
		equal(t, "comments", s.Comments(1), first)
	}
}

func TestStatusIsPostedOnlyOnChange(t *testing.T) {
	s, _, o := start(t, githubtest.Options{PageSize: 1})
	other := o
	other.Owner = "staging"
	status := gitsync.Status{Verdict: gitsync.Failure, Description: "🚫 no\n" + strings.Repeat("é", 200)}
	check(t, must(New(other)).SetStatus(t.Context(), s.Head(1), status))
	for range 2 {
		f := must(New(o))
		check(t, f.SetStatus(t.Context(), s.Head(1), status))
		check(t, f.SetStatus(t.Context(), s.Head(1), status))
	}
	equal(t, "writes", s.Counts().Writes, 2)
	equal(t, "description", s.Status(1, "zonegate/prod").Description, "no "+strings.Repeat("é", 136)+"…")
	for _, verdict := range []gitsync.Verdict{gitsync.Pending, gitsync.Success} {
		status.Verdict = verdict
		check(t, must(New(o)).SetStatus(t.Context(), s.Head(1), status))
		equal(t, "verdict", s.Status(1, "zonegate/prod").Verdict, verdict)
	}
	fails(t, must(New(o)).SetStatus(t.Context(), "main", status), "not a commit id")
}
