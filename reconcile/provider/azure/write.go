package azure

import (
	"context"
	"fmt"
	"net/http"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// current is a set as Azure has it now. The zero value stands for an absent set.
type current struct {
	set      *record.Set
	etag     string
	metadata map[string]string
}

// Write implements provider.Provider. It takes one edit.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if err := writeset.Check(zone, new(p.Limits()), edits); err != nil || len(edits) == 0 {
		return err
	}
	if len(edits) > 1 {
		return fmt.Errorf("%w: Azure has no transactions, so a write takes one edit, not %d", provider.ErrRefused, len(edits))
	}
	edit := edits[0]
	sent := false
	return p.api.Retry(ctx, func() error {
		var found current
		if edit.Before != nil || sent {
			var err error
			found, err = p.look(ctx, zone, edit.Key())
			if err != nil {
				return err
			}
		}
		switch {
		case sent && found.set.Same(edit.After):
			return nil // the earlier attempt was made, and only its answer was lost
		case !found.set.Same(edit.Before):
			return fmt.Errorf("%s: %w", edit.Key(), provider.ErrStale)
		}
		sent = true
		return p.replace(ctx, zone, found, edit)
	})
}

// look fetches one set, for use within Retry. The etag of a listing would not do: it also changes with the metadata,
// which is no reason to refuse an edit, and an edit that undoes another has none.
func (p *Provider) look(ctx context.Context, zone record.Name, key record.Key) (current, error) {
	var answer recordSet
	err := p.once(ctx, zone, getSet, httpapi.Request{Method: http.MethodGet, Path: p.setPath(zone, key), Into: &answer})
	switch {
	case httpapi.Status(err) == http.StatusNotFound:
		// The set counts as absent only if its zone is there.
		return current{}, p.once(ctx, zone, getZone, httpapi.Request{Method: http.MethodGet, Path: p.zonePath(zone)})
	case err != nil:
		return current{}, err
	case !answer.isComplete() || answer.Etag == "":
		return current{}, httpapi.Transient("the answer about %s lacks its name, type, etag or properties", key)
	}
	return current{set: new(p.service.live(zone, answer)), etag: answer.Etag, metadata: answer.Properties.Metadata}, nil
}

// replace makes the edit on condition that the set is still as it was found, for use within Retry.
func (p *Provider) replace(ctx context.Context, zone record.Name, found current, edit provider.Edit) error {
	request := httpapi.Request{Path: p.setPath(zone, edit.Key()), Header: http.Header{"If-Match": {found.etag}}}
	if edit.After == nil {
		request.Method = http.MethodDelete
		return p.once(ctx, zone, deleteSet, request)
	}
	request.Method = http.MethodPut
	// A PUT replaces the metadata too, so what others keep there is sent back.
	wanted := newProperties(edit.After, found.metadata)
	if p.service.public {
		request.Body = putBody[properties]{Properties: wanted}
	} else {
		request.Body = putBody[privateProperties]{Properties: privateProperties(wanted)}
	}
	if found.set == nil {
		request.Header = http.Header{"If-None-Match": {"*"}}
		return p.once(ctx, zone, createSet, request)
	}
	return p.once(ctx, zone, updateSet, request)
}
