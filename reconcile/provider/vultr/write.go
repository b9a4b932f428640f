package vultr

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// maxListingAge is how long one listing serves a run of writes.
const maxListingAge = 15 * time.Second

// Write implements provider.Provider. It takes one edit a call.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if len(edits) == 0 {
		return nil
	}
	if len(edits) > 1 {
		return fmt.Errorf("%w: Vultr takes one record set at a time, not %d", provider.ErrRefused, len(edits))
	}
	edit := edits[0]
	// Only an undo asks for a mixed TTL. That cannot be written, and an undo must not fail.
	if edit.After != nil && edit.After.TTL == mixedTTL {
		edit.After = new(*edit.After)
		edit.After.TTL = defaultTTL
	}
	if err := writeset.Check(zone, new(limits()), []provider.Edit{edit}); err != nil {
		return err
	}
	listed, err := p.look(ctx, zone, edit)
	if err != nil {
		return err
	}
	key := edit.Key()
	if live := liveSet(zone, listed.items[key]...); !live.Same(edit.Before) {
		if live.Same(edit.After) {
			return nil
		}
		return fmt.Errorf("%s: %w", key, provider.ErrStale)
	}
	live := listed.items[key]
	err = p.sendAll(ctx, listed, key, steps(zone, live, edit.After))
	if errors.Is(err, provider.ErrRefused) && len(live) > 1 && edit.After != nil && edit.After.TTL != edit.Before.TTL {
		// Vultr is reported to refuse any call that leaves a set with two TTLs, in words that are not known. The other
		// way takes values out for a moment, so it is only the second choice.
		err = p.sendAll(ctx, listed, key, stepsThroughOne(zone, live, edit.After))
	}
	return err
}

// sendAll makes the calls for one set, and keeps the listing for the next Write.
func (p *Provider) sendAll(ctx context.Context, listed *listing, key record.Key, calls []step) error {
	for i, call := range calls {
		if err := p.send(ctx, listed.zone, call); err != nil {
			return p.undo(ctx, listed.zone, calls[:i], err)
		}
	}
	for _, call := range calls {
		listed.note(key, call)
	}
	p.recent.Store(listed)
	return nil
}

// look lists the zone, since Vultr cannot be asked for one name. To spare a run of writes a listing each, the last
// listing is used again if the zone's record count and the edited records have not changed.
func (p *Provider) look(ctx context.Context, zone record.Name, edit provider.Edit) (*listing, error) {
	listed := p.recent.Swap(nil)
	if listed == nil || listed.zone != zone || time.Since(listed.taken) > maxListingAge ||
		!liveSet(zone, listed.items[edit.Key()]...).Same(edit.Before) {
		return p.listSettled(ctx, zone)
	}
	first, err := p.page(ctx, zone, "", 1)
	if err != nil {
		return nil, err
	}
	differs := func(it item) bool {
		var answer oneItem
		_, err := p.api.Once(ctx, httpapi.Request{Method: http.MethodGet, Path: recordPath(zone, it.ID), Into: &answer})
		return err != nil || answer.Record.key(zone) != it.key(zone) || !liveSet(zone, answer.Record).Same(liveSet(zone, it))
	}
	if *first.Meta.Total != listed.total || slices.ContainsFunc(listed.items[edit.Key()], differs) {
		return p.listSettled(ctx, zone)
	}
	return listed, nil
}

// note keeps the listing in step with a call that was made.
func (l *listing) note(key record.Key, call step) {
	items := slices.Clone(l.items[key])
	if call.from != nil {
		items = slices.DeleteFunc(items, func(it item) bool { return it.ID == call.from.ID })
	}
	if call.to != nil {
		items = append(items, *call.to)
	}
	l.total += len(items) - len(l.items[key])
	l.items[key] = items
}

// undo takes back the calls that were made before one failed. It does so only for ErrRefused and ErrStale, which
// promise the caller that nothing has changed.
func (p *Provider) undo(ctx context.Context, zone record.Name, made []step, failure error) error {
	if !errors.Is(failure, provider.ErrRefused) && !errors.Is(failure, provider.ErrStale) {
		return failure
	}
	for _, call := range slices.Backward(made) {
		if err := p.send(ctx, zone, step{from: call.to, to: call.from}); err != nil {
			return fmt.Errorf("%w: the set is partly changed: %s; then undoing failed: %s", provider.ErrUnavailable, failure.Error(), err.Error())
		}
	}
	return failure
}

type oneItem struct {
	Record item `json:"record"`
}

// fields is the body of a POST or, without the type, of a PATCH.
type fields struct {
	Type     string `json:"type,omitempty"`
	Name     string `json:"name"`
	Data     string `json:"data"`
	TTL      uint32 `json:"ttl"`
	Priority *int   `json:"priority,omitempty"`
}

func (it item) fields() fields {
	body := fields{Name: it.Name, Data: it.Data, TTL: it.TTL}
	if hasPriority(record.Type(it.Type)) {
		body.Priority = &it.Priority
	}
	return body
}

// send makes one call. After a creation, call.to has its id.
func (p *Provider) send(ctx context.Context, zone record.Name, call step) error {
	if call.from == nil {
		return p.create(ctx, zone, call.to)
	}
	request := httpapi.Request{Method: http.MethodDelete, Path: recordPath(zone, call.from.ID)}
	if call.to != nil {
		request.Method, request.Body = http.MethodPatch, call.to.fields()
	}
	return p.api.Retry(ctx, func() error {
		_, err := p.api.Once(ctx, request)
		switch {
		case httpapi.Status(err) != http.StatusNotFound:
			return err
		case call.to == nil:
			return nil
		}
		return fmt.Errorf("%s: %w", call.from.key(zone), provider.ErrStale)
	})
}

// create never repeats a POST that may have arrived, even if the zone does not show its record. The first POST
// could still take effect, and the value would then be there twice.
func (p *Provider) create(ctx context.Context, zone record.Name, it *item) error {
	body := it.fields()
	body.Type = it.Type
	var answer oneItem
	_, err := p.api.Do(ctx, httpapi.Request{Method: http.MethodPost, Path: recordsPath(zone), Body: body, Into: &answer})
	switch {
	case err == nil && answer.Record.ID != "":
		it.ID = answer.Record.ID
		return nil
	case err == nil:
		err = fmt.Errorf("%w: the answer does not confirm the new record", provider.ErrUnavailable)
	case !errors.Is(err, provider.ErrUnavailable) || httpapi.Status(err) == http.StatusTooManyRequests:
		return err
	}
	if listed, listErr := p.listSettled(ctx, zone); listErr == nil {
		for _, live := range listed.items[it.key(zone)] {
			if liveSet(zone, live).Same(liveSet(zone, *it)) {
				it.ID = live.ID
				return nil
			}
		}
	}
	return err
}
