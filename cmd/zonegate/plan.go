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
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what would change at the providers",
		Long:  "Compare the zone files in the working tree with what the providers hold. This writes nothing.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			tree, err := a.planTree(cmd.Context())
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
	return cmd
}

// treePlan is the working tree, planned against every provider.
type treePlan struct {
	estate *zones.Estate
	plans  []*reconcile.Plan
	// problems belong to neither the estate nor a plan.
	problems []record.Problem
}

func (a *app) planTree(ctx context.Context) (treePlan, error) {
	if err := a.loadConfig(); err != nil {
		return treePlan{}, err
	}
	estate, err := a.loadEstate()
	if err != nil {
		return treePlan{}, err
	}
	tree := treePlan{estate: estate}
	if estate.Policy != nil {
		tree.problems = estate.Policy.CheckProviders(slices.Sorted(maps.Keys(a.config.Providers)))
	}

	var targets []reconcile.Target
	var needs render.Needs
	for name, zone := range estate.Zones {
		for _, provider := range zone.Providers {
			if a.config.Providers[provider] != nil && !zone.Disabled() {
				targets = append(targets, reconcile.Target{Zone: name, Provider: provider})
				needs.Add(zone)
			}
		}
	}
	slices.SortFunc(targets, reconcile.Target.Compare)
	sources, err := a.gather(ctx, needs)
	if err != nil {
		return treePlan{}, err
	}

	findings := lint.Check(estate, a.isPublic).WithOverlays(a.isOverlay)
	doubts, listings := findings.Doubts(), make([]*lint.Listing, len(targets))
	plans := eachTarget(targets, func(i int, target reconcile.Target) *reconcile.Plan {
		in := a.readTarget(ctx, estate, target, sources)
		plan, _ := reconcile.Step(in)
		if doubts[target.Zone] && !plan.Unread {
			listings[i] = newListing(in.Live, plan)
		}
		return plan
	})
	if ctx.Err() != nil {
		return treePlan{}, errInterrupted
	}
	tree.plans = reconcile.ReleaseApproved(reconcile.GuardAcrossZones(plans, time.Now()), estate.Approves)
	tree.problems = append(tree.problems, findings.Warnings(func(zone record.Name, provider string) *lint.Listing {
		if i, ok := slices.BinarySearchFunc(targets, reconcile.Target{Zone: zone, Provider: provider}, reconcile.Target.Compare); ok {
			return listings[i]
		}
		return nil
	}, nil)...)
	return tree, nil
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
	return reconcile.Summarize(tree.estate, plans, tree.problems...)
}
