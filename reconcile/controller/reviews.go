package controller

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
)

// review is the controller's memory of one open pull request or merge-queue commit. Controller.mu
// guards it, except for posted, which belongs to the goroutine that is running.
type review struct {
	subject subject
	running bool
	// fetched is false while the ref lags behind the head that the forge gave.
	fetched bool
	// needs is what its zones read.
	needs render.Needs
	// basis is what the posted plan was made from; nil until there is one.
	basis    *basis
	failures int
	retryAt  time.Time
	posted   posted
}

// subject is what is reviewed. A merge-queue commit has no number, and gets only a status.
type subject struct {
	gitsync.Ref
	number int
	fork   bool
}

// posted is what the forge is known to show.
type posted struct {
	comment [sha256.Size]byte
	// silent is true if there is known to be no comment.
	silent bool
	commit gitsync.Hash
	status gitsync.Status
}

func pullRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

// listPulls brings the reviews in line with the forge, and fetches their commits.
func (c *Controller) listPulls(ctx context.Context) error {
	pulls, err := c.options.Forge.OpenPulls(ctx)
	if err != nil {
		return fmt.Errorf("cannot list the pull requests: %w", err)
	}
	queued, queueErr := c.options.Forge.Queued(ctx)
	if queueErr != nil {
		queueErr = fmt.Errorf("cannot list the merge queue: %w", queueErr)
	}
	subjects := map[string]subject{}
	for _, pull := range pulls {
		subjects[pullRef(pull.Number)] = subject{gitsync.Ref{Name: pullRef(pull.Number), Commit: pull.Head}, pull.Number, pull.Fork}
	}
	for _, ref := range queued {
		subjects[ref.Name] = subject{Ref: ref}
	}
	var refs []gitsync.Ref
	for _, s := range subjects {
		refs = append(refs, s.Ref)
	}
	start := time.Now()
	if err = c.options.Repo.FetchRefs(ctx, refs); err != nil {
		err = fmt.Errorf("cannot fetch the pull requests: %w", err)
	}
	c.options.Metrics.GitCall("fetch_pulls", time.Since(start), err)

	c.mu.Lock()
	defer c.mu.Unlock()
	for name, r := range c.reviews {
		if _, open := subjects[name]; !open {
			if r.subject.Commit = ""; !r.running {
				c.dropReview(name)
			}
		}
	}
	maps.DeleteFunc(c.merged, func(number int, _ bool) bool {
		return c.reviews[pullRef(number)] == nil && subjects[pullRef(number)].number == 0
	})
	for name, s := range subjects {
		r := c.reviews[name]
		if r == nil {
			r = &review{}
			c.reviews[name] = r
		}
		if r.subject != s || !r.fetched {
			r.subject, r.retryAt = s, time.Time{}
		}
	}
	return errors.Join(err, queueErr)
}

func (c *Controller) dropReview(name string) {
	delete(c.reviews, name)
	c.setProblems(reviewPart(name), nil)
}

// awaitsRef reports whether some head could not be planned because its ref had not caught up.
func (c *Controller) awaitsRef() bool {
	for _, r := range c.reviews {
		if !r.fetched && r.failures > 0 && r.failures < quickPolls {
			return true
		}
	}
	return false
}

func (c *Controller) beingReviewed(number int) bool {
	r := c.reviews[pullRef(number)]
	return r != nil && r.running
}

func (c *Controller) reviewLoop(ctx context.Context) {
	var reviewing sync.WaitGroup
	defer reviewing.Wait()
	for next := time.Now().Add(c.options.GitInterval); c.wakeReviews.wait(ctx, time.Until(next)); {
		next = c.startReviews(ctx, &reviewing)
		sleep(ctx, 10*time.Millisecond) // passes end in bursts
	}
}

// startReviews plans each pull request whose plan is out of date. It returns when a retry is next due.
func (c *Controller) startReviews(ctx context.Context, reviewing *sync.WaitGroup) (next time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	next = now.Add(c.options.GitInterval)
	// While a commit is being put in force, or was merged unseen, a plan would be of a state that never was.
	if c.tip == nil || c.faults[partBranch] != nil || c.moving {
		return next
	}
	for _, r := range c.reviews {
		switch {
		case r.running:
		case now.Before(r.retryAt):
			if r.retryAt.Before(next) {
				next = r.retryAt
			}
		case c.outdated(r):
			r.running = true
			reviewing.Go(func() { c.runReview(ctx, r) })
		}
	}
	return next
}

func (c *Controller) runReview(ctx context.Context, r *review) {
	c.mu.Lock()
	s, old := r.subject, r.basis
	c.mu.Unlock()

	reviewed, made, err := c.prepareReview(ctx, r, s, old)
	if err == nil && reviewed != nil {
		err = c.post(ctx, r, s, reviewed, made)
	}
	lagging := errors.Is(err, gitsync.ErrNotFetched)
	if err != nil {
		err = fmt.Errorf("cannot review %s: %w", s.Name, err)
	}
	if !lagging {
		c.setFault(ctx, reviewPart(s.Name), err)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	r.running, r.fetched = false, !lagging
	if r.failures++; err == nil {
		r.basis, r.failures = made, 0
	} else if r.subject == s {
		r.basis, r.retryAt = nil, time.Now().Add(backOff(time.Second, r.failures, c.options.Resync))
	}
	if r.subject.Commit == "" {
		c.dropReview(s.Name)
	}
	if lagging && r.failures == 1 {
		c.wakeGit.send()
	}
	c.wakeReviews.send()
	c.wakeLandings.send()
}

// post writes the comment and the status, each only if it has changed. The status is tried also when
// the comment fails, as on a locked pull request.
func (c *Controller) post(ctx context.Context, r *review, s subject, reviewed *report.Review, made *basis) error {
	c.mu.Lock()
	current := r.subject == s && !c.merged[s.number]
	c.mu.Unlock()
	if !current {
		return nil
	}
	var commentErr error
	if s.number != 0 {
		commentErr = c.postComment(ctx, &r.posted, s.number, reviewed, made.touches || len(reviewed.Along) > 0)
	}
	status := report.CommitStatus(*reviewed)
	if r.posted.commit != s.Commit || r.posted.status != status {
		if err := c.options.Forge.SetStatus(ctx, s.Commit, status); err != nil {
			return err
		}
		r.posted.commit, r.posted.status = s.Commit, status
	}
	return commentErr
}

// postComment starts a comment only if the pull request concerns DNS, and keeps an old one current either way.
func (c *Controller) postComment(ctx context.Context, known *posted, number int, reviewed *report.Review, concerned bool) error {
	text := report.Comment(*reviewed)
	digest := sha256.Sum256([]byte(text))
	if digest == known.comment || !concerned && known.silent {
		return nil
	}
	if !concerned {
		old, err := c.options.Forge.Comment(ctx, number)
		if known.silent = err == nil && old == ""; err != nil || known.silent {
			return err
		}
	}
	known.comment, known.silent = [sha256.Size]byte{}, false
	err := c.options.Forge.SetComment(ctx, number, text)
	if err == nil {
		known.comment = digest
	}
	return err
}
