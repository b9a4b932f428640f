package review

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/approval"
	"github.com/zonegate/zonegate/reconcile/controller/internal/branch"
	"github.com/zonegate/zonegate/reconcile/controller/internal/sources"
	"github.com/zonegate/zonegate/reconcile/controller/internal/syncer"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// readTimeout is how long a provider may keep a plan waiting; after that its zones are shown as unread. A pull
	// request that was open at the start probably has a plan already, so it can wait longer.
	readTimeout        = time.Minute
	readTimeoutAtStart = 4 * time.Minute
	maxReads           = 4
)

// job is one pull request being planned. It plans the commit in force, the tip and the merge against the same
// live data. What only the merge has is the pull request's doing, and what the tip adds comes from direct pushes.
type job struct {
	previews *Previews
	batch    *batch
	review   *review
	subject  subject
	// seenAt, updatedAt and failures are the review's.
	seenAt, updatedAt time.Time
	failures          int
	base              base
	// old is what the posted plan was made from, or nil, and inputs is what this one is made from.
	old, inputs *planInputs

	// endTurn is nil unless it has a turn. Only then does it hold merged, tip and proposed; see turn.go.
	endTurn func()
	// merged is the pull request as merged onto the tip, and proposed is that parsed. Where reviews are required, proposed and
	// tip have only the parts that this merge can put in force.
	merged        gitsync.Snapshot
	tip, proposed *branch.Files
	// touched lists the zone files that it changes.
	touched []string
	// spent is as the ledger had it when the plan began.
	spent approval.Spent
	// views are the targets that are planned.
	views []syncer.View
	// preview is what there is to say, and concernsDNS is true if that deserves a comment.
	preview     report.Review
	concernsDNS bool
}

// run plans the pull request and posts the plan, unless the posted one is still right.
func (j *job) run(ctx context.Context) error {
	defer j.letGo()
	options := &j.previews.options
	j.carryOver()
	if !j.isNewHead() && !j.old.final && j.old.current(j.base, j.updatedAt, options) {
		j.inputs = j.old
		return nil
	}
	j.inputs = &planInputs{subject: j.subject}
	j.preview = report.Review{Owner: options.Owner, Head: j.subject.Commit, Offline: j.subject.fork && !options.ForkPlans}

	merge, err := j.trialMerge(ctx)
	if err != nil {
		return j.postWithoutPlan(ctx, err)
	}
	j.merged, j.touched, j.preview.Conflicts = merge.Snapshot, merge.Touched, merge.Conflicts
	j.concernsDNS = len(merge.Touched) > 0
	j.inputs.touchesZones = len(merge.Touched) > 0
	if !j.inputs.touchesZones {
		j.base = j.base.withoutDirectPushes()
	}
	j.inputs.content, j.inputs.shared = digestMerge(options.Dir, merge, j.base.Tip.Estate), j.base.sharedInputs()
	j.inputs.approvals = j.checkApprovals(ctx)
	j.carryOver() // more may have moved while it waited
	if j.postedPlanStands() {
		same := *j.old
		same.tip, same.approvals = j.inputs.tip, j.inputs.approvals
		j.inputs = &same
		return nil
	}

	if len(j.preview.Conflicts) == 0 {
		if err := j.plan(ctx); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if j.onlyTheProviderFailed() {
		// The posted plan is still the best that is known, and a passing outage should not cost two rounds of writes.
		return nil
	}
	return j.post(ctx)
}

// onlyTheProviderFailed reports whether the plan is incomplete, while a complete one of the same files is posted.
func (j *job) onlyTheProviderFailed() bool {
	return len(j.preview.Unread) > 0 && !j.isNewHead() && j.review.posted.complete && j.old.content == j.inputs.content &&
		j.old.approvals.same(j.inputs.approvals) && j.old.shared.equal(j.inputs.shared) && maps.Equal(j.old.zones, j.inputs.zones)
}

func (j *job) isNewHead() bool { return j.old == nil || j.old.subject != j.subject }

func (j *job) postedPlanStands() bool {
	return !j.isNewHead() && j.old.content == j.inputs.content && j.old.unchanged(j.base, &j.previews.options) &&
		j.old.approvals.same(j.inputs.approvals) && j.old.neighbours.sameOn(j.base.Tip.Estate, j.base.changedSince(j.old.tip))
}

func (j *job) plan(ctx context.Context) error {
	start := time.Now()
	if err := j.resume(ctx); err != nil {
		return err
	}
	j.spent = j.previews.options.Approvals.Spent()
	j.chooseZones()
	if j.preview.Offline {
		j.compareFiles()
	} else {
		needs := j.noteNeeds()
		j.waitFor(func() { j.readLive(ctx, needs) })
		if err := j.resume(ctx); err != nil {
			return err
		}
		j.comparePlans()
	}
	j.checkCodeOwners()
	j.preview.Touched, j.preview.Unreviewed = j.touched, j.base.Unreviewed
	j.noteAlong()
	j.preview.Problems = record.SortProblems(append(j.preview.Problems, j.inputs.approvals.problems...))
	j.preview.Policy = zones.DescribeChanges(j.base.InForce.Estate, j.proposed.Estate)
	j.preview.PolicySummary = zones.SummarizeChanges(j.base.InForce.Estate, j.proposed.Estate)
	j.preview.Locate = newLocator(j.previews.options.Forge, j.previews.options.Repo, j.proposed, j.subject.Commit, j.base.Tip.Commit)
	j.previews.options.Metrics.Reviewed(time.Since(start))
	return nil
}

// chooseZones picks the zones to plan: those that the merge would change, and those where the teams
// concerned have held changes, since a plan id covers all of a team's.
func (j *job) chooseZones() {
	in, inForce, merged := j.inputs, j.base.InForce.Estate, j.proposed.Estate
	in.zones, in.teams, in.targets = map[record.Name]zoneVersions{}, map[string]bool{}, map[reconcile.Target]targetInputs{}
	for name, zone := range merged.Zones {
		// A direct push keeps live sets as it has them only until the next merge, even one that withholds the push.
		endsPush := len(j.base.Unreviewed) > 0 && len(j.base.LaterZones(name)) > 0
		if versions := j.base.versionsOf(name); zone != versions.inForce || zone != j.tip.Estate.Zones[name] || endsPush {
			in.zones[name] = versions
			for team := range zone.Members {
				in.teams[team] = true
			}
		}
	}
	for name, team := range merged.Teams {
		if before := inForce.Teams[name]; before == nil || !slices.Equal(before.Approve, team.Approve) {
			in.teams[name] = true
		}
	}
	if merged.Policy != inForce.Policy {
		in.teams = nil
	}
	in.heldAt = j.previews.options.Approvals.HeldAt(in.teams)
	for _, id := range in.heldAt {
		if !j.preview.Offline && merged.Zones[id.Zone] != nil {
			in.zones[id.Zone] = j.base.versionsOf(id.Zone)
		}
	}

	for _, name := range slices.Sorted(maps.Keys(in.zones)) {
		zone := merged.Zones[name]
		for _, provider := range zone.Providers {
			if _, configured := j.previews.options.Targets.Limits(provider); configured && !zone.Disabled() {
				j.views = append(j.views, syncer.View{Target: reconcile.Target{Zone: name, Provider: provider}})
			}
		}
	}
}

// noteNeeds notes the sources that each planned target reads, and returns those of all.
func (j *job) noteNeeds() (all render.Needs) {
	for _, view := range j.views {
		var needs render.Needs
		needs.Add(j.proposed.Estate.Zones[view.Target.Zone])
		j.inputs.targets[view.Target] = targetInputs{needs: needs}
		all.Join(needs)
	}
	return all
}

// isFresh reports whether the passes' listing of a target is good for a new head: the last read succeeded, and the next
// resync is not overdue. The passes keep it current with their own writes, so it lacks only what others have written since.
func (j *job) isFresh(view syncer.View) bool {
	return view.Listing != nil && time.Since(view.ReadAt) <= j.previews.options.Resync
}

// readLive gathers the sources and the listings. It asks a provider only for a zone of which the passes have no listing
// or, for a new head, no fresh one. Such a read is shared with other pull requests and the passes.
func (j *job) readLive(ctx context.Context, needs render.Needs) {
	options, in := &j.previews.options, j.inputs
	options.Sources.Want(ctx, sources.Reader(j.subject.Name), needs)
	in.sources = options.Sources.Snapshot()

	since, timeout := j.seenAt, readTimeout
	if !j.isNewHead() {
		since = time.Now().Add(-options.Resync)
	} else if j.seenAt.IsZero() {
		timeout = readTimeoutAtStart
	}
	var reads errgroup.Group
	reads.SetLimit(maxReads)
	for i := range j.views {
		view := &j.views[i]
		*view = options.Targets.View(view.Target)
		in.targets[view.Target] = targetInputs{generation: view.Generation, needs: in.targets[view.Target].needs}
		if view.ReadErr != nil || j.isFresh(*view) || view.Listing != nil && !j.isNewHead() {
			continue
		}
		reads.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			view.Listing, view.ReadErr = options.Targets.List(ctx, view.Target, since)
			return nil
		})
	}
	_ = reads.Wait() // each view keeps its own error

	switch {
	case slices.ContainsFunc(j.views, func(view syncer.View) bool { return view.ReadErr != nil }):
		in.expires = time.Now().Add(min(syncer.MaxRetryPause, options.GitInterval))
	case slices.ContainsFunc(j.views, func(view syncer.View) bool { return view.Zone == nil }):
		in.expires = time.Now().Add(options.Resync)
	}
}
