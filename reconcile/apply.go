package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// Result is a plan after it was applied.
type Result struct {
	// Plan has an Outcome for each change that was due, and a problem for each failure.
	*Plan
	// Live is the zone as read back. It counts only if ReadBack is true.
	Live     []record.Set
	ReadBack bool
}

// Apply writes the plan's due changes, then reads the zone back to see which took effect. A change
// that the provider refuses does not stop the others, and one that it is slow to list is waited for.
// progress, if not nil, is told how many changes have been sent. A plan with nothing to write makes no call.
func Apply(ctx context.Context, p provider.Provider, plan *Plan, progress func(done, total int)) Result {
	if !plan.Writes() {
		return Result{Plan: plan}
	}
	sent := Send(ctx, p, plan, SendOptions{Progress: progress})
	read := func() ([]record.Set, error) { return p.Read(ctx, plan.Zone) }
	pause := func(d time.Duration) bool { return delay.Sleep(ctx, d) == nil }
	return sent.Confirm(sent.ReadBack(read, pause))
}

// SendOptions adjusts Send.
type SendOptions struct {
	// Progress, if set, is told how many changes have been sent.
	Progress func(done, total int)
	// Filter, if set, is asked before each batch which changes are still to be sent; nil means all. A change that is left
	// out keeps no outcome. This is how a long apply follows a newer commit.
	Filter func() Filter
	// Pending holds the writes of an earlier Send that are not listed yet. ReadBack waits for those too.
	Pending PendingWrites
	// PlannedAt is when the plan was made, if that was not just now. Once it is a few seconds old, Send looks for newer pins.
	PlannedAt time.Time
}

// Sent is a plan whose changes were sent to the provider, and are not yet confirmed.
type Sent struct {
	plan  *Plan
	units []*unit
	// stopped is why the rest was not sent, if anything was left.
	stopped error
	// pending holds the accepted writes that no read has shown.
	pending PendingWrites
	// lastRead is what ReadBack last read, and lastIndex finds its sets.
	lastRead  []record.Set
	lastIndex map[record.Key]*record.Set
}

// Send is the first half of Apply: it writes the plan's due changes.
func Send(ctx context.Context, p provider.Provider, plan *Plan, options SendOptions) *Sent {
	plan = plan.clone()
	limits := p.Limits()
	w := &writer{provider: p, zone: plan.Zone, batch: limits.Batch, quota: limits.QuotaOf(plan.Zone)}
	pins := &lookout{writer: w, plan: plan, next: cmp.Or(options.PlannedAt, time.Now()).Add(PinLookInterval)}
	if limits.MissesNewMarks && slices.ContainsFunc(plan.Changes, deletesUnmarked) {
		pins.next = time.Time{}
	}
	w.filter = func() Filter {
		var filter Filter
		if options.Filter != nil {
			filter = options.Filter()
		}
		if limits.LacksMarks() {
			return filter
		}
		return pins.guard(ctx, filter)
	}
	units := roomFirst(plan.units())
	w.writeAll(ctx, units, options.Progress)
	markers := plan.markerUnits(units)
	w.writeAll(ctx, markers, nil)
	pins.warn(units)
	plan.unusedMarks, plan.markerRemovals = nil, nil
	units = append(units, markers...)
	return &Sent{plan: plan, units: units, stopped: w.stopped, pending: options.Pending.with(units, time.Now())}
}

// Confirm is the second half of Apply, and is called once. It takes what ReadBack returned,
// and settles the outcome of each change. One that ReadBack has left pending is Unconfirmed.
func (s *Sent) Confirm(live []record.Set, readErr error) Result {
	result := Result{Plan: s.plan, ReadBack: readErr == nil}
	if result.ReadBack {
		result.Live = live
	}
	if s.stopped != nil {
		result.Problems = append(result.Problems, s.plan.failure("write", s.stopped))
	} else if readErr != nil {
		result.Problems = append(result.Problems, s.plan.failure("read back", readErr))
	}
	result.judge(s.units, s.indexOf(result.Live), s.pending)
	return result
}

// judge settles each change by what is live, since a write can time out after it was made, or be
// accepted and dropped. Without a read-back, the provider's word has to do.
func (r *Result) judge(units []*unit, live map[record.Key]*record.Set, pending PendingWrites) {
	unlisted := pending.Keys()
	isPending := func(edit provider.Edit) bool { return unlisted[edit.Key()] }
	for _, u := range units {
		if u.skipped {
			continue
		}
		if len(u.changes) == 0 && u.err != nil && live[u.edits[0].Key()].Same(u.edits[0].Before) {
			r.Problems = append(r.Problems, r.failure("remove an unused ownership mark from", u.err))
		}
		accepted := u.tried && u.err == nil
		known := r.ReadBack && (!accepted || !slices.ContainsFunc(u.edits, isPending))
		for _, change := range u.changes {
			made := accepted
			if known {
				made = u.tried && change.madeIn(live)
			}
			change.Outcome, change.Unconfirmed = Applied, made && !known
			if made {
				change.mark = provider.Edit{} // a merge keeps its changes until its result is told, and has no use for their marks
			} else {
				change.Outcome = Failed
			}
			if !made && u.tried {
				r.Problems = append(r.Problems, change.failed(u.err, live[change.Key]))
			}
		}
	}
}

func (c *Change) madeIn(live map[record.Key]*record.Set) bool {
	if mark := c.mark.After; mark != nil && (live[mark.Key()] == nil || !slices.Equal(live[mark.Key()].Values, mark.Values)) {
		return false
	}
	if c.Action == Adopt && c.mark.After == nil && c.mark.Before != nil && live[c.mark.Key()] != nil {
		return false // the former owner's mark is still there
	}
	return c.ShownBy(live[c.Key])
}

func (c *Change) failed(err error, live *record.Set) record.Problem {
	switch {
	case err != nil:
		return c.Errorf(codeOf(err), "cannot %s %s at %s: %v", c.Action, c.Key, c.Provider, err)
	case live == nil:
		return c.Errorf(record.CodeNotConverging, "%s does not converge: %s accepted it, but does not list it", c.Key, c.Provider)
	case live.Same(c.After):
		return c.Errorf(record.CodeNotConverging, "%s does not converge: %s accepted its ownership mark, but does not list that", c.Key, c.Provider)
	}
	return c.Errorf(record.CodeNotConverging, "%s does not converge: %s accepted the %s, but lists %s, %.120q",
		c.Key, c.Provider, c.Action, live.Serving(), strings.Join(live.ShownValues(), ", "))
}

// Errorf builds an error about the change.
func (c *Change) Errorf(code record.Code, format string, args ...any) record.Problem {
	problem := record.Errorf(code, c.At, format, args...)
	problem.Team, problem.Zone, problem.Provider, problem.Name = c.Team, c.Zone, c.Provider, c.Name
	if c.Object != nil {
		problem.Object = c.Object.Ref.String()
	}
	return problem
}
