package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// maxUnanswered is how many writes in a row may go unanswered before the rest is left for the next pass.
const maxUnanswered = 3

// writer sends units to a provider, and notes on each how it went.
type writer struct {
	provider provider.Provider
	zone     record.Name
	batch    provider.Batch
	quota    provider.Quota
	// filter is asked before each batch.
	filter func() Filter
	// unanswered counts the writes in a row that got neither a yes nor a no.
	unanswered int
	// stopped is why no further write is tried.
	stopped error
	// full is the provider's refusal for lack of room. Until some is made, no unit that needs more is sent.
	full error
}

func (w *writer) writeAll(ctx context.Context, units []*unit, progress func(done, total int)) {
	done, total := 0, 0
	for _, u := range units {
		total += len(u.changes)
	}
	for len(units) > 0 && w.stopped == nil {
		var batch []*unit
		batch, units = nextBatch(units, w.batch, w.filter())
		if len(batch) == 1 && batch[0].cost(w.batch) > w.batch.Budget {
			w.writeSingly(ctx, batch[0])
		} else {
			w.writeBatch(ctx, batch)
		}
		for _, u := range batch {
			done += len(u.changes)
		}
		if progress != nil {
			progress(done, total)
		}
	}
}

// nextBatch takes the units that fit in one write, or else one unit that does not. It skips those that the filter refuses.
func nextBatch(units []*unit, limit provider.Batch, filter Filter) (batch, rest []*unit) {
	spent := 0
	for i, u := range units {
		if !u.passes(filter) {
			u.skipped = true
			continue
		}
		spent += u.cost(limit)
		if spent > limit.Budget && len(batch) > 0 {
			return batch, units[i:]
		}
		batch = append(batch, u)
	}
	return batch, nil
}

func (w *writer) write(ctx context.Context, edits ...provider.Edit) error {
	err := context.Cause(ctx)
	if err == nil {
		err = w.provider.Write(ctx, w.zone, edits)
	}
	switch {
	case errors.Is(err, provider.ErrZoneRefused):
		w.stopped = err
	case errors.Is(err, provider.ErrZoneFull):
		w.full = err
	}
	if err == nil || declined(err) {
		w.unanswered = 0
		return err
	}
	w.unanswered++
	if w.unanswered >= maxUnanswered || errors.Is(err, provider.ErrAuth) || ctx.Err() != nil {
		w.stopped = err
	}
	return err
}

// declined reports whether the error is a definite no, after which nothing has changed.
func declined(err error) bool {
	return errors.Is(err, provider.ErrRefused) || errors.Is(err, provider.ErrStale)
}

// writeBatch sends units as one transaction. If it is declined, halving finds the units at fault. That is of no use
// when the refusal is about the zone.
func (w *writer) writeBatch(ctx context.Context, units []*unit) {
	if w.stopped != nil {
		return
	}
	units = w.thoseWithRoom(units)
	var edits []provider.Edit
	for _, u := range units {
		edits = append(edits, u.edits...)
	}
	var err error
	if len(edits) > 0 {
		err = w.write(ctx, edits...)
	}
	switch {
	case errors.Is(err, provider.ErrZoneRefused):
	case errors.Is(err, provider.ErrZoneFull) && slices.ContainsFunc(units, w.grows):
		w.writeBatch(ctx, units)
	case declined(err) && len(units) > 1:
		w.writeBatch(ctx, units[:len(units)/2])
		w.writeBatch(ctx, units[len(units)/2:])
	default:
		for _, u := range units {
			u.tried, u.err = true, err
			w.noteRoom(u)
		}
	}
}

func (w *writer) grows(u *unit) bool { return u.growth(w.quota) > 0 }

// thoseWithRoom fails the units that would make a full zone larger, and returns the others.
func (w *writer) thoseWithRoom(units []*unit) []*unit {
	if w.full == nil {
		return units
	}
	var rest []*unit
	for _, u := range units {
		if w.grows(u) {
			u.tried, u.err = true, w.full
		} else {
			rest = append(rest, u)
		}
	}
	return rest
}

// noteRoom is called after a unit was sent. If it has made the zone smaller, that may no longer be full.
func (w *writer) noteRoom(u *unit) {
	if w.full != nil && u.err == nil && u.growth(w.quota) < 0 {
		w.full = nil
	}
}

// writeSingly sends a unit without a transaction. If an edit is declined, the earlier ones are
// undone, so that a name keeps its old type and no mark claims someone else's set.
func (w *writer) writeSingly(ctx context.Context, u *unit) {
	if len(w.thoseWithRoom([]*unit{u})) == 0 {
		return
	}
	defer w.noteRoom(u)
	u.tried = true
	for i, edit := range u.edits {
		u.err = w.write(ctx, edit)
		if u.err == nil {
			continue
		}
		// A mark that cannot be removed is swept later; that is no reason to bring its set back.
		onlyCleanUp := !slices.ContainsFunc(u.edits[i:], func(e provider.Edit) bool { return e.After != nil })
		if onlyCleanUp || !declined(u.err) {
			return
		}
		for _, made := range slices.Backward(u.edits[:i]) {
			undoErr := w.undo(ctx, made)
			// A new set that cannot be removed needs its mark. An old set that cannot be put back is no reason to keep one.
			if undoErr != nil && made.After != nil {
				return
			}
		}
		return
	}
}

// undo takes back one edit. A provider may list a TTL that it does not take, and the set then returns with the nearest one that it does.
func (w *writer) undo(ctx context.Context, made provider.Edit) error {
	err := w.write(ctx, provider.Edit{Before: made.After, After: made.Before})
	if !errors.Is(err, provider.ErrRefused) || made.Before == nil {
		return err
	}
	limits, restored := w.provider.Limits(), *made.Before
	restored.TTL = within(&limits, restored.TTL)
	if restored.TTL == made.Before.TTL {
		return err
	}
	return w.write(ctx, provider.Edit{Before: made.After, After: &restored})
}
