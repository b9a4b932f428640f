// Package causes works out why each change is made.
//
// A plan says only that a live set differs from the desired one, and it may be made long after what led to that: a write
// has failed, a freeze has ended, or the controller was down. So each target has a trail, which is saved with the state:
//
//   - its edits: the sets that a commit changed, for as long as they are not live as the files ask;
//   - a digest of what each source last gave, once that was live;
//   - the names that are pinned, until they are as desired again.
//
// A change has the first of these causes that fits: a plan id released it, its name was pinned, an edit lists it, or its
// source gives something new. If none fits, nothing that Zonegate follows has changed, so it undoes drift.
//
// For example, #7 changes www, and the WAN IP moves before the pass. An edit lists www, so that is the merge of #7. No edit
// lists home, which follows the WAN IP, and its digest differs, so that is the WAN. If someone later changes home by hand,
// its digest is the same, so that is drift.
package causes

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
)

// maxSteps bounds the merges of one poll that are told apart. What the older ones changed has no pull request.
const maxSteps = 50

// Origin is the cause of a change, and the pull request behind it, if there is one.
type Origin struct {
	Cause report.Cause
	state.PullLink
}

// Tracker keeps the trails. It is safe for concurrent use.
type Tracker struct {
	loadPair func(older, newer gitsync.Hash) (before, after *branch.Files)
	ledger   *approval.Ledger

	// mu guards all that follows. Each trail has its own lock, which may be taken while this one is held.
	mu     sync.Mutex
	trails map[reconcile.Target]*trail
	// approvals holds the pull request that added each plan id in the files.
	approvals map[string]state.PullLink
	// savedCommit is the commit in force of the saved state. It is "" if that is not known, or if its trails were cut.
	savedCommit gitsync.Hash
	// first is the first commit that this process put in force.
	first gitsync.Hash
}

// New returns a tracker with no trails. loadPair is branch.Follower.LoadPair.
func New(loadPair func(older, newer gitsync.Hash) (before, after *branch.Files), ledger *approval.Ledger) *Tracker {
	return &Tracker{loadPair: loadPair, ledger: ledger, trails: map[reconcile.Target]*trail{}, approvals: map[string]state.PullLink{}}
}

// step is what one pull request did to the files, or what commits with no known pull request did.
type step struct {
	before, after *branch.Files
	pull          state.PullLink
}

// stepsOf splits the way from the previous commit in force to the new one by pull request, oldest first.
func (t *Tracker) stepsOf(revision branch.Revision) []step {
	steps := []step{{before: revision.Previous, after: revision.InForce}}
	for i, merged := range revision.Merged {
		oldest := &steps[len(steps)-1]
		if i > 0 || merged.Commit != revision.InForce.Commit {
			files, _ := t.loadPair(merged.Commit, revision.InForce.Commit)
			if files == branch.None {
				oldest.pull = state.PullLink{} // it cannot be told from the merges before it
				break
			}
			if files.Estate.Policy == nil {
				continue // it was never in force, and comes along with the merge that mends it
			}
			oldest.before = files
			steps = append(steps, step{before: revision.Previous, after: files})
		}
		if i == maxSteps {
			break
		}
		steps[len(steps)-1].pull = state.PullLink{Number: merged.Number, URL: merged.URL}
	}
	slices.Reverse(steps)
	return steps
}

// Expect notes what a new commit in force changes. move is the number that its passes will have. It is called by the
// goroutine that polls, before the commit is saved.
func (t *Tracker) Expect(revision branch.Revision, move int, sources render.Sources) {
	steps, estate := t.stepsOf(revision), revision.InForce.Estate

	t.mu.Lock()
	// Without a saved state, the last merge may have been applied long ago, and earlier ones may never have been.
	guessed := t.first == "" && (t.savedCommit == "" || t.savedCommit != revision.Previous.Commit)
	if t.first == "" {
		t.first = revision.InForce.Commit
	}
	t.noteApprovals(steps, revision.InForce)
	trails := map[reconcile.Target]*trail{}
	for name, zone := range estate.Zones {
		for _, provider := range zone.Providers {
			id := reconcile.Target{Zone: name, Provider: provider}
			trails[id] = t.trailOf(id)
		}
	}
	t.trails = maps.Clone(trails)
	t.mu.Unlock()

	for id, trail := range trails {
		var edits []*edit
		for _, step := range steps {
			before, after := step.before.Estate.Zones[id.Zone], step.after.Estate.Zones[id.Zone]
			if after != nil && after != before {
				edits = append(edits, &edit{
					move: move, pull: step.pull, guessed: guessed, before: before, after: after, notedAt: time.Now(),
					sets: changedSets(before, after, id.Provider, sources),
				})
			}
		}
		if len(edits) > 1 {
			// What one merge changed and a later one changed back is no change.
			net := changedSets(revision.Previous.Estate.Zones[id.Zone], estate.Zones[id.Zone], id.Provider, sources)
			for _, edit := range edits {
				edit.keepOnly(net)
			}
		}
		trail.add(edits, guessed)
	}
}

// noteApprovals is called with the lock held.
func (t *Tracker) noteApprovals(steps []step, inForce *branch.Files) {
	for _, step := range steps {
		for _, added := range approval.AddedIDs(step.before.Estate, step.after.Estate) {
			t.approvals[added.ID] = step.pull
		}
	}
	listed := map[string]state.PullLink{}
	for _, added := range approval.AddedIDs(branch.None.Estate, inForce.Estate) {
		if pull := t.approvals[added.ID]; pull.Number != 0 {
			listed[added.ID] = pull
		}
	}
	t.approvals = listed
}

// trailOf is called with the lock held.
func (t *Tracker) trailOf(id reconcile.Target) *trail {
	if t.trails[id] == nil {
		t.trails[id] = &trail{target: id}
	}
	return t.trails[id]
}

// Record returns the origin of each change that a pass tried, and brings the target's trail up to date. It is called for
// each pass that knew the zone, before the ledger hears of it.
func (t *Tracker) Record(pass Pass) []Origin {
	t.mu.Lock()
	trail := t.trailOf(pass.Left.Target)
	t.mu.Unlock()
	origins := trail.record(pass)
	for i := range pass.Tried {
		if change := &pass.Tried[i]; change.Approved {
			origins[i] = Origin{Cause: report.CauseApproval, PullLink: t.approvedIn(t.ledger.IDThatReleased(change))}
		}
	}
	return origins
}

func (t *Tracker) approvedIn(id string) state.PullLink {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.approvals[id]
}

// Capture implements state.Section.
func (t *Tracker) Capture(s *state.State) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.Causes = state.Causes{Approvals: maps.Clone(t.approvals)}
	for _, trail := range t.trails {
		if saved := trail.saved.Load(); saved != nil && !saved.IsEmpty() {
			s.Causes.Trails = append(s.Causes.Trails, *saved)
		}
	}
}

// Restore implements state.Section.
func (t *Tracker) Restore(s state.State) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !s.Causes.Cut {
		t.savedCommit = s.Commit
	}
	// The state may be read late. If it has the commit that this process began with, it replaces what was guessed.
	if t.first != "" && t.first == t.savedCommit {
		for _, trail := range t.trails {
			trail.dropGuesses()
		}
	}
	if s.CommitTime.IsZero() {
		// The first release saved no commit time, and credited an approval under way to the pull request in force.
		for _, id := range s.Begun {
			t.approvals[id] = state.PullLink{Number: s.Pull}
		}
	}
	maps.Copy(t.approvals, s.Causes.Approvals)
	for _, saved := range s.Causes.Trails {
		t.trailOf(reconcile.Target{Zone: saved.Zone, Provider: saved.Provider}).restore(saved)
	}
}
