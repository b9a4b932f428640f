package reconcile

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// maxSilences is how many writes in a row may go unanswered before the rest is left for the next pass.
const maxSilences = 3

// Result is a plan after it was applied.
type Result struct {
	// Plan has an Outcome for each change that was due, and a problem for each failure.
	*Plan
	// Live is the zone as read back. It counts only if ReadBack is true.
	Live     []record.Set
	ReadBack bool
}

// Apply writes the plan's due changes, then reads the zone back to see which took effect. A change
// that the provider refuses does not stop the others. progress, if not nil, is told how many changes
// have been sent. A plan with nothing to write makes no call.
func Apply(ctx context.Context, p provider.Provider, plan *Plan, progress func(done, total int)) Result {
	if !plan.Writes() {
		return Result{Plan: plan}
	}
	result := Result{Plan: plan.clone()}
	steps := result.steps()
	w := &writer{provider: p, zone: plan.Zone}
	w.writeAll(ctx, steps, progress)
	last := result.retirementSteps(steps)
	w.writeAll(ctx, last, nil)
	steps, result.strays, result.retirements = append(steps, last...), nil, nil

	live, err := p.Read(ctx, plan.Zone)
	if result.ReadBack = err == nil; result.ReadBack {
		result.Live = live
	} else if w.stopped == nil {
		result.Problems = append(result.Problems, plan.failure("read back", err))
	}
	if w.stopped != nil {
		result.Problems = append(result.Problems, plan.failure("write", w.stopped))
	}
	result.judge(steps)
	return result
}

// writer sends steps to a provider, and notes on each how it went.
type writer struct {
	provider provider.Provider
	zone     record.Name
	silences int
	// stopped is why no further write is tried.
	stopped error
}

func (w *writer) writeAll(ctx context.Context, steps []*step, progress func(done, total int)) {
	done, total := 0, 0
	for _, s := range steps {
		total += len(s.changes)
	}
	batch := w.provider.Limits().Batch
	for len(steps) > 0 && w.stopped == nil {
		n := 0
		for spent := 0; n < len(steps); n++ {
			if spent += steps[n].cost(batch); spent > batch.Budget {
				break
			}
		}
		if n == 0 {
			n = 1
			w.writeSingly(ctx, steps[0])
		} else {
			w.writeBatch(ctx, steps[:n])
		}
		for _, s := range steps[:n] {
			done += len(s.changes)
		}
		if steps = steps[n:]; progress != nil {
			progress(done, total)
		}
	}
}

func (w *writer) write(ctx context.Context, edits ...provider.Edit) error {
	err := context.Cause(ctx)
	if err == nil {
		err = w.provider.Write(ctx, w.zone, edits)
	}
	if err == nil || declined(err) {
		w.silences = 0
	} else if w.silences++; w.silences >= maxSilences || errors.Is(err, provider.ErrAuth) || ctx.Err() != nil {
		w.stopped = err
	}
	return err
}

// declined reports whether the error is a definite no, after which nothing has changed.
func declined(err error) bool {
	return errors.Is(err, provider.ErrRefused) || errors.Is(err, provider.ErrStale)
}

// writeBatch sends steps as one transaction. If it is declined, halving finds the steps at fault.
func (w *writer) writeBatch(ctx context.Context, steps []*step) {
	if w.stopped != nil {
		return
	}
	var edits []provider.Edit
	for _, s := range steps {
		edits = append(edits, s.edits...)
	}
	var err error
	if len(edits) > 0 {
		err = w.write(ctx, edits...)
	}
	if declined(err) && len(steps) > 1 {
		w.writeBatch(ctx, steps[:len(steps)/2])
		w.writeBatch(ctx, steps[len(steps)/2:])
		return
	}
	for _, s := range steps {
		s.tried, s.err = true, err
	}
}

// writeSingly sends a step without a transaction. If an edit is declined, the earlier ones are
// undone, so that a name keeps its old type and no mark claims someone else's set.
func (w *writer) writeSingly(ctx context.Context, s *step) {
	s.tried = true
	for i, edit := range s.edits {
		if s.err = w.write(ctx, edit); s.err == nil {
			continue
		}
		// A mark that cannot be removed is swept later; that is no reason to bring its set back.
		if onlyCleanUp := edit.After == nil && !slices.ContainsFunc(s.edits[i:], func(e provider.Edit) bool { return e.After != nil }); onlyCleanUp || !declined(s.err) {
			return
		}
		for _, made := range slices.Backward(s.edits[:i]) {
			if w.write(ctx, provider.Edit{Before: made.After, After: made.Before}) != nil {
				return
			}
		}
		return
	}
}

// judge settles each change by what is live, since a write can time out after it was made, or be
// accepted and dropped. Without a read-back, the provider's word has to do.
func (r *Result) judge(steps []*step) {
	live := make(map[record.Key]*record.Set, len(r.Live))
	for i := range r.Live {
		live[r.Live[i].Key()] = &r.Live[i]
	}
	for _, s := range steps {
		if len(s.changes) == 0 && s.err != nil && live[s.edits[0].Key()].Same(s.edits[0].Before) {
			r.Problems = append(r.Problems, r.failure("remove an unused ownership mark from", s.err))
		}
		for _, change := range s.changes {
			made := s.tried && s.err == nil
			if r.ReadBack {
				made = s.tried && change.madeIn(live)
			}
			if change.Outcome = Applied; !made {
				change.Outcome = Failed
			}
			if !made && s.tried {
				r.Problems = append(r.Problems, change.failed(s.err, live[change.Key]))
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
	return live[c.Key].Same(c.After)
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
		c.Key, c.Provider, c.Action, live.Serving(), strings.Join(live.Values, ", "))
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
