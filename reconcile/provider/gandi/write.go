package gandi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-gandi/go-gandi/livedns"
	"github.com/go-gandi/go-gandi/types"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

// change is an edit that has been checked, with the name that addresses it at Gandi.
type change struct {
	provider.Edit
	zone record.Name
	name string
}

// path addresses the one set that is edited.
func (c change) path() string {
	return "/domains/" + segment(c.zone) + "/records/" + segment(c.name) + "/" + segment(c.Key().Type)
}

// Write implements provider.Provider. It takes one edit a call.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if len(edits) == 0 {
		return nil
	}
	if len(edits) > 1 {
		return fmt.Errorf("%w: Gandi takes one record set at a time, not %d", provider.ErrRefused, len(edits))
	}
	c, err := p.check(zone, edits[0])
	if err != nil {
		return fmt.Errorf("%w: %w", provider.ErrRefused, err)
	}
	// A POST cannot overwrite a set, so the first attempt to create one need not read it first.
	look := c.Before != nil
	return p.api.Retry(ctx, func() error {
		if look {
			if done, err := p.settled(ctx, c); done || err != nil {
				return err
			}
		}
		look = true
		switch {
		case c.Before == nil:
			return p.create(ctx, c)
		case c.After == nil:
			return p.remove(ctx, c)
		default:
			return p.store(ctx, http.MethodPut, c)
		}
	})
}

// check makes sure that the edit addresses exactly one set. With an empty name or type, the same
// request would replace a whole name or zone.
func (p *Provider) check(zone record.Name, edit provider.Edit) (change, error) {
	if edit.Before == nil && edit.After == nil {
		return change{}, errors.New("the edit is empty")
	}
	key := edit.Key()
	if !zone.Writable() || !key.Name.Writable() || !key.Name.Within(zone) || !key.Type.Known() || key.Reserved(zone) {
		return change{}, fmt.Errorf("%.300q cannot be written in the zone %.300q", key, zone)
	}
	c := change{Edit: edit, zone: zone, name: key.Name.Relative(zone)}
	for _, set := range []*record.Set{edit.Before, edit.After} {
		if set != nil && (set.Opaque || set.Key() != key || len(set.Values) == 0) {
			return change{}, fmt.Errorf("the edit of %s holds an opaque, empty or different set", key)
		}
	}
	if edit.Before != nil && edit.Before.Stored != nil {
		if !strings.EqualFold(edit.Before.Stored.Name, c.name) {
			return change{}, fmt.Errorf("%.300q is not a spelling of %s", edit.Before.Stored.Name, key.Name)
		}
		c.name = edit.Before.Stored.Name
	}
	if edit.After != nil {
		limits := p.Limits()
		if err := limits.Check(zone, edit.After); err != nil {
			return change{}, fmt.Errorf("LiveDNS %w", err)
		}
	}
	return c, nil
}

// settled reports whether the set is already as wanted. If it is neither that nor as it was read,
// the error is ErrStale.
func (p *Provider) settled(ctx context.Context, c change) (bool, error) {
	live, err := p.lookUp(ctx, c)
	if err == nil && live == nil {
		// Gandi gives the same 404 for a missing set and a missing zone. A second request tells them apart.
		_, err = p.api.Once(ctx, httpapi.Request{Method: http.MethodGet, Path: "/domains/" + segment(c.zone)})
	}
	switch {
	case err != nil:
		return false, explainMissingZone(err)
	case live.Same(c.After):
		return true, nil
	case !live.Same(c.Before):
		return false, provider.ErrStale
	}
	return false, nil
}

// lookUp returns the live set, or nil after a 404.
func (p *Provider) lookUp(ctx context.Context, c change) (*record.Set, error) {
	var item livedns.DomainRecord
	_, err := p.api.Once(ctx, httpapi.Request{Method: http.MethodGet, Path: c.path(), Into: &item})
	switch {
	case httpapi.Status(err) == http.StatusNotFound:
		return nil, nil
	case err != nil:
		return nil, err
	}
	set := liveSet(item, c.zone)
	if set.Key() != c.Key() {
		return nil, httpapi.Transient("the answer is not the record set that was asked for")
	}
	return &set, nil
}

func (p *Provider) create(ctx context.Context, c change) error {
	err := p.store(ctx, http.MethodPost, c)
	if httpapi.Status(err) != http.StatusConflict {
		return explainMissingZone(err)
	}
	// Either the set exists, or it clashes with another type and the refusal stands.
	if done, lookErr := p.settled(ctx, c); done || lookErr != nil {
		return lookErr
	}
	return err
}

// store sends the new set, and insists on Gandi's acknowledgement.
func (p *Provider) store(ctx context.Context, method string, c change) error {
	var answer types.StandardResponse
	body := livedns.DomainRecord{RrsetTTL: int(c.After.TTL), RrsetValues: c.After.ZoneText()}
	_, err := p.api.Once(ctx, httpapi.Request{Method: method, Path: c.path(), Body: body, Into: &answer})
	if err == nil && answer.Message == "" {
		return httpapi.Unconfirmed(errors.New("the answer does not acknowledge it"))
	}
	return err
}

func (p *Provider) remove(ctx context.Context, c change) error {
	_, err := p.api.Once(ctx, httpapi.Request{Method: http.MethodDelete, Path: c.path()})
	if httpapi.Status(err) == http.StatusNotFound {
		return nil // someone else was quicker
	}
	return err
}
