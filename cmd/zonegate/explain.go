package main

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/lint"
	"github.com/zonegate/zonegate/zones/record"
)

func (a *app) explainCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "explain NAME",
		Short: "Say who may own a name, where its value comes from, and why it is missing",
		Long:  "Explain one full name, from the working tree and what the providers hold, or as a running controller sees it. This writes nothing.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := record.ParseName(args[0])
			if err != nil {
				return err
			}
			if address != "" {
				return a.explainAt(cmd.Context(), address, name)
			}
			explanation, complete, err := a.explain(cmd.Context(), name)
			if err != nil {
				return err
			}
			if err = writeExplanation(a.stdout, a.output, explanation); err == nil && !complete {
				return exitError
			}
			return err
		},
	}
	cmd.Flags().StringVar(&address, "url", "", "ask the controller with the status page at this `URL`, which needs no files and no provider credential")
	return cmd
}

func writeExplanation(w io.Writer, as format, explanation reconcile.Explanation) error {
	write := map[format]func(io.Writer, reconcile.Explanation) error{
		formatText: report.ExplainText, formatJSON: report.ExplainJSON, formatMarkdown: report.ExplainMarkdown,
	}[as]
	return write(w, explanation)
}

// explain reports complete as false if the policy is unusable or a provider could not be read.
func (a *app) explain(ctx context.Context, name record.Name) (e reconcile.Explanation, complete bool, err error) {
	if err := a.loadConfig(); err != nil {
		return e, false, err
	}
	estate, err := a.loadEstate()
	if err != nil {
		return e, false, err
	}
	tree := treePlan{estate: estate}
	var zone *zones.Zone
	if estate.Policy != nil {
		tree.problems = estate.Policy.CheckProviders(slices.Sorted(maps.Keys(a.config.Providers)))
		zoneName, _ := estate.Policy.ZoneOf(name)
		zone = estate.Zones[zoneName]
	}
	if zone == nil {
		return reconcile.Explain(name, estate, render.Sources{}, nil, a.summarize(tree)), estate.Policy != nil, nil
	}

	var needs render.Needs
	if len(zone.RecordsAt(name)) == 0 { // an object may declare it, with no rule to read that object
		needs.Kinds = []zones.Kind{zones.Ingress, zones.Service}
	}
	sources, readings, err := a.readZones(ctx, &tree, needs, zone)
	if err != nil {
		return e, false, err
	}
	// A plan id covers all of a team's held changes, and its deletions are counted over all its zones.
	if slices.ContainsFunc(tree.plans, func(plan *reconcile.Plan) bool {
		return slices.ContainsFunc(plan.Changes, func(c reconcile.Change) bool { return c.Name == name && (c.Hold != "" || c.CountsForGuard()) })
	}) {
		var others []*zones.Zone
		for _, other := range estate.Zones {
			if _, member := other.Members[zone.Holder(name)]; member && other != zone && !other.Disabled() {
				others = append(others, other)
			}
		}
		if _, _, err = a.readZones(ctx, &tree, render.Needs{}, others...); err != nil {
			return e, false, err
		}
	}
	tree.plans = guardAndRelease(estate, tree.plans)
	tree.problems = append(tree.problems, a.warningsAround(zone, tree, readings)...)
	complete = !slices.ContainsFunc(tree.plans, func(plan *reconcile.Plan) bool { return plan.Unread })
	return reconcile.Explain(name, estate, sources, readings, a.summarize(tree)), complete, nil
}

// warningsAround returns the likely mistakes in and around a zone. The readings are of that zone, and are in the
// order of the tree's first plans.
func (a *app) warningsAround(zone *zones.Zone, tree treePlan, readings []reconcile.Reading) []record.Problem {
	live := func(name record.Name, provider string) *lint.Listing {
		i := slices.Index(zone.Providers, provider)
		if name != zone.Name || i < 0 || readings[i].Unread {
			return nil
		}
		return newListing(readings[i].Live, tree.plans[i])
	}
	return lint.CheckAround(tree.estate, a.isPublic, map[record.Name]bool{zone.Name: true}).WithOverlays(a.isOverlay).Warnings(live, nil)
}

// readZones adds the zones' plans to the tree, and returns what they were made from.
func (a *app) readZones(ctx context.Context, tree *treePlan, needs render.Needs, chosen ...*zones.Zone) (render.Sources, []reconcile.Reading, error) {
	var targets []reconcile.Target
	for _, zone := range chosen {
		needs.Add(zone)
		for _, provider := range zone.Providers {
			targets = append(targets, reconcile.Target{Zone: zone.Name, Provider: provider})
		}
	}
	sources, err := a.gather(ctx, needs)
	if err != nil {
		return sources, nil, err
	}
	readings := make([]reconcile.Reading, len(targets))
	tree.plans = append(tree.plans, eachTarget(targets, func(i int, target reconcile.Target) *reconcile.Plan {
		in := a.readTarget(ctx, tree.estate, target, sources)
		readings[i].Input = reconcile.Input{Owner: in.Owner, Desired: render.Vetted(in.Zone, in.Provider, in.Limits.Public, sources), Limits: in.Limits}
		readings[i].Unread = in.ReadErr != nil
		if in.ReadErr == nil {
			readings[i].Live = in.Live
		}
		plan, _ := reconcile.Step(in)
		return plan
	})...)
	if ctx.Err() != nil {
		return sources, nil, errInterrupted
	}
	return sources, readings, nil
}
