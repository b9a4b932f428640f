// Package branch turns Git and the forge into a Revision: what is in force, the tip, and what was merged.
// gate.go says how the commit in force is chosen. If Git or the forge cannot be asked it stays, also across a restart.
package branch

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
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

// quickPolls is how often Git is read again soon, after a fault or an answer that may be early.
const quickPolls = 6

// unsettledPause is the longest pause between polls while plans wait for the forge to settle.
const unsettledPause = 2 * time.Second

var (
	gitFault       = faults.Part{Name: "branch", Code: record.CodeGitUnavailable, Severity: record.Error}
	policyFault    = faults.Part{Name: "policy"}
	pushesFault    = faults.Part{Name: "direct pushes"}
	withheldFault  = faults.Part{Name: "reviews"}
	providersFault = faults.Part{Name: "providers"}
)

// Repository is the part of controller.Repository that reads the branch.
type Repository interface {
	Fetch(ctx context.Context) (gitsync.Hash, error)
	FetchRefs(ctx context.Context, refs []gitsync.Ref) error
	Merge(tip, head gitsync.Hash) (gitsync.Merge, error)
	Snapshot(commit gitsync.Hash) (gitsync.Snapshot, error)
	InForce(ctx context.Context, tip, last gitsync.Hash, mergedPull func(context.Context, gitsync.Hash) (*gitsync.Pull, error)) (gitsync.Standing, error)
}

// Options configures a Follower. Only Forge may be nil.
type Options struct {
	Dir             string
	Repo            Repository
	Forge           gitsync.Forge
	RequireMergedPR bool
	// RequireReview needs a Forge that is a gitsync.ReviewReader, and a Repo that is a gitsync.History.
	RequireReview bool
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

	// These belong to the goroutine that polls. gate is nil if the repository is no gitsync.History, and vetter
	// is nil unless reviews are required and can be read.
	gate           *gate
	vetter         *vetter
	loader         loader
	unsettledSince time.Time
	// restored holds the files of the saved state during one poll, so that they are one pointer.
	restored *Files

	mu       sync.Mutex
	revision Revision
	// saved is the commit in force, savedPull is its pull request, packed holds its files, and withheld lists the parts
	// that are not the commit's. Until this process has put a commit in force, they are those of the saved state.
	saved     position
	savedPull int
	packed    *state.PackedFiles
	withheld  []state.Withheld
}

// New returns a follower with no commit in force.
func New(options Options) *Follower {
	f := &Follower{
		options:  options,
		wake:     wake.New(),
		loader:   loader{dir: options.Dir, repo: options.Repo, loaded: map[gitsync.Hash]*Files{}, like: None},
		revision: Revision{InForce: None, Tip: None},
	}
	if history, ok := options.Repo.(gitsync.History); ok {
		f.gate = &gate{dir: options.Dir, history: history, answers: newAnswers(options.Forge), listsAll: options.RequireReview}
	}
	reviews, readsReviews := options.Forge.(gitsync.ReviewReader)
	if options.RequireReview && readsReviews && f.gate != nil {
		f.vetter = &vetter{dir: options.Dir, repo: options.Repo, forge: options.Forge, reviews: reviews, gate: f.gate, loader: &f.loader}
	}
	return f
}

// Wake asks Run for a poll now.
func (f *Follower) Wake() { f.wake.Send() }

// Run calls poll at each interval and on Wake, until ctx ends. It polls sooner after a failure, and while there are
// unreviewed commits, since just after a merge the forge may not yet link the commit to its pull request.
func (f *Follower) Run(ctx context.Context, poll func(context.Context) Revision) {
	soon := delay.BackOff{First: 500 * time.Millisecond, Max: f.options.Interval}
	var newestUnreviewed gitsync.Hash
	quick := 0
	for {
		revision := poll(ctx)
		if len(revision.Unreviewed) > 0 && revision.Unreviewed[0].Hash != newestUnreviewed {
			quick, newestUnreviewed = 0, revision.Unreviewed[0].Hash
		}
		pause := f.options.Interval
		switch {
		case !revision.Stale && len(revision.Unreviewed) == 0:
			quick = 0
		case quick < quickPolls:
			quick++
			pause = soon.After(quick)
		}
		if revision.Unsettled && !revision.Stale {
			pause = min(pause, unsettledPause)
		}
		if !f.wake.Wait(ctx, pause) {
			return
		}
	}
}

// PollUntilSettled is for a caller that does not use Run. It calls poll, and again for as long as the revision is Unsettled.
func PollUntilSettled(ctx context.Context, poll func(context.Context) Revision) {
	for ctx.Err() == nil {
		revision := poll(ctx)
		if !revision.Unsettled || revision.Stale {
			return
		}
		_ = delay.Sleep(ctx, unsettledPause) // the loop notices the end of ctx
	}
}

// Accept makes a revision that Poll returned the current one. From then on it is what the state saves.
func (f *Follower) Accept(r Revision) {
	if r.Moved {
		f.noteInForce(r)
	}
	var unusable []record.Problem
	if r.Refused != nil {
		unusable = r.Refused.Problems
	}
	if last, _ := f.lastInForce(); r.InForce == None && !r.Stale && last.commit != "" {
		unusable = append(slices.Clone(unusable), record.Errorf(record.CodeGitUnavailable, record.Position{},
			"commit %s was in force, and the repository no longer has it; merge a pull request that changes the zone files", last.commit.Short()))
	}
	f.options.Faults.Set(policyFault, unusable)
	f.options.Faults.Set(withheldFault, r.InForce.withheldWarnings(gitsync.LinksOf(f.options.Forge)))
	f.options.Faults.Set(pushesFault, directPushes(r.directPushes))

	r.Previous, r.BeforeMerge = None, None // they need not stay in memory
	f.mu.Lock()
	defer f.mu.Unlock()
	f.revision = r
}

// noteInForce makes a new commit in force ready to be saved.
func (f *Follower) noteInForce(r Revision) {
	f.mu.Lock()
	saved, earlier := f.saved, f.packed
	f.mu.Unlock()
	if saved.commit != r.InForce.Commit || saved.time.IsZero() {
		saved = position{commit: r.InForce.Commit, time: f.timeOf(r.InForce.Commit)}
	}
	packed := state.Pack(gitsync.Snapshot{Files: r.InForce.zoneFiles, CodeOwners: r.InForce.CodeOwners}, earlier)
	if packed.TooLarge && (earlier == nil || !earlier.TooLarge) {
		f.options.Log.Warn("the zone files are too large to keep with the state, so a new process needs Git to start", "limit", state.MaxFilesSize)
	}
	f.options.Faults.Set(providersFault, r.InForce.Estate.Policy.CheckProviders(f.options.Providers))
	f.options.Log.Info("commit in force", "commit", r.InForce.Commit.Short(), "zones", len(r.InForce.Estate.Zones))

	f.mu.Lock()
	defer f.mu.Unlock()
	f.saved, f.savedPull, f.packed = saved, r.Pull, packed
	f.withheld = r.InForce.withheld
}

// timeOf returns the zero time if it is not known.
func (f *Follower) timeOf(commit gitsync.Hash) time.Time {
	if f.gate == nil {
		return time.Time{}
	}
	link, _ := f.gate.history.Link(commit)
	return link.Time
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
		"%s not applied: no merged pull request produced it; it comes along with the next one that changes the zone files", what)}
}

func (f *Follower) accepted() Revision {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.revision
}

// lastInForce returns the commit that was last in force, in this process or an earlier one, and its pull request.
func (f *Follower) lastInForce() (position, int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.saved, f.savedPull
}

// Capture implements state.Section.
func (f *Follower) Capture(s *state.State) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s.Commit, s.CommitTime, s.Pull, s.Files = f.saved.commit, f.saved.time, f.savedPull, f.packed
	s.Withheld = f.withheld
}

// Restore implements state.Section. If the state is read late, the commit that this process has found stays in force.
func (f *Follower) Restore(s state.State) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.revision.InForce == None {
		f.saved, f.savedPull, f.packed = position{commit: s.Commit, time: s.CommitTime}, s.Pull, s.Files
		f.withheld = s.Withheld
	}
}
