package webhook

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// Read implements provider.Reader.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	if err := p.takeTurn(ctx); err != nil {
		return nil, err
	}
	defer p.endTurn()
	view, err := p.look(ctx, zone)
	if err != nil {
		return nil, err
	}
	var sets []record.Set
	for _, key := range slices.SortedFunc(maps.Keys(view.endpoints), record.Key.Compare) {
		if key.Reserved(zone) {
			continue
		}
		set := p.liveSet(zone, view.endpoints[key], p.quoting)
		// The protocol has no ALIAS, so one is listed as a CNAME at the apex, which no file can declare.
		isAlias := key == record.Key{Name: zone, Type: record.CNAME}
		set.Opaque = set.Opaque || isAlias || view.checkReach(key) != nil
		sets = append(sets, *set)
	}
	return sets, nil
}

// look returns the zone as it is now. If it succeeds, p.recent is the listing that it used.
func (p *Provider) look(ctx context.Context, zone record.Name) (*zoneView, error) {
	if !zone.Writable() {
		return nil, fmt.Errorf("%w: %.80q is not a zone's name", provider.ErrUnavailable, zone)
	}
	if len(p.zones) > 0 && !slices.Contains(p.zones, zone) {
		return nil, fmt.Errorf("%w: %s is not among the provider's zones in the configuration", provider.ErrUnavailable, zone)
	}
	listed, err := p.listFor(ctx, zone)
	if err != nil {
		return nil, err
	}
	if !listed.filter.takesPartOf(zone) {
		return nil, fmt.Errorf("%w: the server's domain filter leaves out %s", provider.ErrUnavailable, zone)
	}
	if err := p.learnAdjustments(ctx, zone); err != nil {
		return nil, err
	}
	view := viewOf(listed, zone, p.zones)
	if err := p.noteSightings(view); err != nil {
		return nil, err
	}
	return view, nil
}

// sightings holds the sets of a zone that were last listed. The value is true if we have asked to delete the set.
type sightings map[record.Key]bool

// noteSightings remembers what the zone holds, and fails if it has become empty other than by our own deletions.
// A server that cannot read one of its zones may list the others and report success.
func (p *Provider) noteSightings(view *zoneView) error {
	before := p.lastSeen[view.zone]
	if len(view.endpoints) == 0 {
		for _, deleted := range before {
			if !deleted {
				return fmt.Errorf("%w: the server suddenly lists nothing in %s; see its log, and if the zone was emptied, add a record there or restart Zonegate",
					provider.ErrUnavailable, view.zone)
			}
		}
		delete(p.lastSeen, view.zone)
		return nil
	}
	now := make(sightings, len(view.endpoints))
	for key := range view.endpoints {
		now[key] = before[key]
	}
	p.lastSeen[view.zone] = now
	return nil
}
