package review

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/faults"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/reconcile/controller/internal/wake"
)

// maxMerges bounds the merges that are followed at once; the oldest is given up.
const maxMerges = 50

// ResultsOptions configures Results. Only Forge may be nil.
type ResultsOptions struct {
	Forge gitsync.Forge
	Repo  Snapshots
	// Busy is Previews.Busy. A result waits for a plan that is being posted, which would overwrite it.
	Busy func(number int) bool
	// Summary returns the current status, and Matched is approval.Ledger.Matched.
	Summary func() reconcile.Summary
	Matched func() approval.Matches
	// LoadPair is branch.Follower.LoadPair, and Providers names those of the configuration.
	LoadPair    func(older, newer gitsync.Hash) (before, after *branch.Files)
	Providers   []string
	GitInterval time.Duration
	// OnChange is called when there is something new to save. It must not block.
	OnChange func()
	Faults   *faults.Board
}

// Results follows each merge until its result can be told. If that is a failure that the Syncer retries, it
// goes on, and replaces the result when a retry works. It is safe for concurrent use.
type Results struct {
	options ResultsOptions
	wake    wake.Signal

	// mu guards all that follows, and the merges. It is never held across I/O or a call to another part.
	mu     sync.Mutex
	merges []*merge
	// restored lists the merges that the last process left untold or failing, until their files are loaded.
	restored []state.Merge
	// move is the Syncer's last, and inForce holds the files of the last revision.
	move    syncer.Move
	inForce *branch.Files
	// refused is the last commit that could not be put in force.
	refused gitsync.Hash
}

// NewResults returns Results that follow no merge.
func NewResults(options ResultsOptions) *Results {
	return &Results{options: options, wake: wake.New(), inForce: branch.None}
}

// Wake asks Run to look for results that can be told.
func (r *Results) Wake() { r.wake.Send() }

// Expect notes the pull requests that a poll found merged. Those of a refused commit are told so, once. The
// commit that mends it brings them along, and replaces that result.
func (r *Results) Expect(revision branch.Revision) {
	restored := r.loadRestored(revision)
	r.mu.Lock()
	defer r.mu.Unlock()
	if revision.InForce != branch.None {
		r.restored, r.inForce = nil, revision.InForce
	}
	for _, m := range restored {
		r.add(m)
		if r.move.Number > 0 {
			r.start(m) // the state was read late
		}
	}
	if len(revision.Merged) > 0 {
		m := newMerge(revision.InForce.Commit, revision.Merged)
		m.before, m.after, m.beforeStart = revision.BeforeMerge, revision.InForce, r.move.Number == 0
		r.add(m)
	}
	if revision.Refused == nil {
		r.merges = slices.DeleteFunc(r.merges, func(m *merge) bool { return m.commit == "" })
	}
	if refusal := revision.Refused; refusal != nil && refusal.Commit != r.refused {
		r.refused = refusal.Commit
		m := newMerge("", refusal.Merged)
		m.problems = refusal.Problems
		r.add(m)
	}
}

func (r *Results) add(m *merge) {
	r.merges = append(r.merges[max(0, len(r.merges)-maxMerges+1):], m)
	r.wake.Send()
}

// loadRestored rebuilds the merges of the saved state, once a commit is in force. For files that the clone lacks, it takes
// those of the revision.
func (r *Results) loadRestored(revision branch.Revision) (merges []*merge) {
	r.mu.Lock()
	restored := r.restored
	r.mu.Unlock()
	if revision.InForce == branch.None || r.options.Forge == nil {
		return nil
	}
	for _, saved := range restored {
		var pulls []gitsync.Merged
		for _, pull := range saved.Pulls {
			pulls = append(pulls, gitsync.Merged{Pull: gitsync.Pull{Number: pull.Number}, Commit: pull.Commit})
		}
		m := newMerge(cmp.Or(saved.Commit, revision.InForce.Commit), pulls)
		m.before, m.after = r.options.LoadPair(saved.Before, saved.Commit)
		m.beforeStart, m.resumed = true, true
		if m.after == branch.None {
			m.before, m.after = branch.None, revision.InForce
		}
		merges = append(merges, m)
	}
	return merges
}

// CommitChanged starts to follow the expected merges, now that the Syncer works from their commit.
func (r *Results) CommitChanged(move syncer.Move) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.move = move
	for _, m := range r.merges {
		if m.isStarted() {
			m.keepOnly(move.Targets)
		} else {
			r.start(m)
		}
	}
	r.await(move.Released)
	r.wake.Send()
}

// start makes a merge wait for a pass on each target whose zone it changed. After a restart, nothing says where its plan
// ids had released changes, so it also waits wherever they may have.
func (r *Results) start(m *merge) {
	m.move = r.move.Number
	var approved []approval.Added
	if m.resumed && m.before != branch.None {
		approved = approval.AddedIDs(m.before.Estate, m.after.Estate)
	}
	for _, id := range r.move.Targets {
		zone := m.after.Estate.Zones[id.Zone]
		mayBeReleased := zone != nil && slices.ContainsFunc(approved, func(added approval.Added) bool {
			_, isMember := zone.Members[added.Team]
			return isMember || added.Team == ""
		})
		if zone != m.before.Estate.Zones[id.Zone] || mayBeReleased {
			m.awaited[id] = true
		}
	}
	for _, earlier := range r.merges {
		sharesPass := func(id reconcile.Target) bool { return m.awaited[id] && earlier.awaited[id] }
		if earlier != m && len(earlier.awaited) > 0 && slices.ContainsFunc(r.move.Targets, sharesPass) {
			earlier.with = append(earlier.with, m.numbers()...)
			m.with = append(m.with, earlier.numbers()...)
		}
	}
}

// await makes the merges that have not been told wait for the targets that an approval has released.
func (r *Results) await(released []reconcile.Target) {
	for _, m := range r.merges {
		for _, id := range released {
			if !m.told && m.commit != "" {
				m.awaited[id] = true
			}
		}
	}
}

// Passed gives the report of a pass to the merges that wait for it.
func (r *Results) Passed(pass syncer.PassReport) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.merges {
		m.record(pass)
	}
	r.await(pass.Released)
	r.wake.Send()
}

// Capture implements state.Section. A refused merge is left out, since a restart learns of it from Git again.
func (r *Results) Capture(s *state.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.Unreported = slices.Clone(r.restored)
	for _, m := range r.merges {
		if m.commit == "" {
			continue
		}
		saved := state.Merge{Before: m.before.Commit, Commit: m.commit}
		for _, pull := range m.pulls {
			saved.Pulls = append(saved.Pulls, state.Pull{Number: pull.number, Commit: pull.commit})
		}
		s.Unreported = append(s.Unreported, saved)
	}
}

// Restore implements state.Section.
func (r *Results) Restore(s state.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.restored = s.Unreported
}
