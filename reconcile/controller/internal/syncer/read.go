package syncer

import (
	"context"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// A pass learns what is live in one of three ways, and takes the cheapest that will do:
//
//   - a spot check reads a few names, and relies on the last listing for the rest (see reconcile/spotcheck.go);
//   - a provider that can say what has changed brings the whole of the last listing up to date;
//   - a whole listing, which is made at each resync as the check on the other two.

// spotCheck plans from the last listing, and reads the names that the plan rests on. It reports false if the zone has to be read.
func (p *pass) spotCheck(ctx context.Context) bool {
	if p.isResync || p.request == reread || p.known == nil || !p.target.pending.Empty() || !p.client.readsNames() {
		return false
	}
	if !p.syncer.beginSpotCheck(p.target) {
		return false
	}
	p.listing = p.known
	var checked []record.Name
	// The sources may move on during a read, so that the plan comes to rest on more names.
	for {
		if _, changed := p.syncer.inputsSince(p.target, p.inputs.changes); changed || p.planned == nil {
			p.plan()
		}
		names, enough := p.namesToCheck()
		names = slices.DeleteFunc(names, func(name record.Name) bool { return slices.Contains(checked, name) })
		switch {
		case !enough || len(checked)+len(names) > p.known.mostNamesToRead():
			return false
		case len(names) == 0:
			p.didRead = true
			return true
		}
		// After an error the whole listing is tried, and says what is wrong.
		found, err := p.client.readNames(ctx, p.target.Zone, p.known, names)
		if err != nil || found != p.known {
			p.distrustsKnown = true
			return false
		}
		checked = append(checked, names...)
	}
}

// namesToCheck returns the names that the plan writes, and those that commits have changed since the last read.
func (p *pass) namesToCheck() (names []record.Name, enough bool) {
	if p.inputs.dropped {
		return nil, true
	}
	written, writesFew := p.planned.NamesToCheck()
	redeclared, declaresFew := reconcile.NamesRedeclared(p.target.readFor, p.inputs.step.Zone)
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(written, redeclared)))), writesFew && declaresFew
}

// read finds out all that the zone has, unless the pass before has only just done so and then made way for this one.
func (p *pass) read(ctx context.Context) {
	const fresh = 5 * time.Second
	p.syncer.beginRead(p.target)
	p.didRead, p.listing = true, p.known
	list := p.client.update
	if p.isResync {
		list, p.target.baseline = p.client.list, nil
	}
	justRead := p.known != nil && !p.distrustsKnown && !p.yieldedAt.IsZero() && time.Since(p.last.ReadAt) <= fresh
	if !justRead || p.isResync && p.known.patched {
		readAt := time.Now()
		p.listing, p.readErr = p.syncer.readNow(ctx, p.target.Target, p.known, list)
		if p.readErr == nil {
			p.noteListing(p.listing, readAt)
			p.target.pending = p.target.recent // this listing may lack a write that a read of its names has confirmed
		}
	}
	p.failed = p.readErr != nil
	p.readWhole = !p.failed && !p.listing.patched
	if p.known == nil && !p.failed {
		p.syncer.noteProgress(p.target)
	}
}

// restsOnSingleNames reports whether the plan needs a whole listing, but was made from an older one in which only some names
// were read again. Such a listing can show a set that another owner has just made, and lack that set's mark.
func (p *pass) restsOnSingleNames() bool {
	if p.inputs.dropped || p.listing == nil || !p.listing.patched || !p.client.readsNames() {
		return false
	}
	_, enough := p.planned.NamesToCheck()
	return !enough
}

// readBack returns the zone after a write. It is sure to be up to date only at the given names.
func (p *pass) readBack(ctx context.Context, before *Listing, names []record.Name) (*Listing, error) {
	if len(names) <= before.mostNamesToRead() && p.client.readsNames() {
		listing, err := p.client.readNames(ctx, p.target.Zone, before, names)
		if err == nil {
			return listing, nil
		}
	}
	// Changes list each set as it was and as it is, so many of them are dearer than the zone.
	if len(names) > before.Len()/2 {
		before = nil // with nothing to bring up to date, the zone is listed whole
	}
	readAt := time.Now()
	listing, err := p.syncer.readNow(ctx, p.target.Target, before, p.client.updateAfterWrite)
	if err == nil {
		p.noteListing(listing, readAt)
	}
	return listing, err
}

// noteListing follows a successful read of all that the zone has, which was asked for at readAt.
func (p *pass) noteListing(listing *Listing, readAt time.Time) {
	p.readAt = time.Now()
	p.target.recent = p.target.recent.After(listing.AtEach(p.target.recent.Names()), readAt)
}

// beginRead notes that the target is about to be read, which covers any request for that so far.
func (s *Syncer) beginRead(t *target) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.request = none
}

// beginSpotCheck is beginRead for a spot check. It reports false if more than that has been asked for.
func (s *Syncer) beginSpotCheck(t *target) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.request == reread {
		return false
	}
	t.request = none
	return true
}
