package powerdns

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

// rrset is a set in the API. It has no field for comments, because PowerDNS keeps a set's comments when a
// replacement leaves that field out.
type rrset struct {
	Name       string      `json:"name"`
	Type       record.Type `json:"type"`
	TTL        int64       `json:"ttl"`
	ChangeType string      `json:"changetype"`
	Records    []entry     `json:"records"`
}

type entry struct {
	Content  string `json:"content"`
	Disabled bool   `json:"disabled"`
}

type liveZone struct {
	secondary bool
	sets      map[record.Key]record.Set
}

// Read implements provider.Reader. A set that contains a disabled record is Opaque.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	var live liveZone
	err := p.api.Retry(ctx, func() (err error) {
		live, err = p.look(ctx, zone)
		return err
	})
	return slices.SortedFunc(maps.Values(live.sets), func(a, b record.Set) int { return a.Key().Compare(b.Key()) }), err
}

// look reads the whole zone in one attempt.
func (p *Provider) look(ctx context.Context, zone record.Name) (liveZone, error) {
	if !zone.Writable() {
		return liveZone{}, fmt.Errorf("%w: %.80q is not a zone's name", provider.ErrUnavailable, zone)
	}
	var answer struct {
		Kind   string
		RRsets []rrset
	}
	_, err := p.api.Once(ctx, httpapi.Request{Method: http.MethodGet, Path: zonePath(zone), Into: &answer})
	if httpapi.Status(err) == http.StatusNotFound {
		err = fmt.Errorf("%w; check that the zone exists and that the server has api=yes", err)
	}
	if err != nil {
		return liveZone{}, err
	}
	live := liveZone{
		secondary: slices.Contains([]string{"slave", "secondary", "consumer"}, strings.ToLower(answer.Kind)),
		sets:      make(map[record.Key]record.Set, len(answer.RRsets)),
	}
	hasSOA := false
	for _, item := range answer.RRsets {
		if item.Name == "" || item.Type == "" || item.Records == nil {
			return liveZone{}, fmt.Errorf("%w: the listing holds a set without a name, a type or a list of records", provider.ErrUnavailable)
		}
		if len(item.Records) == 0 { // only comments
			continue
		}
		set := item.set(zone)
		if twin, ok := live.sets[set.Key()]; ok {
			set = record.NewSet(set.Name, set.Type, min(set.TTL, twin.TTL), slices.Concat(set.Values, twin.Values)...)
			set.Opaque = true
		}
		hasSOA = hasSOA || set.Key() == record.Key{Name: zone, Type: "SOA"}
		if !set.Key().Reserved(zone) {
			live.sets[set.Key()] = set
		}
	}
	if !hasSOA {
		return liveZone{}, fmt.Errorf("%w: the listing of %s has no SOA, so it may be incomplete", provider.ErrUnavailable, zone)
	}
	return live, nil
}

func (r *rrset) set(zone record.Name) record.Set {
	texts, disabled := make([]string, len(r.Records)), false
	for i, entry := range r.Records {
		texts[i] = listedText(r.Type, entry.Content, zone)
		disabled = disabled || entry.Disabled
	}
	ttl := min(max(r.TTL, 0), record.MaxTTL)
	set := record.LiveSet(r.Name, r.Type, uint32(ttl), texts, zone)
	set.Opaque = set.Opaque || disabled || ttl != r.TTL
	return set
}
