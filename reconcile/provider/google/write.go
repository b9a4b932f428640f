package google

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/zonegate/zonegate/reconcile/delay"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// maxLooks bounds the wait for a pending change: two minutes at the default pace.
const maxLooks = 240

type change struct {
	Additions []rrset `json:"additions,omitempty"`
	Deletions []rrset `json:"deletions,omitempty"`
}

type progress struct {
	ID     string `json:"id"`
	Status string `json:"status"`
}

// Write implements provider.Provider. It returns when the change is no longer pending.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if err := writeset.Check(zone, new(p.Limits()), edits); err != nil || len(edits) == 0 {
		return err
	}
	path, err := p.zonePath(ctx, zone)
	if err != nil {
		return err
	}
	var c change
	for _, edit := range edits {
		if edit.Before != nil {
			stored, err := p.stored(ctx, path, zone, edit.Before)
			if err != nil {
				return err
			}
			c.Deletions = append(c.Deletions, stored)
		}
		if set := edit.After; set != nil {
			c.Additions = append(c.Additions, rrset{Name: set.Name.FQDN(), Type: string(set.Type), TTL: set.TTL, Values: set.ZoneText()})
		}
	}
	made, err := p.submit(ctx, path, c)
	if err != nil {
		return err
	}
	return p.await(ctx, path, made)
}

// stored spells a set as Cloud DNS stores it, which a deletion must repeat.
func (p *Provider) stored(ctx context.Context, path string, zone record.Name, set *record.Set) (rrset, error) {
	if set.Stored != nil {
		item := rrset{Name: set.Stored.Name, Type: string(set.Type), TTL: set.TTL, Values: set.Stored.Values}
		if live := item.live(zone); live.Key() == set.Key() && live.Same(set) {
			return item, nil
		}
	}
	query := url.Values{"name": {set.Name.FQDN()}, "type": {string(set.Type)}}
	items, _, err := pages[rrset](ctx, p, httpapi.Request{Path: path + "/rrsets", Query: query}, true)
	if err != nil {
		return rrset{}, err
	}
	for _, item := range items {
		if live := item.live(zone); live.Key() == set.Key() && live.Same(set) {
			return item, nil
		}
	}
	return rrset{}, fmt.Errorf("%s: %w", set.Key(), provider.ErrStale)
}

// submit sends the change, with retries. Sending it twice is safe: once it is made, its deletions and
// additions no longer fit the zone, so Cloud DNS refuses the repeat.
func (p *Provider) submit(ctx context.Context, path string, c change) (made progress, err error) {
	err = p.api.Retry(ctx, func() error {
		err := p.once(ctx, httpapi.Request{Method: http.MethodPost, Path: path + "/changes", Body: c, Into: &made})
		status := httpapi.Status(err)
		if status == http.StatusConflict && httpapi.HasCode(err, alreadyExists) ||
			status == http.StatusNotFound && httpapi.HasCode(err, aboutDeletion) {
			return httpapi.WithKind(err, provider.ErrStale)
		}
		return err
	})
	return made, err
}

func (p *Provider) await(ctx context.Context, path string, made progress) error {
	request := httpapi.Request{Path: path + "/changes/" + url.PathEscape(made.ID)}
	for looks := 0; made.Status != "done"; looks++ {
		switch {
		case made.Status != "pending" || made.ID == "":
			return fmt.Errorf("%w: the answer does not confirm the change", provider.ErrUnavailable)
		case looks == maxLooks:
			return fmt.Errorf("%w: the change was accepted and is still pending", provider.ErrUnavailable)
		}
		_ = delay.Sleep(ctx, p.pause) // if the context ends, the request below reports it
		var err error
		made, err = get[progress](ctx, p, request, true)
		if err != nil {
			return fmt.Errorf("%w (while waiting for a change that was accepted)", err)
		}
	}
	return nil
}
