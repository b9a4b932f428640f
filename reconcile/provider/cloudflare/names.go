package cloudflare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

// ReadNames implements provider.NameReader with one request for each name. It asks the very zone that the last Read listed,
// since the caller joins the two answers. It gives errors.ErrUnsupported if there is none, or if that zone's id is refused.
func (p *Provider) ReadNames(ctx context.Context, zone record.Name, names []record.Name) ([]record.Set, error) {
	entry, wasRead := p.zones.find(zone)
	// In a filter, a comma or a colon has a meaning, and an escape may not match the stored name.
	if !wasRead || slices.ContainsFunc(names, func(name record.Name) bool { return !name.Writable() }) {
		return nil, errors.ErrUnsupported
	}
	var sets []record.Set
	for _, name := range names {
		listed, err := p.listSettled(ctx, entry.recordsPath(), name)
		if errors.Is(err, provider.ErrAuth) || isRefusal(httpapi.Status(err)) {
			// The id of a zone that is gone may be refused just as a bad token is. Only a look-up tells them apart.
			p.zones.forget(zone)
			return nil, fmt.Errorf("%w: %w", errors.ErrUnsupported, err)
		}
		if err != nil {
			return nil, err
		}
		// A filter that is ignored, or that matches loosely, gives other names too.
		sets = append(sets, slices.DeleteFunc(listed.sets(zone), func(set record.Set) bool { return set.Name != name })...)
	}
	return sets, nil
}

// lastListed returns the zone that the last Read listed, or else looks it up.
func (p *Provider) lastListed(ctx context.Context, zone record.Name) (zoneEntry, error) {
	if entry, wasRead := p.zones.find(zone); wasRead {
		return entry, nil
	}
	return p.findZone(ctx, zone)
}

// knownZones keeps each zone as its last Read found it, which saves the other calls a look-up. It is safe for concurrent use.
type knownZones struct {
	mu      sync.Mutex
	entries map[record.Name]zoneEntry
}

func (k *knownZones) find(zone record.Name) (entry zoneEntry, wasRead bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	entry, wasRead = k.entries[zone]
	return entry, wasRead
}

func (k *knownZones) remember(zone record.Name, entry zoneEntry) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.entries == nil {
		k.entries = map[record.Name]zoneEntry{}
	}
	k.entries[zone] = entry
}

func (k *knownZones) forget(zone record.Name) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.entries, zone)
}
