// Package review is all that the controller says on pull requests. Previews keeps the plan of each open one
// current, and Results tells each merged one what came of it. Neither has a way to write DNS.
package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/reconcile/controller/internal/sources"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/reconcile/controller/internal/wake"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones/codeowners"
	"github.com/zonegate/zonegate/zones/record"
)

// Repository is the part of controller.Repository that reads pull requests.
type Repository interface {
	Snapshots
	FetchRefs(ctx context.Context, refs []gitsync.Ref) error
	Merge(tip, head gitsync.Hash) (gitsync.Merge, error)
}

// Targets is the part of the Syncer that cannot be given anything to write.
type Targets interface {
	View(reconcile.Target) syncer.View
	List(ctx context.Context, id reconcile.Target, since time.Time) (*syncer.Listing, error)
	Starting() bool
	Limits(provider string) (limits syncer.Limits, configured bool)
}

// Approvals is the part of the Ledger that only reads.
type Approvals interface {
	Spent() approval.Spent
	HeldAt(teams map[string]bool) []reconcile.Target
}

// Options configures a Previews. Only Forge may be nil.
type Options struct {
	Owner, Dir string
	Repo       Repository
	Forge      gitsync.Forge
	// RequireReview needs a Forge that is a gitsync.ReviewReader.
	RequireReview bool
	ForkPlans     bool
	CodeOwners    codeowners.Dialect
	// Providers names those of the configuration, sorted.
	Providers []string
	Targets   Targets
	Approvals Approvals
	Sources   *sources.Watcher

	GitInterval, Resync, DeleteAfter time.Duration
	// OnPlanned is called when the work on a pull request has ended. It must not block.
	OnPlanned func()
	Redact    func(string) string
	Faults    *faults.Board
	Metrics   *metrics.Metrics
}

// Previews is safe for concurrent use.
type Previews struct {
	options        Options
	wakeList, wake wake.Signal
	turns          turns

	// mu guards all that follows. It is never held across I/O.
	mu sync.Mutex
	// newest is the branch as it was last polled, and base is the branch that the open pull requests were listed
	// after. While they differ, nothing is planned: a pull request that newest has merged may still seem open.
	newest branch.Revision
	base   base
	// listed is true once the open pull requests have been listed.
	listed  bool
	paused  bool
	reviews map[string]*review
	// merged holds the pull requests known to be merged, while the forge may still list them as open.
	merged map[int]bool
	// statusesWatchedAt is when the forge was last asked for displaced statuses, with success.
	statusesWatchedAt time.Time
}

// review is the record of one open pull request or merge-queue commit.
type review struct {
	subject subject
	// closed is true if the forge no longer lists it. It is dropped when its work has ended.
	closed bool
	// seenAt is when its head was first seen. That is zero if it was there at the start.
	seenAt time.Time
	// updatedAt is when the forge says that it last changed. It is zero unless reviews are required.
	updatedAt time.Time
	// displaced is true if the forge may have stopped showing the posted status.
	displaced bool
	// cancel ends its running job. It is nil if there is none.
	cancel context.CancelFunc
	// inputs is what the posted plan was made from; nil until there is one.
	inputs   *planInputs
	failures int
	retryAt  time.Time
	// posted belongs to the goroutine that is running.
	posted posted
}

// subject is what is reviewed. A merge-queue commit has no number, and gets only a status.
type subject struct {
	gitsync.Ref
	number int
	fork   bool
}

// pullFault is a warning, since what goes wrong at one pull request changes no team's health.
func pullFault(name string) faults.Part {
	return faults.Part{Name: name, Code: record.CodeForgeUnavailable, Severity: record.Warning}
}

// NewPreviews returns Previews that know no pull request.
func NewPreviews(options Options) *Previews {
	nothing := branch.Revision{InForce: branch.None, Tip: branch.None, Stale: true}
	return &Previews{
		options:  options,
		wakeList: wake.New(),
		wake:     wake.New(),
		turns:    newTurns(),
		newest:   nothing,
		base:     base{Revision: nothing},
		reviews:  map[string]*review{},
		merged:   map[int]bool{},

		statusesWatchedAt: time.Now(),
	}
}

// Pause is called as soon as a poll has a result, and Resume when the other parts have taken it too. If the branch
// has moved, nothing is planned in between.
func (p *Previews) Pause(revision branch.Revision) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.paused = revision.Moved
	merged := revision.Merged
	if revision.Refused != nil {
		merged = slices.Concat(merged, revision.Refused.Merged)
	}
	for _, pull := range merged {
		p.merged[pull.Number] = true
		p.reviews[p.pullRef(pull.Number)].stop()
	}
}

// stop ends the review's job, whose plan nobody needs any more.
func (r *review) stop() {
	if r != nil && r.running() {
		r.cancel()
	}
}

func (r *review) running() bool { return r.cancel != nil }

// Resume asks Run to list the open pull requests now, and then to plan on the revision.
func (p *Previews) Resume(revision branch.Revision) {
	p.mu.Lock()
	defer p.mu.Unlock()
	revision.Previous, revision.BeforeMerge = branch.None, branch.None // they need not stay in memory
	p.newest, p.paused = revision, false
	p.wakeList.Send()
}

// Wake asks Run to look for plans that have gone out of date.
func (p *Previews) Wake() { p.wake.Send() }

// Busy reports whether a plan may be about to be posted on the pull request.
func (p *Previews) Busy(number int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.reviews[p.pullRef(number)]
	return r != nil && r.running()
}

// Run keeps the plans current until ctx ends.
func (p *Previews) Run(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	work.Go(func() { p.keepPullsCurrent(ctx) })
	next := time.Now().Add(p.options.GitInterval)
	for p.wake.Wait(ctx, time.Until(next)) {
		next = p.startOutdated(ctx, &work)
		_ = delay.Sleep(ctx, 10*time.Millisecond) // passes end in bursts
	}
}

// Once lists the open pull requests, and plans each whose plan is out of date or has failed.
func (p *Previews) Once(ctx context.Context) {
	_ = p.list(ctx) // it has reported the fault
	p.mu.Lock()
	for _, r := range p.reviews {
		r.retryAt = time.Time{}
	}
	p.mu.Unlock()
	var work sync.WaitGroup
	p.startOutdated(ctx, &work)
	work.Wait()
}

// startOutdated starts work on each review whose plan is out of date, or whose status is displaced. It returns when a retry is next due.
func (p *Previews) startOutdated(ctx context.Context, work *sync.WaitGroup) (next time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	next = now.Add(p.options.GitInterval)
	if !p.baseIsCurrent() {
		return next
	}
	// After a restart, the pull requests that were open wait for the first passes, and then need no listing of their own.
	starting := sync.OnceValue(p.options.Targets.Starting)
	together := &batch{}
	start := func(r *review, do func(*job, context.Context) error) {
		working, cancel := context.WithCancel(ctx)
		r.cancel = cancel
		job := &job{
			previews: p, batch: together, review: r, base: p.base, old: r.inputs,
			subject: r.subject, seenAt: r.seenAt, updatedAt: r.updatedAt, failures: r.failures,
		}
		work.Go(func() {
			defer cancel()
			p.finish(working, job, do(job, working))
		})
	}
	for _, r := range p.reviews {
		switch {
		case r.running() || p.merged[r.subject.number]:
		case r.seenAt.IsZero() && r.inputs == nil && starting():
		case r.displaced && r.failures > 0: // it may go on failing, and a retry does not post the same status again
			r.displaced = false
			start(r, (*job).restoreStatus)
		case now.Before(r.retryAt):
			if r.retryAt.Before(next) {
				next = r.retryAt
			}
		case p.outdated(r):
			start(r, (*job).run)
		case r.displaced:
			r.displaced = false
			start(r, (*job).restoreStatus)
		case r.inputs.approvals.askAt.After(now) && r.inputs.approvals.askAt.Before(next):
			next = r.inputs.approvals.askAt
		}
	}
	return next
}

// baseIsCurrent is false while a plan could show something that has been merged as still open, or as a direct push. The
// caller holds the lock, as for outdated.
func (p *Previews) baseIsCurrent() bool {
	inDoubt := p.paused || p.newest.Stale || p.newest.Unsettled || p.base.Unsettled
	return !inDoubt && p.newest.InForce == p.base.InForce && p.newest.Tip == p.base.Tip
}

// outdated reports whether a review has to be looked at. One that has a plan waits for the passes on
// its targets, so that its comment does not show what they are about to apply.
func (p *Previews) outdated(r *review) bool {
	if r.inputs == nil || r.inputs.subject != r.subject {
		return true
	}
	if r.inputs.final {
		return r.inputs.expired() || r.inputs.layout != 0 && r.inputs.layout != p.base.layout
	}
	for id := range r.inputs.targets {
		if view := p.options.Targets.View(id); view.Zone != nil && view.ReadErr == nil && !view.Settled {
			return false
		}
	}
	return !r.inputs.current(p.base, r.updatedAt, &p.options)
}

// newestBase is for a job that may have waited long for its turn. It returns the job's own base while the newest is in doubt.
func (p *Previews) newestBase(job *job) base {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.baseIsCurrent() {
		return p.base
	}
	return job.base
}

// finish records how a job ended, and schedules its retry if it failed.
func (p *Previews) finish(ctx context.Context, job *job, err error) {
	s, r := job.subject, job.review
	// A job that only restored the status of a failing review has made no plan. The fault and the time of the retry stand.
	stillFailing := err == nil && job.inputs == nil
	switch {
	case stillFailing:
	case err == nil:
		p.options.Faults.Set(pullFault(s.Name), nil)
	case !errors.Is(err, gitsync.ErrNotFetched): // a ref may lag behind the head that the forge gave, which is no fault
		p.options.Faults.Report(ctx, pullFault(s.Name), fmt.Errorf("cannot review %s: %w", s.Name, err))
	}

	p.mu.Lock()
	r.cancel = nil
	switch {
	case r.closed:
		p.drop(r)
	case stillFailing:
	case err == nil:
		r.inputs, r.failures = job.inputs, 0
	case r.subject == s:
		r.failures++
		r.inputs = nil
		retry := delay.BackOff{First: 500 * time.Millisecond, Max: p.options.Resync}
		if errors.Is(err, gitsync.ErrNotFetched) {
			retry.Max = p.options.GitInterval
		}
		r.retryAt = time.Now().Add(retry.After(r.failures))
	}
	p.mu.Unlock()
	p.wake.Send()
	p.options.OnPlanned()
}

// isCurrent reports whether a job's subject is still the head of an open pull request.
func (p *Previews) isCurrent(job *job) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return job.review.subject == job.subject && !job.review.closed && !p.merged[job.subject.number]
}
