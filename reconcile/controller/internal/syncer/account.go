package syncer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/controller/internal/causes"
	"github.com/zonegate/zonegate/report"
	"github.com/zonegate/zonegate/zones/record"
)

// account finds the cause of each change that the pass tried, and gives them to the metrics, the log and the journal.
func (p *pass) account(left *reconcile.Plan) {
	options := &p.syncer.options
	var origins []causes.Origin
	if !left.Unread {
		origins = p.syncer.causes.Record(p.forTracker(left))
	}
	var order []causes.Origin
	byOrigin := map[causes.Origin][]reconcile.Change{}
	for i, origin := range origins {
		p.tried[i].Drift = origin.Cause == report.CauseDrift
		if byOrigin[origin] == nil {
			order = append(order, origin)
		}
		byOrigin[origin] = append(byOrigin[origin], p.tried[i])
	}
	if p.sent != nil {
		options.Metrics.Applied(p.target.Provider, p.tried, time.Since(p.sentAt))
	}
	slices.SortStableFunc(order, func(a, b causes.Origin) int { return a.Number - b.Number })
	now := time.Now().UTC().Truncate(time.Second)
	for _, origin := range order {
		apply := report.NewApply(p.target.Target, byOrigin[origin])
		apply.Time, apply.Commit = now, p.inputs.commit
		apply.Cause, apply.Pull, apply.PullURL = origin.Cause, origin.Number, origin.URL
		p.logApplied(apply, byOrigin[origin])
		options.OnApply(apply, byOrigin[origin])
	}
}

func (p *pass) forTracker(left *reconcile.Plan) causes.Pass {
	step := &p.inputs.step
	done := causes.Pass{Move: p.inputs.move, Zone: step.Zone, Sources: step.Sources, Memory: step.Memory, Tried: p.tried, Left: left}
	if p.listing == nil {
		return done
	}
	done.Standings = func() []reconcile.Standing {
		standings := make([]reconcile.Standing, 0, left.CountDesired())
		return append(slices.AppendSeq(standings, left.DesiredSets(&step.Limits, p.listing.Listing)), left.UnwantedSets(p.listing.Listing)...)
	}
	if names, few := (LastPass{Plan: left, Listing: p.listing}).ChangedSince(p.last); few {
		done.Part = &causes.Part{
			Before: p.last.Plan.DesiredSetsAt(names, &step.Limits, nil),
			After:  left.DesiredSetsAt(names, &step.Limits, p.listing.Listing),
		}
	}
	return done
}

// logApplied writes a line for each change that was made.
func (p *pass) logApplied(apply report.Apply, tried []reconcile.Change) {
	log := p.syncer.options.Log
	for _, change := range tried {
		if change.Outcome != reconcile.Applied {
			continue
		}
		fields := []any{
			"action", change.Action, "name", change.Name, "type", change.Type, "provider", change.Provider,
			"team", change.Team, "drift", change.Drift, "commit", apply.Commit.Short(), "cause", apply.Cause,
		}
		if change.Before != nil {
			fields = append(fields, "before", describe(change.Before))
		}
		if change.After != nil {
			fields = append(fields, "after", describe(change.After))
		}
		if change.From != "" {
			fields = append(fields, "from", change.From)
		}
		if apply.Pull != 0 {
			fields = append(fields, "pull", apply.Pull)
		}
		if apply.PullURL != "" {
			fields = append(fields, "pullUrl", apply.PullURL)
		}
		log.Info("applied", fields...)
	}
}

func describe(set *record.Set) string {
	return fmt.Sprintf("%s (%s)", strings.Join(set.ShownValues(), ", "), set.Serving())
}
