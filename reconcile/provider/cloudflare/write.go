package cloudflare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// maxLookUps is the most names that are looked up one by one. For more, listing the zone is cheaper.
const maxLookUps = 4

// batch is one transaction. Cloudflare runs its lists in this order, so deletions make room for
// what is created. It has no puts, which would reset comments, tags and settings.
type batch struct {
	Deletes []operation `json:"deletes,omitempty"`
	Patches []operation `json:"patches,omitempty"`
	Posts   []operation `json:"posts,omitempty"`
}

// operation contains only the fields that are to be set.
type operation struct {
	ID   string      `json:"id,omitempty"`
	Name record.Name `json:"name,omitempty"`
	Type record.Type `json:"type,omitempty"`
	rdata
	TTL     uint32 `json:"ttl,omitempty"`
	Proxied *bool  `json:"proxied,omitempty"`
}

// Write implements provider.Provider. Each After is taken as Limits.AsStored gives it: one that is not
// proxied turns the proxy off.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if len(edits) == 0 {
		return nil
	}
	entry, err := p.lastListed(ctx, zone)
	if err != nil {
		return err
	}
	limits := p.Limits() // after the look-up, as they depend on the zone's plan
	if err := writeset.Check(zone, &limits, edits); err != nil {
		return err
	}
	path := entry.recordsPath()
	var lookErr error
	err = p.api.Retry(ctx, func() error {
		var live listing
		live, lookErr = p.look(ctx, path, edits)
		if lookErr != nil {
			return errLookFailed
		}
		b, err := newBatch(zone, edits, live.byKey(zone))
		if err != nil || len(b.Deletes)+len(b.Patches)+len(b.Posts) == 0 {
			return err
		}
		return p.send(ctx, path, b)
	})
	if lookErr != nil {
		p.zones.forget(zone) // its id may be out of date
		return lookErr
	}
	if errors.Is(err, provider.ErrZoneFull) {
		p.learned.expireUsage(zone)
	}
	return err
}

// errLookFailed stops Retry when the read before a write has failed. That read has had its own retries.
var errLookFailed = errors.New("the look before the write failed")

// look lists the edited names, or the whole zone if that is cheaper. Write needs the records' ids, and checks that
// the sets are still as they were read.
func (p *Provider) look(ctx context.Context, path string, edits []provider.Edit) (listing, error) {
	names := map[record.Name]bool{}
	for _, edit := range edits {
		names[edit.Key().Name] = true
	}
	if len(names) > maxLookUps {
		return p.listSettled(ctx, path, "")
	}
	all := listing{}
	for name := range names {
		listed, err := p.listSettled(ctx, path, name)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, listed)
	}
	return all, nil
}

func (p *Provider) send(ctx context.Context, path string, b *batch) error {
	var answer envelope[*struct{}]
	_, err := p.api.Once(ctx, httpapi.Request{Method: http.MethodPost, Path: path + "/batch", Body: b, Into: &answer})
	switch {
	case refusedWith(err, codeNoSuchRecord, codeRecordExists, codeIdenticalRecord):
		return httpapi.WithKind(err, provider.ErrStale)
	case refusedWith(err, codeQuotaExceeded):
		return httpapi.WithKind(err, provider.ErrZoneFull)
	case refusedWith(err, codeDomainBarred):
		return httpapi.WithKind(err, provider.ErrZoneRefused)
	case err == nil && !answer.Success:
		return httpapi.Unconfirmed(errors.New("the answer reports no success"))
	}
	return classifyAuth(err)
}

// newBatch leaves out the sets that are already as wanted, so that an attempt whose answer was lost is
// not made twice.
func newBatch(zone record.Name, edits []provider.Edit, live map[record.Key][]item) (*batch, error) {
	b := &batch{}
	for _, edit := range edits {
		items := live[edit.Key()]
		switch set := liveSet(items, zone); {
		case set.Same(edit.After):
		case !set.Same(edit.Before):
			return nil, fmt.Errorf("%s: %w", edit.Key(), provider.ErrStale)
		case edit.After == nil:
			b.remove(items)
		default:
			if err := b.replace(zone, items, edit.After); err != nil {
				return nil, fmt.Errorf("%w: %s: %w", provider.ErrRefused, edit.Key(), err)
			}
		}
	}
	return b, nil
}

func (b *batch) remove(items []item) {
	for _, it := range items {
		b.Deletes = append(b.Deletes, operation{ID: it.ID})
	}
}

// replace turns a set's records into want. A record whose value stays is touched only for its TTL or
// proxy. A new value takes over the record of one that goes, with its comment and tags.
func (b *batch) replace(zone record.Name, items []item, want *record.Set) error {
	missing := want.ExactValues()
	var spare []item
	for _, it := range items {
		live := liveSet([]item{it}, zone).ExactValues()[0].Compared()
		at := slices.IndexFunc(missing, func(value record.Value) bool { return value.Compared() == live })
		if at < 0 {
			spare = append(spare, it)
			continue
		}
		missing = slices.Delete(missing, at, at+1)
		if patch := settings(it, want); patch.TTL != 0 || patch.Proxied != nil {
			b.Patches = append(b.Patches, patch)
		}
	}
	for _, value := range missing {
		list, old := &b.Posts, item{}
		if len(spare) > 0 {
			list, old, spare = &b.Patches, spare[0], spare[1:]
		}
		op := settings(old, want)
		op.Name, op.Type = want.Name, want.Type
		if want.Type == record.ALIAS {
			op.Type = record.CNAME
		}
		var err error
		op.rdata, err = encode(want.Type, value)
		if err != nil {
			return err
		}
		*list = append(*list, op)
	}
	b.remove(spare)
	return nil
}

// settings returns the operation that gives a record the set's TTL and proxy, where they differ.
func settings(it item, want *record.Set) operation {
	op, ttl := operation{ID: it.ID}, want.TTL
	if want.AutoTTL || want.IsProxied() {
		ttl = autoTTL
	}
	if it.TTL != ttl {
		op.TTL = ttl
	}
	if it.Proxied != want.IsProxied() {
		op.Proxied = new(want.IsProxied())
	}
	return op
}
