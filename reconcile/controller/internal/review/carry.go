package review

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"weak"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones/record"
)

// Addresses move all day, and most moves mean nothing to most pull requests. So a plan is carried over a change of the sources
// or of a listing, if all of this holds at the target:
//
//   - Only addresses have moved (moves.go), and none within the pull request's footprint (footprint.go).
//   - The last pass leaves the same work and the same problems as the plan found for the commit in force. Those are the
//     pending changes, the pins and what the plan ids cover.
//   - The memory is the same, and with it all that the guard remembers.
//
// For example, home follows the WAN IP. One pull request adds blog, and another makes shop follow the WAN IP too. The address
// changes and home is written. The first plan is carried over, and the second is made again. After any other change, such
// as a set that comes or goes, both are made again.

// targetInputs is what a plan read at one target.
type targetInputs struct {
	// generation is the syncer's, and needs lists the sources that the merged zone reads.
	generation int
	needs      render.Needs
	// backdrop is nil if the plan cannot be carried over any change here.
	backdrop *backdrop
	// carriedOn is the plan of the pass that it was last carried over, if any. That pass may have been older than the sources,
	// so the next one has to be compared too.
	carriedOn weak.Pointer[reconcile.Plan]
}

// backdrop is a target as a plan found it. It is never modified.
type backdrop struct {
	listing *syncer.Listing
	memory  reconcile.Memory
	// work is a digest of the plan of the commit in force.
	work      [sha256.Size]byte
	footprint footprint
}

func (t targetInputs) unchanged(view syncer.View, before, now render.Sources) bool {
	wasCarried := t.carriedOn != weak.Pointer[reconcile.Plan]{}
	return view.Generation == t.generation && !t.needs.Differ(before, now) && (!wasCarried || t.carriedOn == weak.Make(view.Plan))
}

// noteBackdrops is given the plans of the commit in force, once the preview is complete.
func (j *job) noteBackdrops(inForce []*reconcile.Plan) {
	for _, view := range j.views {
		versions := j.inputs.zones[view.Target.Zone]
		i := slices.IndexFunc(inForce, func(plan *reconcile.Plan) bool { return plan.Target == view.Target })
		if i < 0 || view.ReadErr != nil || versions.inForce != versions.tip {
			continue
		}
		if footprint, bounded := footprintOf(versions.inForce, j.proposed.Estate.Zones[view.Target.Zone], &j.preview); bounded {
			target := j.inputs.targets[view.Target]
			target.backdrop = j.newBackdrop(view, inForce[i], footprint)
			j.inputs.targets[view.Target] = target
		}
	}
}

func (j *job) newBackdrop(view syncer.View, inForce *reconcile.Plan, footprint footprint) *backdrop {
	view.Memory.Zone = nil // it is not compared, and need not stay in memory
	return &backdrop{listing: view.Listing, memory: view.Memory, work: j.batch.digestWork(inForce), footprint: footprint}
}

// carryOver brings what the posted plan was made from up to date, if the sources and the listings have changed only in ways
// that cannot show in it.
func (j *job) carryOver() {
	options := &j.previews.options
	if j.isNewHead() || j.old.final || !j.old.sameFiles(j.base) {
		return
	}
	carried := *j.old
	carried.sources, carried.targets = options.Sources.Snapshot(), make(map[reconcile.Target]targetInputs, len(j.old.targets))
	for id, target := range j.old.targets {
		view := options.Targets.View(id)
		if !target.unchanged(view, j.old.sources, carried.sources) {
			if !j.mayCarryOver(target, view, carried.sources) {
				return
			}
			backdrop := *target.backdrop
			backdrop.listing = view.Listing
			target.generation, target.backdrop, target.carriedOn = view.Generation, &backdrop, weak.Make(view.Plan)
		}
		carried.targets[id] = target
	}
	j.old = &carried
}

func (j *job) mayCarryOver(target targetInputs, view syncer.View, sources render.Sources) bool {
	was := target.backdrop
	if was == nil || view.Listing == nil || !was.memory.Same(view.Memory) || was.work != j.batch.digestWork(view.Plan) {
		return false
	}
	limits, _ := j.previews.options.Targets.Limits(view.Provider)
	if j.batch.movesInListing(view.Target, &limits, was.listing, view.Listing).mayReach(was.footprint.names) {
		return false
	}
	if !target.needs.Differ(j.old.sources, sources) {
		return true
	}
	zone := j.old.zones[view.Target.Zone].inForce
	change := sourceChange{before: j.old.sources, after: sources, provider: view.Provider, public: limits.Public}
	inForce := j.batch.movesInSources(zone, change)
	if inForce.mayReach(was.footprint.names) {
		return false
	}
	own, _ := change.movesIn(was.footprint.excerpt(zone, inForce.discovered))
	return !own.mayReach(was.footprint.names)
}

// digestedPlan is a plan and the digest of its work.
type digestedPlan struct {
	plan   *reconcile.Plan
	digest [sha256.Size]byte
}

// digestWork digests all that a plan of the commit in force can lend to a pull request's comment.
func (b *batch) digestWork(plan *reconcile.Plan) [sha256.Size]byte {
	fits := func(known digestedPlan) bool { return known.plan == plan }
	return b.work.get(plan.Target, fits, func() digestedPlan {
		digest := sha256.New()
		for i := range plan.Changes {
			change := &plan.Changes[i]
			fmt.Fprintf(digest, "%s %q %q %t\n", change.Fingerprint(), change.Hold, change.From, change.Approved)
		}
		for _, problem := range record.SortProblems(plan.Problems) {
			fmt.Fprintf(digest, "%#v\n", problem)
		}
		fmt.Fprintf(digest, "%q %d", plan.Lingering, plan.ReplanAt().Unix())
		return digestedPlan{plan: plan, digest: [sha256.Size]byte(digest.Sum(nil))}
	}).digest
}
