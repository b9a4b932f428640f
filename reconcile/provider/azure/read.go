package azure

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// pageSize is large because each page counts as one of the zone's few lists a minute.
	pageSize = "1000"
	// maxPages and maxItems end a listing that would never end.
	maxPages = 2000
	maxItems = 1_000_000
	// maxListings bounds how often a zone that keeps changing is listed in one Read.
	maxListings = 4
)

// zoneResource is what Azure says of a zone itself.
type zoneResource struct {
	Properties struct {
		Sets      int `json:"numberOfRecordSets"`
		MaxSets   int `json:"maxNumberOfRecordSets"`
		MaxValues int `json:"maxNumberOfRecordsPerRecordSet"`
	} `json:"properties"`
}

type page struct {
	Sets []recordSet `json:"value"`
	Next string      `json:"nextLink"`
}

// Read implements provider.Reader.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	about, err := get[zoneResource](ctx, p, zone, getZone, httpapi.Request{Path: p.zonePath(zone)})
	if err != nil {
		return nil, err
	}
	sets, err := p.listWhole(ctx, zone, about.Properties.Sets)
	if err != nil {
		return nil, err
	}
	listed := len(sets)
	maps.DeleteFunc(sets, func(key record.Key, _ record.Set) bool { return key.Reserved(zone) })
	p.quotas.set(zone, quota{
		maxSets:   max(about.Properties.MaxSets, 0),
		maxValues: max(about.Properties.MaxValues, 0),
		unlisted:  listed - len(sets),
	})
	return slices.SortedFunc(maps.Values(sets), func(a, b record.Set) int { return a.Key().Compare(b.Key()) }), nil
}

// listWhole lists a zone that is said to have count sets. Pages are no snapshot, and the count can be out of date.
// So a listing that has several pages, or too few sets, is trusted only when the next one names the same sets.
func (p *Provider) listWhole(ctx context.Context, zone record.Name, count int) (map[record.Key]record.Set, error) {
	var previous map[record.Key]record.Set
	var flaw string
	for range maxListings {
		items, pages, err := p.list(ctx, zone)
		if err != nil {
			return nil, err
		}
		var sets map[record.Key]record.Set
		sets, flaw = p.service.fold(zone, items)
		if flaw != "" {
			continue
		}
		sameKeys := maps.EqualFunc(sets, previous, func(_, _ record.Set) bool { return true })
		if sameKeys || pages == 1 && len(sets) >= count {
			return sets, nil
		}
		previous, flaw = sets, "the zone kept changing while it was listed"
	}
	return nil, fmt.Errorf("%w: %s", provider.ErrUnavailable, flaw)
}

// list follows a listing to its end, and counts the pages.
func (p *Provider) list(ctx context.Context, zone record.Name) (items []recordSet, pages int, err error) {
	request := httpapi.Request{Path: p.zonePath(zone) + "/" + p.service.listing, Query: url.Values{"$top": {pageSize}}}
	seen := map[string]bool{}
	for pages = 1; ; pages++ {
		answer, err := get[page](ctx, p, zone, listSets, request)
		if err != nil {
			return nil, 0, err
		}
		items = append(items, answer.Sets...)
		switch {
		case answer.Sets == nil:
			return nil, 0, fmt.Errorf("%w: a page of the listing holds no list", provider.ErrUnavailable)
		case answer.Next == "":
			return items, pages, nil
		case seen[answer.Next] || pages == maxPages || len(items) > maxItems:
			return nil, 0, fmt.Errorf("%w: the listing does not end", provider.ErrUnavailable)
		}
		seen[answer.Next] = true
		// Only the link's query is used. The request goes to the same host and path again, so no answer can send
		// the access token elsewhere.
		link, err := url.Parse(answer.Next)
		if err != nil {
			return nil, 0, fmt.Errorf("%w: the link to the listing's next page is no URL", provider.ErrUnavailable)
		}
		request.Query = link.Query()
	}
}

// fold keys a listing, or says why it cannot be a whole zone.
func (s *service) fold(zone record.Name, items []recordSet) (sets map[record.Key]record.Set, flaw string) {
	sets = make(map[record.Key]record.Set, len(items))
	for _, item := range items {
		if !item.isComplete() {
			return nil, "the listing holds a record set without a name, a type or properties"
		}
		set := s.live(zone, item)
		if _, seen := sets[set.Key()]; seen {
			return nil, fmt.Sprintf("the listing holds %.80q twice", set.Key())
		}
		sets[set.Key()] = set
	}
	if _, ok := sets[record.Key{Name: zone, Type: "SOA"}]; !ok {
		return nil, "the listing lacks the zone's SOA, so it is incomplete"
	}
	return sets, ""
}
