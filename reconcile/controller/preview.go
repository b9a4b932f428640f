package controller

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/codeowners"
	"github.com/zonegate/zonegate/zones/record"
)

// lookTimeout is how long a provider may keep a plan waiting; after that its zones are shown as unread.
const lookTimeout = time.Minute

// preview is one pull request being planned. It plans the commit in force, the tip and the merge
// against the same live data, so that their differences are the direct pushes' and the pull request's.
type preview struct {
	*basis
	force, branch, merged *version
	touched               []string
	offline               bool
	spent                 map[string]bool
	views                 []*view
}

// view is one target as a preview sees it. It can read, and cannot write.
type view struct {
	reconcile.Target
	reader reader
	live   *listing
	err    error
	waits  waits
}

// prepareReview plans a pull request. It returns no review if the posted one still holds.
func (c *Controller) prepareReview(ctx context.Context, r *review, s subject, old *basis) (*report.Review, *basis, error) {
	c.mu.Lock()
	p := &preview{
		force: c.force.orEmpty(), branch: c.tip, offline: s.fork && !c.options.ForkPlans, spent: c.approvals.spentIDs(),
		basis: &basis{subject: s, tip: c.tip.commit, ground: c.ground()},
	}
	holds, move := old != nil && old.subject == s && c.stillHolds(old), c.move
	c.mu.Unlock()
	holds = holds && old.neighbours.sameOn(p.branch.estate, move.since(old.tip))

	reviewed := &report.Review{Owner: c.options.Owner, Head: s.Commit, Offline: p.offline}
	merge, err := c.options.Repo.Merge(p.tip, s.Commit)
	if errors.Is(err, gitsync.ErrUnmergeable) {
		p.touches = true
		reviewed.Problems = []record.Problem{record.Errorf(record.CodeMergeConflict, record.Position{}, "%v", err)}
		return reviewed, p.basis, nil
	} else if err != nil {
		return nil, nil, err
	}
	p.touched, p.touches, p.content = merge.Touched, len(merge.Touched) > 0, digestMerge(merge)
	if holds && old.content == p.content {
		moved := *old
		moved.tip = p.tip
		return nil, &moved, nil
	}
	if reviewed.Conflicts = merge.Conflicts; len(merge.Conflicts) > 0 {
		return reviewed, p.basis, nil
	}

	start := time.Now()
	c.parsing <- struct{}{}
	p.merged = c.parse(merge.Snapshot, p.branch.estate)
	<-c.parsing
	c.scope(p, r)
	if p.offline {
		c.compareFiles(p, reviewed)
	} else {
		c.look(ctx, p, old == nil || old.subject != s)
		c.comparePlans(p, reviewed)
	}
	p.checkCodeOwners(reviewed)
	reviewed.Policy = zones.DescribeChanges(p.force.estate, p.merged.estate)
	c.options.Metrics.Reviewed(time.Since(start))
	return reviewed, p.basis, ctx.Err()
}

// scope chooses the zones to plan: those that the merge would change, and those where the teams
// concerned have held changes, since a plan id covers all of a team's.
func (c *Controller) scope(p *preview, r *review) {
	estate := p.merged.estate
	p.zones, p.teams, p.revisions = map[record.Name][2]*zones.Zone{}, map[string]bool{}, map[reconcile.Target]int{}
	include := func(name record.Name) {
		if _, included := p.zones[name]; included || estate.Zones[name] == nil {
			return
		}
		p.zones[name] = [2]*zones.Zone{p.force.estate.Zones[name], p.branch.estate.Zones[name]}
		if !p.offline {
			p.needs.Add(estate.Zones[name])
		}
	}
	for name, zone := range estate.Zones {
		if zone != p.force.estate.Zones[name] || zone != p.branch.estate.Zones[name] {
			include(name)
			for team := range zone.Members {
				p.teams[team] = true
			}
		}
	}
	newPolicy := estate.Policy != p.force.estate.Policy
	p.teams[zones.NoTeam] = p.teams[zones.NoTeam] || newPolicy
	for name, team := range estate.Teams {
		before := p.force.estate.Teams[name]
		p.teams[name] = p.teams[name] || newPolicy || before == nil || !slices.Equal(before.Approve, team.Approve)
	}

	c.mu.Lock()
	p.held = c.heldTargets(p.teams)
	c.mu.Unlock()
	for _, id := range p.held {
		if !p.offline {
			include(id.Zone)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.zones)) {
		for _, provider := range estate.Zones[name].Providers {
			if host := c.hosts[provider]; host != nil && !estate.Zones[name].Disabled() {
				p.views = append(p.views, &view{Target: reconcile.Target{Zone: name, Provider: provider}, reader: host.reader})
			}
		}
	}
	c.mu.Lock()
	r.needs = p.needs
	c.mu.Unlock()
}

// look gathers the live data. A new head gets a fresh listing; later plans use what the passes read.
func (c *Controller) look(ctx context.Context, p *preview, fresh bool) {
	c.prepareSources(ctx)
	c.mu.Lock()
	p.sources = c.sources
	for _, v := range p.views {
		p.revisions[v.Target] = c.revisionOf(v.Target)
		if t := c.targets[v.Target]; t != nil {
			v.live, v.err, v.waits = t.live, t.readErr, t.waits
		}
	}
	c.mu.Unlock()

	var reads errgroup.Group
	reads.SetLimit(maxResyncs)
	for _, v := range p.views {
		if known := v.live; v.err == nil && (fresh || known == nil) {
			reads.Go(func() error {
				ctx, cancel := context.WithTimeout(ctx, lookTimeout)
				defer cancel()
				if v.live, v.err = v.reader.list(ctx, v.Zone, known); v.err == nil && known != nil && !known.same(v.live) {
					c.doubt(v.Target)
				}
				return nil
			})
		}
	}
	_ = reads.Wait() // each view keeps its own error
	for _, v := range p.views {
		if v.err != nil {
			p.expires = time.Now().Add(min(maxRetryPause, c.options.GitInterval))
			break
		} else if p.revisions[v.Target] < 0 {
			p.expires = time.Now().Add(c.options.Resync)
		}
	}
}

// doubt has a target read again, because a preview found it otherwise than its last pass did.
func (c *Controller) doubt(id reconcile.Target) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.targets[id]; t != nil {
		t.mark(true)
		c.wakeTargets.send()
	}
}

// summarize plans one version of the files over the preview's targets, as the passes would.
func (c *Controller) summarize(p *preview, v *version) reconcile.Summary {
	estate := v.estate
	var plans []*reconcile.Plan
	for _, view := range p.views {
		zone := estate.Zones[view.Zone]
		if zone == nil || !slices.Contains(zone.Providers, view.Provider) {
			continue
		}
		if view.live == nil {
			plans = append(plans, reconcile.UnreadPlan(render.Zone(zone, view.Provider, p.sources), view.reader.Limits(), view.err))
			continue
		}
		plan, _ := view.waits.plan(view.reader, p.force.estate.Zones[view.Zone], zone, p.sources, view.live)
		plans = append(plans, plan)
	}
	plans = reconcile.ReleaseApproved(plans, func(team, id string) bool { return estate.Approves(team, id) && !p.spent[id] })
	problems := spentProblems(estate, plans, p.spent)
	if estate.Policy != nil {
		problems = append(problems, estate.Policy.CheckProviders(c.providerNames())...)
	}
	return reconcile.Summarize(estate, plans, problems...)
}

func (c *Controller) comparePlans(p *preview, reviewed *report.Review) {
	inForce := c.summarize(p, p.force)
	onBranch := inForce
	if p.branch != p.force {
		onBranch = c.summarize(p, p.branch)
	}
	merged := c.summarize(p, p.merged)
	reviewed.Unreviewed = p.ground.unreviewed

	var brought []reconcile.Change
	reviewed.Pending, brought = splitChanges(merged.Changes, inForce.Changes)
	reviewed.Along, reviewed.Changes = splitChanges(brought, onBranch.Changes)
	for _, team := range merged.Teams {
		if team.Held > 0 && slices.ContainsFunc(brought, func(change reconcile.Change) bool { return change.Team == team.Name }) {
			reviewed.Held = append(reviewed.Held, team)
		}
	}
	for _, problem := range merged.Problems {
		if isUnread(problem) {
			reviewed.Unread = append(reviewed.Unread, problem)
		}
	}
	reviewed.Existing, reviewed.Problems = splitProblems(merged.Problems, onBranch.Problems)
	reviewed.Existing = slices.DeleteFunc(reviewed.Existing, func(problem record.Problem) bool { return isUnread(problem) || !p.concerns(problem) })
	c.addWarnings(p, reviewed, onBranch.Changes, merged.Changes)
}

// compareFiles is the review of a fork: it uses the files and the providers' fixed limits, and nothing live.
func (c *Controller) compareFiles(p *preview, reviewed *report.Review) {
	for _, view := range p.views {
		view.err = errors.New("not read for a fork")
	}
	offline := func(v *version) []record.Problem {
		return slices.DeleteFunc(c.summarize(p, v).Problems, func(problem record.Problem) bool {
			return isUnread(problem) || problem.Code == record.CodeSourceUnknown
		})
	}
	reviewed.Existing, reviewed.Problems = splitProblems(offline(p.merged), offline(p.branch))
	reviewed.Existing = slices.DeleteFunc(reviewed.Existing, func(problem record.Problem) bool { return !p.concerns(problem) })
	c.addWarnings(p, reviewed, nil, nil)
	reviewed.Unreviewed = p.ground.unreviewed
	for name := range p.zones {
		reviewed.Along = append(reviewed.Along, reconcile.CompareFiles(p.force.estate.Zones[name], p.branch.estate.Zones[name])...)
		reviewed.Changes = append(reviewed.Changes, reconcile.CompareFiles(p.branch.estate.Zones[name], p.merged.estate.Zones[name])...)
	}
	reconcile.SortChanges(reviewed.Along)
	reconcile.SortChanges(reviewed.Changes)
}

// checkCodeOwners adds the warnings about CODEOWNERS. One that is pressing earns the pull request a comment.
func (p *preview) checkCodeOwners(reviewed *report.Review) {
	of := func(v *version) codeowners.Version {
		return codeowners.Version{File: zones.File(v.codeOwners), Estate: v.estate}
	}
	pressing, rest := codeowners.Review(p.force.estate.Policy, of(p.branch), of(p.merged), p.touched)
	reviewed.Problems = record.SortProblems(append(reviewed.Problems, pressing...))
	reviewed.Existing = append(reviewed.Existing, rest...)
	p.touches = p.touches || len(pressing) > 0
}

// concerns reports whether an old problem is near enough to the pull request to be worth a mention.
func (p *preview) concerns(problem record.Problem) bool {
	_, planned := p.zones[problem.Zone]
	return planned || slices.Contains(p.touched, problem.File) || p.merged.estate.Policy == nil
}
