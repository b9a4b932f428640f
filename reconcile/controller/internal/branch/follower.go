// Package branch turns Git and the forge into a Revision: what is in force, the tip, and what was merged.
//
// The commit in force is the newest first-parent commit that a merged pull request produced. Say that the
// branch is A, B, C, where A and B are merges and C was pushed directly. B is then in force, and C is
// unreviewed. When the next pull request is merged as D, D is in force and brings C along. If D's policy has
// an error, D is refused and B stays. If Git or the forge cannot be asked, B stays too, also across a restart.
package branch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/reconcile/controller/internal/wake"
	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	pollTimeout = 2 * time.Minute
	// quickPolls is how often Git is read again soon, after a fault or an answer that may be early.
	quickPolls = 6
)

var (
	gitFault       = faults.Part{Name: "branch", Code: record.CodeGitUnavailable, Severity: record.Error}
	policyFault    = faults.Part{Name: "policy"}
	pushesFault    = faults.Part{Name: "direct pushes"}
	providersFault = faults.Part{Name: "providers"}
)

// Repository is the part of controller.Repository that reads the branch.
type Repository interface {
	Fetch(ctx context.Context) (gitsync.Hash, error)
	Snapshot(commit gitsync.Hash) (gitsync.Snapshot, error)
	InForce(ctx context.Context, tip, last gitsync.Hash, mergedPull func(context.Context, gitsync.Hash) (*gitsync.Pull, error)) (gitsync.Standing, error)
}

// Options configures a Follower. Only Forge may be nil.
type Options struct {
	Dir             string
	Repo            Repository
	Forge           gitsync.Forge
	RequireMergedPR bool
	// Providers names those of the configuration, sorted.
	Providers []string
	Interval  time.Duration
	Faults    *faults.Board
	Metrics   *metrics.Metrics
	Log       *slog.Logger
}

// Follower follows the branch. One goroutine calls Poll and Accept; the other methods are safe for concurrent use.
type Follower struct {
	options Options
	wake    wake.Signal

	mu       sync.Mutex
	revision Revision
	// saved is what was in force in an earlier process. It counts until this one has a commit in force.
	saved struct {
		commit gitsync.Hash
		pull   int
	}
}

// New returns a follower with no commit in force.
func New(options Options) *Follower {
	return &Follower{options: options, wake: wake.New(), revision: Revision{InForce: None, Previous: None, Tip: None}}
}

// Wake asks Run for a poll now.
func (f *Follower) Wake() { f.wake.Send() }

// Run calls poll at each interval and on Wake, until ctx ends. It polls sooner while the revision is stale or
// its tip is not in force, since just after a merge the forge may not yet link the commit to its pull request.
func (f *Follower) Run(ctx context.Context, poll func(context.Context) Revision) {
	soon := delay.BackOff{First: 500 * time.Millisecond, Max: f.options.Interval}
	var lastTip gitsync.Hash
	unsettled := 0
	for {
		revision := poll(ctx)
		settled := !revision.Stale && len(revision.Unreviewed) == 0
		if settled || revision.Tip.Commit != lastTip {
			unsettled, lastTip = 0, revision.Tip.Commit
		}
		pause := f.options.Interval
		if !settled && unsettled < quickPolls {
			unsettled++
			pause = soon.After(unsettled)
		}
		if !f.wake.Wait(ctx, pause) {
			return
		}
	}
}

// Poll reads Git and the forge, and returns the revision that follows the accepted one. If they fail, the
// commit in force stays, and the fault is reported.
func (f *Follower) Poll(ctx context.Context) Revision {
	next := f.accepted()
	next.Moved, next.Previous, next.Merged = false, None, nil

	polling, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	err := f.read(polling, &next)
	f.options.Faults.Report(ctx, gitFault, err)
	next.Stale = err != nil

	if next.InForce == None {
		// The branch offers no commit to use, so the one from before the restart goes on.
		if saved := f.loadSaved(None); saved.usable() {
			f.putInForce(&next, saved, nil)
		}
	}
	return next
}

// read brings the revision up to date with the branch. After an error, the revision is as it was.
func (f *Follower) read(ctx context.Context, r *Revision) error {
	start := time.Now()
	hash, err := f.options.Repo.Fetch(ctx)
	f.options.Metrics.GitCall("fetch", time.Since(start), err)
	if err != nil {
		return fmt.Errorf("cannot fetch the repository: %w", err)
	}
	standing, err := f.standing(ctx, hash)
	if err != nil {
		return fmt.Errorf("cannot tell which commit is in force: %w", err)
	}
	tip, err := f.load(hash, r.Tip, r.InForce)
	if err != nil {
		return err
	}
	merged, err := f.load(standing.Commit, tip, r.InForce)
	if err != nil {
		return err
	}

	r.Tip, r.Unreviewed, r.Refused = tip, standing.Unreviewed, nil
	switch {
	case merged == None || merged.Commit == r.InForce.Commit:
	case merged.usable():
		f.putInForce(r, merged, standing.Merged)
	default:
		refusal := record.Errorf(record.CodeInvalid, record.Position{}, "commit %s is not applied, because its policy cannot be used", merged.Commit.Short())
		r.Refused = &Refusal{Commit: merged.Commit, Merged: standing.Merged, Problems: append(merged.Estate.Problems(), refusal)}
	}
	return nil
}

// standing says which of the commits up to the tip have been through a pull request.
func (f *Follower) standing(ctx context.Context, tip gitsync.Hash) (gitsync.Standing, error) {
	switch {
	case f.options.Forge == nil && f.options.RequireMergedPR:
		return gitsync.Standing{}, errors.New("a merged pull request is required, and there is no forge")
	case f.options.Forge == nil:
		return gitsync.Standing{Commit: tip}, nil
	}
	last, _ := f.lastInForce()
	standing, err := f.options.Repo.InForce(ctx, tip, last, f.options.Forge.MergedPull)
	if !f.options.RequireMergedPR {
		// The forge is then asked only so that merged pull requests hear their result.
		return gitsync.Standing{Commit: tip, Merged: standing.Merged}, nil
	}
	return standing, err
}

func (f *Follower) putInForce(r *Revision, next *Files, merged []gitsync.Pull) {
	r.Moved, r.Previous, r.Merged = true, r.InForce, merged
	if r.Previous == None {
		r.Previous = f.loadSaved(next)
	}
	last, lastPull := f.lastInForce()
	switch {
	case len(merged) > 0:
		r.Pull = merged[0].Number
	case next.Commit == last:
		r.Pull = lastPull
	default:
		r.Pull = 0
	}
	r.Needs = r.needsOf(next)
	r.InForce = next
}

// load parses a commit from the clone, unless it is one of the two that are loaded already. "" gives None.
func (f *Follower) load(commit gitsync.Hash, tip, inForce *Files) (*Files, error) {
	switch commit {
	case "":
		return None, nil
	case inForce.Commit:
		return inForce, nil
	case tip.Commit:
		return tip, nil
	}
	snapshot, err := f.options.Repo.Snapshot(commit)
	if err != nil {
		return nil, fmt.Errorf("cannot read commit %s: %w", commit.Short(), err)
	}
	if tip == None {
		return Parse(f.options.Dir, snapshot, inForce), nil
	}
	return Parse(f.options.Dir, snapshot, tip), nil
}

// loadSaved returns the commit that was in force before the restart, or None if the clone does not have it.
func (f *Follower) loadSaved(like *Files) *Files {
	commit, _ := f.lastInForce()
	saved, err := f.load(commit, like, None)
	if err != nil {
		return None
	}
	return saved
}

// Accept makes a revision that Poll returned the current one. From then on it is what the state saves.
func (f *Follower) Accept(r Revision) {
	f.mu.Lock()
	f.revision = r
	f.mu.Unlock()

	var unusable []record.Problem
	if r.Refused != nil {
		unusable = r.Refused.Problems
	}
	f.options.Faults.Set(policyFault, unusable)
	f.options.Faults.Set(pushesFault, directPushes(r.Unreviewed))
	if r.Moved {
		f.options.Faults.Set(providersFault, r.InForce.Estate.Policy.CheckProviders(f.options.Providers))
		f.options.Log.Info("commit in force", "commit", r.InForce.Commit.Short(), "zones", len(r.InForce.Estate.Zones))
	}
}

func directPushes(commits []gitsync.Commit) []record.Problem {
	if len(commits) == 0 {
		return nil
	}
	what := "commit " + commits[0].Hash.Short() + " is"
	if len(commits) > 1 {
		what = fmt.Sprintf("%d commits, up to %s, are", len(commits), commits[0].Hash.Short())
	}
	return []record.Problem{record.Warnf(record.CodeDirectPush, record.Position{},
		"%s not applied: no merged pull request produced it; it comes along with the next one that is merged", what)}
}

func (f *Follower) accepted() Revision {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.revision
}

// lastInForce returns the commit that was last in force, in this process or an earlier one, and its pull request.
func (f *Follower) lastInForce() (gitsync.Hash, int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.revision.InForce == None {
		return f.saved.commit, f.saved.pull
	}
	return f.revision.InForce.Commit, f.revision.Pull
}

// Capture implements state.Section.
func (f *Follower) Capture(s *state.State) { s.Commit, s.Pull = f.lastInForce() }

// Restore implements state.Section.
func (f *Follower) Restore(s state.State) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.saved.commit, f.saved.pull = s.Commit, s.Pull
}
