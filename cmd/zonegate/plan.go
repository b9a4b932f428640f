package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/lint"
	"github.com/zonegate/zonegate/zones/record"
)

// zonesPerProvider bounds how many zones are read or written at one provider at a time.
const zonesPerProvider = 4

var errInterrupted = errors.New("interrupted")

func (a *app) planCommand() *cobra.Command {
	var detailed bool
	var part scope
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what would change at the providers",
		Long:  "Compare the zone files in the working tree with what the providers hold. This writes nothing.",
		Args:  onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer limitHeap(cmd.Context())()
			tree, err := a.planTree(cmd.Context(), part)
			if err != nil {
				return err
			}
			summary := a.summarize(tree)
			if err = a.finish(report.Planned, summary); err == nil && detailed && len(summary.Changes) > 0 {
				return exitChanges
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit 2 if there are changes and no errors")
	part.addFlags(cmd.Flags())
	return cmd
}

// treePlan is the working tree, planned against every provider.
type treePlan struct {
	estate *zones.Estate
	plans  []*reconcile.Plan
	// problems belong to neither the estate nor a plan.
	problems []record.Problem
	// scope is the part that the plans are for, and plannedAt is from before the first zone was read.
	scope     scope
	plannedAt time.Time
}

func (a *app) planTree(ctx context.Context, part scope) (treePlan, error) {
	if err := a.loadConfig(); err != nil {
		return treePlan{}, err
	}
	estate, err := a.loadEstate()
	if err != nil {
		return treePlan{}, err
	}
	if err := part.check(estate); err != nil {
		return treePlan{}, err
	}
	tree := treePlan{estate: estate, scope: part, plannedAt: time.Now()}
	if estate.Policy != nil {
		tree.problems = estate.Policy.CheckProviders(slices.Sorted(maps.Keys(a.config.Providers)))
	}

	findings := lint.Check(estate, a.isPublic).WithOverlays(a.isOverlay)
	plans, listings, err := a.planZones(ctx, estate, part.hasZone, findings.Doubts())
	if err != nil {
		return treePlan{}, err
	}
	if err := part.checkName(estate, plans); err != nil {
		return treePlan{}, err
	}
	others, err := a.planOtherZones(ctx, estate, part, plans)
	if err != nil {
		return treePlan{}, err
	}
	tree.plans = part.narrow(estate, guardAndRelease(estate, append(plans, others...)))
	tree.problems = append(tree.problems, findings.Warnings(func(zone record.Name, provider string) *lint.Listing {
		return listings[reconcile.Target{Zone: zone, Provider: provider}]
	}, nil)...)
	a.warnOfHeldOutOfScope(tree.plans)
	return tree, nil
}

// guardAndRelease counts each team's deletions over all the plans, and lets go what the files approve.
func guardAndRelease(estate *zones.Estate, plans []*reconcile.Plan) []*reconcile.Plan {
	now := time.Now()
	return reconcile.ReleaseApproved(reconcile.GuardAcrossZones(plans, now), func(team, id string) bool { return estate.ApprovesAt(now, team, id) })
}

// planZones reads and plans the chosen zones, in the order of their targets. It keeps the listings of the zones in doubts.
func (a *app) planZones(ctx context.Context, estate *zones.Estate, chosen func(*zones.Zone) bool, doubts map[record.Name]bool) (
	[]*reconcile.Plan, map[reconcile.Target]*lint.Listing, error,
) {
	var targets []reconcile.Target
	var needs render.Needs
	for name, zone := range estate.Zones {
		for _, provider := range zone.Providers {
			if a.config.Providers[provider] != nil && !zone.Disabled() && chosen(zone) {
				targets = append(targets, reconcile.Target{Zone: name, Provider: provider})
				needs.Add(zone)
			}
		}
	}
	slices.SortFunc(targets, reconcile.Target.Compare)
	// The first zones are listed while the sources are asked, as either may take seconds.
	awaitSources, err := a.startGathering(ctx, needs)
	if err != nil {
		return nil, nil, err
	}
	defer awaitSources()
	listed := make([]*lint.Listing, len(targets))
	plans := eachTarget(targets, func(i int, target reconcile.Target) *reconcile.Plan {
		in := a.readTarget(ctx, estate, target, render.Sources{})
		in.Sources = awaitSources()
		plan, _ := reconcile.Step(in)
		if doubts[target.Zone] && !plan.Unread {
			listed[i] = newListing(in.Live, plan)
		}
		return plan
	})
	if ctx.Err() != nil {
		return nil, nil, errInterrupted
	}
	listings := make(map[reconcile.Target]*lint.Listing, len(targets))
	for i, target := range targets {
		listings[target] = listed[i]
	}
	return plans, listings, nil
}

// planOtherZones plans the zones outside the scope that the guard or a plan id needs, if there are any.
func (a *app) planOtherZones(ctx context.Context, estate *zones.Estate, part scope, inScope []*reconcile.Plan) ([]*reconcile.Plan, error) {
	teams := part.teamsToCount(estate, inScope)
	if part == (scope{}) || len(teams) == 0 {
		return nil, nil
	}
	plans, _, err := a.planZones(ctx, estate, func(zone *zones.Zone) bool {
		return !part.hasZone(zone) && slices.ContainsFunc(slices.Collect(maps.Keys(zone.Members)), func(team string) bool { return teams[team] })
	}, nil)
	for _, plan := range plans {
		if plan.Unread {
			a.warnf("%s cannot be read, so the guard does not count the deletions there, and a plan id may lack some changes", plan.Target)
		}
	}
	return plans, err
}

// warnOfHeldOutOfScope keeps anyone from approving, unawares, more than the plan shows.
func (a *app) warnOfHeldOutOfScope(plans []*reconcile.Plan) {
	shown, hidden := reconcile.HeldByTeam(reconcile.Held(plans)), map[string]int{}
	for _, plan := range plans {
		for _, change := range plan.HeldOutOfScope() {
			hidden[change.Team]++
		}
	}
	for _, team := range slices.Sorted(maps.Keys(hidden)) {
		if shown[team] != nil {
			a.warnf("the plan id of %s also covers held changes outside the scope: %d; \"zonegate plan --team %[1]s\" shows them all", team, hidden[team])
		}
	}
}

func newListing(live []record.Set, plan *reconcile.Plan) *lint.Listing {
	planned := make(map[record.Key]bool, len(plan.Changes))
	for i := range plan.Changes {
		planned[plan.Changes[i].Key] = plan.Changes[i].Action != reconcile.Delete
	}
	return &lint.Listing{Sets: live, Planned: planned}
}

// readTarget lists one zone at one provider, and returns what it takes to plan it. The command line keeps
// no memory from run to run, so nothing has a grace period and the guard judges afresh.
func (a *app) readTarget(ctx context.Context, estate *zones.Estate, target reconcile.Target, sources render.Sources) reconcile.StepInput {
	in := reconcile.StepInput{Owner: a.config.Owner, Zone: estate.Zones[target.Zone], Sources: sources, Provider: target.Provider, Now: time.Now()}
	reader := a.config.Providers[target.Provider]
	if reader == nil {
		in.ReadErr = fmt.Errorf("the configuration has no provider %s", target.Provider)
		return in
	}
	in.Live, in.ReadErr = reader.Read(ctx, target.Zone)
	in.Limits = reader.Limits()
	return in
}

// eachTarget works on the targets concurrently, so that a slow provider delays only its own zones.
// The results are in the targets' order.
func eachTarget(targets []reconcile.Target, work func(int, reconcile.Target) *reconcile.Plan) []*reconcile.Plan {
	plans := make([]*reconcile.Plan, len(targets))
	slots := map[string]chan struct{}{}
	var group sync.WaitGroup
	for i, target := range targets {
		if slots[target.Provider] == nil {
			slots[target.Provider] = make(chan struct{}, zonesPerProvider)
		}
		slot := slots[target.Provider]
		group.Go(func() {
			slot <- struct{}{}
			defer func() { <-slot }()
			plans[i] = work(i, target)
		})
	}
	group.Wait()
	return plans
}

// summarize scrubs the problems first, as the teams' reasons are made from them.
func (a *app) summarize(tree treePlan) reconcile.Summary {
	plans := make([]*reconcile.Plan, len(tree.plans))
	for i, plan := range tree.plans {
		clean := *plan
		clean.Problems = a.config.Redactor.Problems(plan.Problems)
		plans[i] = &clean
	}
	inScope := func(problem record.Problem) bool { return tree.scope.hasProblem(tree.estate, problem) }
	summary := reconcile.SummarizePart(tree.estate, plans, inScope, tree.problems...)
	summary.Teams = slices.DeleteFunc(summary.Teams, func(team reconcile.TeamStatus) bool { return !inScope(record.Problem{Team: team.Name}) })
	return summary
}
