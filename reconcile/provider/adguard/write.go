package adguard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/overlay"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// restoreTimeout bounds the putting back of disabled rewrites, which goes on when the caller has given up.
const restoreTimeout = 15 * time.Second

// Write implements provider.Provider.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if len(edits) > 1 {
		return fmt.Errorf("%w: AdGuard Home has no transactions, so a write takes one edit", provider.ErrRefused)
	}
	if err := writeset.Check(zone, new(p.Limits()), edits); err != nil || len(edits) == 0 {
		return err
	}
	edits = overlay.AsStored(edits)
	var rewrites []rewrite
	if _, err := p.api.Do(ctx, listInto(&rewrites)); err != nil {
		return err
	}
	if err := writeset.Apply(setsOf(zone, rewrites), edits); err != nil {
		return err
	}
	edit := edits[0]
	err := p.converge(ctx, rewrites, func(live []rewrite) []httpapi.Request { return requestsFor(edit, live) })
	return errors.Join(err, p.restore(ctx, disabledTwins(edit, rewrites)))
}

// converge sends the requests that plan gives for the list. An addition that is sent twice makes a duplicate, so after
// a transient failure it reads the list and plans again. If rewrites is nil, it reads the list at first too.
func (p *Provider) converge(ctx context.Context, rewrites []rewrite, plan func([]rewrite) []httpapi.Request) error {
	changed := false
	err := p.api.Retry(ctx, func() error {
		defer func() { rewrites = nil }()
		if rewrites == nil {
			if _, err := p.api.Once(ctx, listInto(&rewrites)); err != nil {
				return err
			}
		}
		for _, request := range plan(rewrites) {
			if _, err := p.api.Once(ctx, request); err != nil {
				return err
			}
			changed = true
		}
		return nil
	})
	if changed && errors.Is(err, provider.ErrRefused) {
		return httpapi.WithKind(err, provider.ErrUnavailable) // a refusal would promise that nothing has changed
	}
	return err
}

// requestsFor adds before it deletes, so that the name always has an answer.
func requestsFor(edit provider.Edit, rewrites []rewrite) []httpapi.Request {
	key := edit.Key()
	var requests []httpapi.Request
	live := setsOf(key.Name, rewrites)[key].Values
	for _, value := range overlay.Values(edit.After) {
		if !slices.Contains(live, value) {
			requests = append(requests, post("/add", rewrite{Domain: string(key.Name), Answer: overlay.Answer(value)}))
		}
	}
	for _, r := range removedBy(edit, rewrites) {
		requests = append(requests, post("/delete", r))
	}
	return requests
}

func post(path string, r rewrite) httpapi.Request {
	return httpapi.Request{Method: http.MethodPost, Path: path, Body: r}
}

// removedBy returns the live rewrites whose values an edit takes away, each spelling once.
func removedBy(edit provider.Edit, rewrites []rewrite) []rewrite {
	var removed []rewrite
	for _, r := range rewrites {
		entry := r.entry()
		goes := entry.Key == edit.Key() && slices.Contains(overlay.Values(edit.Before), entry.Value) && !slices.Contains(overlay.Values(edit.After), entry.Value)
		if goes && r.live() && !slices.ContainsFunc(removed, r.equals) {
			removed = append(removed, rewrite{Domain: r.Domain, Answer: r.Answer})
		}
	}
	return removed
}

// disabledTwins returns the disabled rewrites that AdGuard Home deletes along with those that the edit removes.
func disabledTwins(edit provider.Edit, rewrites []rewrite) []rewrite {
	removed := removedBy(edit, rewrites)
	return slices.DeleteFunc(slices.Clone(rewrites), func(r rewrite) bool { return !r.disabled() || !slices.ContainsFunc(removed, r.equals) })
}

// restore adds those of the disabled rewrites that have gone.
func (p *Provider) restore(ctx context.Context, disabled []rewrite) error {
	if len(disabled) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreTimeout)
	defer cancel()
	err := p.converge(ctx, nil, func(rewrites []rewrite) (requests []httpapi.Request) {
		for _, twin := range disabled {
			i := slices.IndexFunc(rewrites, func(r rewrite) bool { return r.disabled() && r.equals(twin) })
			if i < 0 {
				requests = append(requests, post("/add", twin))
			} else {
				rewrites = slices.Delete(rewrites, i, i+1)
			}
		}
		return requests
	})
	if err != nil {
		return fmt.Errorf("a disabled rewrite of %s may be lost: %w", disabled[0].Domain, httpapi.WithKind(err, provider.ErrUnavailable))
	}
	return nil
}
