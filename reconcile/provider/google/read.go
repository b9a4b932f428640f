package google

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// maxPages and maxItems end a listing that would never end.
	maxPages = 10_000
	maxItems = 1_000_000
	// maxListings bounds how often a zone that keeps changing is listed in one Read.
	maxListings = 4
)

type rrset struct {
	Name          string    `json:"name"`
	Type          string    `json:"type"`
	TTL           uint32    `json:"ttl"`
	Values        []string  `json:"rrdatas"`
	RoutingPolicy *struct{} `json:"routingPolicy,omitempty"`
}

func (r rrset) live(zone record.Name) record.Set {
	set := record.LiveSet(r.Name, record.Type(r.Type), r.TTL, r.Values, zone)
	set.Opaque = set.Opaque || r.RoutingPolicy != nil
	set.Stored = &record.Stored{Name: r.Name, Values: r.Values}
	return set
}

// Read implements provider.Reader. A listing has no count, so one of several pages is trusted only
// when the next names the same sets.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	path, err := p.zonePath(ctx, zone)
	if err != nil {
		return nil, err
	}
	var previous map[record.Key]record.Set
	var flaw string
	for attempt := range maxListings {
		items, count, err := pages[rrset](ctx, p, httpapi.Request{Path: path + "/rrsets"}, true)
		if err != nil {
			return nil, err
		}
		var sets map[record.Key]record.Set
		sets, flaw = fold(items, zone)
		if flaw != "" {
			continue
		}
		if attempt == 0 && count == 1 || maps.EqualFunc(sets, previous, func(_, _ record.Set) bool { return true }) {
			maps.DeleteFunc(sets, func(key record.Key, _ record.Set) bool { return key.Reserved(zone) })
			return slices.SortedFunc(maps.Values(sets), func(a, b record.Set) int { return a.Key().Compare(b.Key()) }), nil
		}
		previous, flaw = sets, "the zone kept changing while it was listed"
	}
	return nil, fmt.Errorf("%w: %s", provider.ErrUnavailable, flaw)
}

// fold keys a listing, or says why it cannot be a whole zone.
func fold(items []rrset, zone record.Name) (sets map[record.Key]record.Set, flaw string) {
	sets = make(map[record.Key]record.Set, len(items))
	for _, item := range items {
		set := item.live(zone)
		if !set.Name.Within(zone) || set.Type == "" {
			return nil, "the listing holds a record set without a type or outside the zone"
		}
		if _, seen := sets[set.Key()]; seen && !set.Key().Reserved(zone) {
			return nil, fmt.Sprintf("the listing holds %.80q twice", set.Key())
		}
		sets[set.Key()] = set
	}
	if _, ok := sets[record.Key{Name: zone, Type: "SOA"}]; !ok {
		return nil, "the listing lacks the zone's SOA, so it is incomplete"
	}
	return sets, ""
}

// page is a page of either listing.
type page[T any] struct {
	Sets  []T    `json:"rrsets"`
	Zones []T    `json:"managedZones"`
	Next  string `json:"nextPageToken"`
}

// pages follows a listing to its end, and counts the pages.
func pages[T any](ctx context.Context, p *Provider, request httpapi.Request, known bool) (items []T, count int, err error) {
	query := map[string][]string{}
	maps.Copy(query, request.Query)
	request.Query = query
	seen := map[string]bool{}
	for count = 1; ; count++ {
		answer, err := get[page[T]](ctx, p, request, known)
		if err != nil {
			return nil, 0, err
		}
		items = append(append(items, answer.Sets...), answer.Zones...)
		switch {
		case answer.Sets == nil && answer.Zones == nil && count > 1 && answer.Next == "":
			return nil, 0, fmt.Errorf("%w: the listing ended early, on a page that holds no list", provider.ErrUnavailable)
		case answer.Next == "":
			return items, count, nil
		case seen[answer.Next] || count == maxPages || len(items) > maxItems:
			return nil, 0, fmt.Errorf("%w: the listing does not end", provider.ErrUnavailable)
		}
		seen[answer.Next] = true
		request.Query.Set("pageToken", answer.Next)
	}
}
