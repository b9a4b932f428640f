package review

import (
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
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
	// Busy is Previews.Busy. A result waits for a plan that is being posted, which would overwrite it.
	Busy func(number int) bool
	// Summary returns the current status, and Matched is approval.Ledger.Matched.
	Summary     func() reconcile.Summary
	Matched     func() (ids map[string]bool, decided bool)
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
	// expected lists the merged pull requests whose commit the Syncer has not begun on yet.
	expected []gitsync.Merged
	// before and after are the files without and with them.
	before, after *branch.Files
	// interrupted is true if the last process left a merge untold or failing.
	interrupted bool
	// refused is the last commit that could not be put in force.
	refused gitsync.Hash
}

// NewResults returns Results that follow no merge.
func NewResults(options ResultsOptions) *Results { return &Results{options: options, wake: wake.New()} }

// Wake asks Run to look for results that can be told.
func (r *Results) Wake() { r.wake.Send() }

// Expect notes the pull requests that a poll found merged. Those of a refused commit are told so, once. The
// commit that mends it brings them along, and replaces that result.
func (r *Results) Expect(revision branch.Revision) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if revision.Moved {
		r.expected = slices.Concat(revision.Merged, r.expected)
		r.before, r.after = revision.BeforeMerge, revision.InForce
	}
	if revision.Refused == nil {
		r.merges = slices.DeleteFunc(r.merges, func(m *merge) bool { return m.commit == "" })
	}
	if refusal := revision.Refused; refusal != nil && refusal.Commit != r.refused {
		r.refused = refusal.Commit
		m := newMerge("", refusal.Merged)
		m.refusal = refusal.Problems
		r.add(m)
	}
}

func (r *Results) add(m *merge) {
	r.merges = append(r.merges[max(0, len(r.merges)-maxMerges+1):], m)
	r.wake.Send()
}

// CommitChanged starts to follow the expected pull requests, now that the Syncer works from their commit.
func (r *Results) CommitChanged(move syncer.Move) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.merges {
		for _, id := range move.Dropped {
			delete(m.awaited, id)
		}
	}
	if len(r.expected) > 0 && r.options.Forge != nil {
		r.open(move)
	}
	r.expected, r.before, r.after = nil, nil, nil
	r.await(move.Released)
	r.wake.Send()
}

func (r *Results) open(move syncer.Move) {
	m := newMerge(move.Commit, r.expected)
	m.before, m.after, m.move = r.before, r.after, move.Number
	if len(m.pulls) == 1 && m.pulls[0].commit == "" && move.First {
		m.pulls[0].commit = move.Commit // it is from the saved state, which has only its number
	}
	m.beforeStart, m.resumed = move.First, move.First && r.interrupted
	for _, id := range move.Changed {
		m.awaited[id] = true
	}
	for _, earlier := range r.merges {
		if slices.ContainsFunc(move.Changed, func(id reconcile.Target) bool { return earlier.awaited[id] }) {
			earlier.with = append(earlier.with, m.numbers()...)
			m.with = append(m.with, earlier.numbers()...)
		}
	}
	r.add(m)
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
	for _, pull := range r.expected {
		s.Unreported = append(s.Unreported, pull.Number)
	}
	for _, m := range r.merges {
		if m.commit != "" {
			s.Unreported = append(s.Unreported, m.numbers()...)
		}
	}
}

// Restore implements state.Section.
func (r *Results) Restore(s state.State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, number := range s.Unreported {
		r.expected = append(r.expected, gitsync.Merged{Pull: gitsync.Pull{Number: number}})
	}
	r.interrupted = len(s.Unreported) > 0
}
