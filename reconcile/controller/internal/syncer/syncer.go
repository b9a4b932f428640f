// Package syncer keeps each target, which is one zone at one provider, equal to the commit in force. It is
// the only part of the controller that writes DNS, and it owns the zones' listings, which the others share.
//
// A target gets a pass when a commit changes its zone, when a source that it reads changes, when an approval
// releases its changes, and at each resync. pass.go shows a whole pass; queue.go decides when one runs.
package syncer

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/causes"
	"github.com/zonegate/zonegate/reconcile/controller/internal/state"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// Options configures a Syncer. Every field is required.
type Options struct {
	Owner               string
	Providers           map[string]provider.Provider
	Resync, DeleteAfter time.Duration
	// Sources returns the current snapshot.
	Sources func() render.Sources
	Ledger  *approval.Ledger
	// LoadPair is branch.Follower.LoadPair.
	LoadPair func(older, newer gitsync.Hash) (before, after *branch.Files)
	// Save saves the controller's state.
	Save func(context.Context)

	// OnMove and OnPass are called in the order in which things happened, with the Syncer's lock held. They
	// must not block or call the Syncer.
	OnMove func(Move)
	OnPass func(PassReport)
	// OnApply is told of each pass that wrote, once for each cause, with the changes that it tried. It must not block.
	OnApply func(report.Apply, []reconcile.Change)

	Redact  func(string) string
	Metrics *metrics.Metrics
	Log     *slog.Logger
}

// Syncer is safe for concurrent use.
type Syncer struct {
	options Options
	clients map[string]*client
	causes  *causes.Tracker

	// mu guards all that follows, and the targets. It is never held across I/O.
	mu       sync.Mutex
	revision branch.Revision
	// expected is the estate that is in force, or is about to be.
	expected *zones.Estate
	// moves counts the commits that have been put in force.
	moves int
	// first is the first of them.
	first   gitsync.Hash
	sources render.Sources
	targets map[reconcile.Target]*target
	// memories holds what each target's last plan put off. Before the first commit is in force, it holds what was saved.
	memories map[reconcile.Target]reconcile.Memory
	// restored is false until the saved memories are known. loss is what they lack, until there are targets to give it to.
	restored bool
	loss     reconcile.Loss
	// reads holds the newest read of each target, which others may share.
	reads map[reconcile.Target]*sharedRead
	// progressAt is when a target was last added, or was listed after having no listing.
	progressAt time.Time
	// recoveredAt is when each provider last listed a target whose read had failed.
	recoveredAt map[string]time.Time
	// probedAt is when List last asked each provider again for a zone that it had refused.
	probedAt map[string]time.Time
	// streaks says how many zones in a row each provider has refused.
	streaks map[string]streak
	// queues is nil except during Run and Drain.
	queues *queues
}

// target is the Syncer's record of one zone at one provider.
type target struct {
	reconcile.Target
	// zone is as the commit in force has it, and needs lists the sources that it reads. zone is nil if the policy
	// has dropped the target, which is then kept only until its running pass has ended.
	zone  *zones.Zone
	later []*zones.Zone
	needs *render.Needs
	// changes rises whenever the inputs of its plan change, so that a running pass can notice.
	changes int

	// request is the pass that has been asked for and has not begun. due is when the next resync or retry is.
	request request
	// sourcesMoved is true if a source has changed since it was last planned.
	sourcesMoved bool
	// awaitsCount lists the teams whose deletions here wait for the first listings of their other zones.
	awaitsCount []string
	due         time.Time
	running     bool
	// failures counts the failed passes in a row.
	failures int
	refusal  refusal

	last LastPass
	// endedAt is when its last pass ended.
	endedAt time.Time
	// tally gives what the guard counts here under the newest inputs. It is nil after those have changed.
	tally func() reconcile.Tally
	// yieldedAt is when the last pass made way for another, and zero if it did not.
	yieldedAt time.Time
	// unconfirmedAt is when a pass last wrote something that its read-back did not show.
	unconfirmedAt time.Time

	// The rest belongs to the running pass.
	retries retries
	// pending holds the writes that the last pass did not see listed.
	pending reconcile.PendingWrites
	// recent also holds the writes that only a read of their names has shown. The listing of the zone may be later than that.
	recent reconcile.PendingWrites
	// baseline is what the last step left for the next, or nil.
	baseline *reconcile.Baseline
	// readFor is the zone of the last pass that read all that its plan needed.
	readFor *zones.Zone
}

// New returns a syncer with no targets.
func New(options Options) *Syncer {
	s := &Syncer{
		options:     options,
		causes:      causes.New(options.LoadPair, options.Ledger),
		clients:     map[string]*client{},
		revision:    branch.Revision{InForce: branch.None, Tip: branch.None},
		targets:     map[reconcile.Target]*target{},
		memories:    map[reconcile.Target]reconcile.Memory{},
		recoveredAt: map[string]time.Time{},
		probedAt:    map[string]time.Time{},
		streaks:     map[string]streak{},
		reads:       map[reconcile.Target]*sharedRead{},
	}
	for name, p := range options.Providers {
		s.clients[name] = &client{name: name, provider: p, metrics: options.Metrics, redact: options.Redact}
	}
	return s
}

// Move says that the Syncer has begun to work from another commit.
type Move struct {
	// Number counts the moves of this process, from 1.
	Number int
	// First is true for the first commit of this process.
	First bool
	// Targets lists all the targets that it has.
	Targets []reconcile.Target
	// Released lists the targets at which it approves held changes.
	Released []reconcile.Target
}

// Expect notes which sets each of a revision's pull requests changes, and which grants and records it removes. It is
// called before that revision is saved, since after a restart nothing else could say.
func (s *Syncer) Expect(revision branch.Revision) {
	move, sources := s.expectRemovals(revision)
	s.causes.Expect(revision, move, sources)
}

// expectRemovals notes the removals in the memories. It returns the number that the revision's Move will have, and the sources.
func (s *Syncer) expectRemovals(revision branch.Revision) (move int, sources render.Sources) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expected = revision.InForce.Estate
	holds := s.holdsByZone()
	for name, zone := range s.expected.Zones {
		for _, provider := range zone.Providers {
			id := reconcile.Target{Zone: name, Provider: provider}
			memory, known := s.memories[id]
			if !known {
				memory.Loss, memory.Guarded = s.loss, holds[name]
			}
			if s.targets[id] == nil && memory.Zone == nil {
				memory.Zone = revision.Previous.Estate.Zones[name]
			}
			// A pass that is still running may be writing the sets of a newer zone than the memory has.
			if t := s.targets[id]; t != nil && t.zone != nil && t.zone != memory.Zone {
				planned := memory.Zone
				memory.Zone = t.zone
				memory = memory.Expecting(zone, provider)
				memory.Zone = planned
			}
			s.memories[id] = memory.Expecting(zone, provider)
		}
	}
	s.loss = reconcile.NoLoss
	return s.moves + 1, s.sources
}

// Follow makes a revision the one to work from, and asks for a pass on each target that it changes.
func (s *Syncer) Follow(revision branch.Revision) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if revision.Moved {
		s.moves++
		s.first = cmp.Or(s.first, revision.InForce.Commit)
	}
	move := Move{Number: s.moves, First: s.revision.InForce == branch.None}
	verified := s.revision.Unverified() && !revision.Unverified()
	previous := revision.Previous
	revision.Previous, revision.BeforeMerge = branch.None, branch.None // they need not stay in memory
	s.revision = revision
	inForce := s.targetsOf(revision.InForce.Estate)

	for id, t := range s.targets {
		if inForce[id] == nil && t.zone != nil {
			s.drop(t)
		}
	}
	// A target that leaves the policy keeps its holds, in case it comes back.
	maps.DeleteFunc(s.memories, func(id reconcile.Target, memory reconcile.Memory) bool {
		zone := revision.InForce.Estate.Zones[id.Zone]
		return (zone == nil || !slices.Contains(zone.Providers, id.Provider)) && len(memory.Guarded) == 0
	})

	move.Targets = slices.SortedFunc(maps.Keys(inForce), reconcile.Target.Compare)
	for _, id := range move.Targets {
		zone, later := inForce[id], revision.LaterZones(id.Zone)
		t := s.targets[id]
		if t == nil {
			t = s.add(id)
		}
		changed := zone != t.zone && (!move.First || zone != previous.Estate.Zones[id.Zone])
		switch {
		case move.First && (!changed || previous == branch.None):
			// At the start, the zones that no new merge has changed are read at the pace of a resync.
		case changed:
			s.ask(t, recheck)
		case verified || !slices.Equal(later, t.later):
			s.ask(t, replan)
		}
		t.zone, t.later, t.needs = zone, later, revision.Needs.ByZone[id.Zone]
	}

	if revision.Moved {
		move.Released = s.options.Ledger.Follow(revision.InForce.Estate, inForce)
		s.askAll(move.Released, reread)
		s.options.OnMove(move)
	}
}

// targetsOf returns the zone of each target that has a provider, and a team that is not Disabled.
func (s *Syncer) targetsOf(estate *zones.Estate) map[reconcile.Target]*zones.Zone {
	targets := make(map[reconcile.Target]*zones.Zone, len(estate.Zones))
	for name, zone := range estate.Zones {
		for _, provider := range zone.Providers {
			if s.clients[provider] != nil && !zone.Disabled() {
				targets[reconcile.Target{Zone: name, Provider: provider}] = zone
			}
		}
	}
	return targets
}

// add starts on a target, which is due at once.
func (s *Syncer) add(id reconcile.Target) *target {
	t := &target{Target: id}
	s.targets[id], s.progressAt = t, time.Now()
	s.enqueue(t)
	return t
}

func (s *Syncer) drop(t *target) {
	t.zone = nil
	t.changes++
	delete(s.reads, t.Target)
	if !t.running {
		delete(s.targets, t.Target)
	}
}

// SourcesChanged takes a new snapshot, and asks for a pass on each target that reads something that has changed.
func (s *Syncer) SourcesChanged() {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.sources
	s.sources = s.options.Sources()
	moved := s.targetsInOrder(func(t *target) bool { return t.needs.Differ(before, s.sources) })
	for _, t := range moved {
		s.askToFollowSources(t)
	}
}

// memoryOf returns what a plan of the target starts from.
func (s *Syncer) memoryOf(id reconcile.Target) reconcile.Memory {
	memory, known := s.memories[id]
	if !known {
		memory.Guarded = s.holdsByZone()[id.Zone]
	}
	memory.Incomplete = !s.restored
	return memory
}

// holdsByZone joins the holds at all of each zone's providers. A new target starts with those, since it may be an old one
// whose provider was renamed.
func (s *Syncer) holdsByZone() map[record.Name]map[record.Key]reconcile.GuardRule {
	holds := map[record.Name]map[record.Key]reconcile.GuardRule{}
	for id, memory := range s.memories {
		for key, rule := range memory.Guarded {
			if holds[id.Zone] == nil {
				holds[id.Zone] = map[record.Key]reconcile.GuardRule{}
			}
			// Where the providers' rules differ, any will do, as long as it is the same one each time.
			holds[id.Zone][key] = max(holds[id.Zone][key], rule)
		}
	}
	return holds
}

// remember keeps what a plan put off.
func (s *Syncer) remember(t *target, memory reconcile.Memory) {
	if t.zone == nil {
		return
	}
	if next := s.expected.Zones[t.Zone]; next != nil {
		memory = memory.Expecting(next, t.Provider) // a commit may have come during the pass
	}
	if memory.Incomplete && s.restored {
		memory = memory.Join(s.memories[t.Target]) // the saved state was read during the pass
	}
	if !memory.Equal(s.memoryOf(t.Target)) {
		t.last.Generation++
	}
	s.memories[t.Target] = memory
}

// Capture implements state.Section.
func (s *Syncer) Capture(saved *state.State) {
	s.causes.Capture(saved)
	s.mu.Lock()
	defer s.mu.Unlock()
	saved.Memories, saved.Loss = maps.Clone(s.memories), s.loss
}

// Restore implements state.Section.
func (s *Syncer) Restore(saved state.State) {
	s.causes.Restore(saved)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.restored = true
	if s.first != "" && s.first != saved.Commit {
		// It is read late, and is older than the start. Another process may have held deletions that it could not save.
		saved.Loss = cmp.Or(saved.Loss, reconcile.AllLost)
	}
	if s.revision.InForce == branch.None {
		s.loss = saved.Loss
	}
	for id, memory := range s.memories {
		s.memories[id] = memory.Join(reconcile.Memory{Loss: saved.Loss})
	}
	for id, memory := range saved.Memories {
		memory.Loss = cmp.Or(memory.Loss, saved.Loss)
		s.memories[id] = s.memories[id].Join(memory)
	}
	for _, t := range s.targetsInOrder(everyTarget) {
		t.last.Generation++
		s.ask(t, replan)
	}
}
