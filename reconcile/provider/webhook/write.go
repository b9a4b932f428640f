package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// changes is the body of POST /records. Servers pair UpdateOld and UpdateNew by their index.
type changes struct {
	Create    []endpoint `json:"create,omitempty"`
	UpdateOld []endpoint `json:"updateOld,omitempty"`
	UpdateNew []endpoint `json:"updateNew,omitempty"`
	Delete    []endpoint `json:"delete,omitempty"`
}

// run is a row of writes to one zone that share a listing, since a server cannot be asked for one name.
type run struct {
	view *zoneView
	// written holds the names of which the view no longer tells the truth.
	written map[record.Name]bool
}

// Write implements provider.Provider. It takes one edit a call.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if len(edits) == 0 {
		return nil
	}
	if len(edits) > 1 {
		return fmt.Errorf("%w: a webhook server takes one record set at a time, not %d", provider.ErrRefused, len(edits))
	}
	limits := p.Limits()
	limits.MinTTL = unsetTTL // An undo asks for the TTL that was listed, and must not fail.
	if err := writeset.Check(zone, &limits, edits); err != nil {
		return err
	}
	if err := p.takeTurn(ctx); err != nil {
		return err
	}
	defer p.endTurn()

	edit := edits[0]
	current, err := p.runFor(ctx, zone, edit)
	if err != nil {
		return err
	}
	calls, err := p.prepare(ctx, current.view, edit)
	if err != nil {
		return fmt.Errorf("%s: %w", edit.Key(), err)
	}
	current.written[edit.Key().Name] = true
	if _, seen := p.lastSeen[zone][edit.Key()]; seen {
		p.lastSeen[zone][edit.Key()] = edit.After == nil
	}
	err = p.send(ctx, calls)
	if errors.Is(err, provider.ErrUnavailable) && edit.Before != nil && edit.After != nil && p.putBack(ctx, zone, edit) {
		return fmt.Errorf("%w; the values that it lost were put back", err)
	}
	return err
}

// putBack follows an update that has failed, and reports whether it has restored the set. An update may take away old
// values before it writes the new ones, here or within the server. If the DNS host refuses a new value, each later pass
// fails in the same way, so the values that were to stay would be gone for good.
func (p *Provider) putBack(ctx context.Context, zone record.Name, edit provider.Edit) bool {
	view, err := p.look(ctx, zone)
	if err != nil {
		return false
	}
	live := p.liveSet(zone, view.endpoints[edit.Key()], p.quoting)
	if live != nil {
		isNew := func(value string) bool { return !slices.Contains(edit.Before.Values, value) }
		onlyLost := len(live.Values) < len(edit.Before.Values) && !slices.ContainsFunc(live.Values, isNew)
		if !onlyLost || live.Opaque || live.SameValues(edit.After) {
			return false
		}
	}
	calls, err := p.prepare(ctx, view, provider.Edit{Before: live, After: edit.Before})
	return err == nil && p.send(ctx, calls) == nil
}

// runFor goes on with the zone's run if its listing is recent and agrees with the edit. Otherwise it starts a new one.
func (p *Provider) runFor(ctx context.Context, zone record.Name, edit provider.Edit) (*run, error) {
	if p.recent.isFresh() {
		key, current := edit.Key(), p.recent.runs[zone]
		if current != nil && !current.written[key.Name] && p.liveSet(zone, current.view.endpoints[key], p.quoting).Same(edit.Before) {
			return current, nil
		}
	}
	view, err := p.look(ctx, zone)
	if err != nil {
		return nil, err
	}
	started := &run{view: view, written: map[record.Name]bool{}}
	p.recent.runs[zone] = started
	return started, nil
}

// prepare returns the calls that make an edit, which are none if it is made already. It changes nothing.
func (p *Provider) prepare(ctx context.Context, view *zoneView, edit provider.Edit) ([]changes, error) {
	if err := view.checkReach(edit.Key()); err != nil {
		return nil, fmt.Errorf("%w: %w", provider.ErrRefused, err)
	}
	listed := view.endpoints[edit.Key()]
	live := p.liveSet(view.zone, listed, p.quoting)
	if live.Same(edit.After) {
		return nil, nil
	}
	// Some servers would add the values of a creation to a set that exists.
	if !live.Same(edit.Before) {
		return nil, provider.ErrStale
	}
	old, err := p.asOld(listed)
	if err != nil {
		return nil, err
	}
	if edit.After == nil {
		return []changes{{Delete: old}}, nil
	}
	wanted, err := p.adjustSet(ctx, view.zone, edit.After)
	if err != nil {
		return nil, err
	}
	if len(old) == 0 {
		return []changes{{Create: []endpoint{wanted}}}, nil
	}
	update := changes{UpdateOld: old[:1], UpdateNew: []endpoint{wanted}}
	if len(old) == 1 {
		return []changes{update}, nil
	}
	// An update replaces one endpoint. The others go in a call before it: within one call a server may delete last, and
	// would then take away values that the update has just written.
	return []changes{{Delete: old[1:]}, update}, nil
}

// asOld returns listed endpoints as they are sent back. That is exactly as they came, except to a server that does not
// understand its own listing of a TXT.
func (p *Provider) asOld(listed []endpoint) ([]endpoint, error) {
	old := slices.Clone(listed)
	for i, e := range listed {
		switch {
		case e.key().Type != record.TXT:
		case p.quoting == QuotingUnknown && slices.ContainsFunc(e.Targets, func(target string) bool { return !isQuoted(target) }):
			return nil, fmt.Errorf("%w: the server lists it without quotes; give the provider the key txt, as one of %v", provider.ErrRefused, Quotings())
		case p.quoting == Stripped:
			quoted, err := e.withTargets(rejoin(e.Targets))
			if err != nil {
				return nil, fmt.Errorf("%w: %w", provider.ErrUnavailable, err)
			}
			old[i] = quoted
		}
	}
	return old, nil
}

// send never repeats a call that may have arrived. A 500 may be a refusal, an outage or a write that was half made.
func (p *Provider) send(ctx context.Context, calls []changes) error {
	for i, call := range calls {
		_, err := p.api.Do(ctx, httpapi.Request{Method: http.MethodPost, Path: "/records", Body: call})
		if err != nil && i > 0 {
			return fmt.Errorf("the set is partly changed: %w", httpapi.WithKind(err, provider.ErrUnavailable))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
