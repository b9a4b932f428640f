package gandi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gandi/go-gandi/livedns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	perPage = 500
	// maxSets ends a listing that would never end.
	maxSets = 1_000_000
	// maxListings bounds how often a zone that keeps changing is listed in one Read.
	maxListings = 4
)

// storedKey is a set's name and type in Gandi's own, case-sensitive spelling.
type storedKey struct{ name, typ string }

type listing map[storedKey]livedns.DomainRecord

// tornError says why a listing's pages do not add up to a zone.
type tornError string

func (e tornError) Error() string { return string(e) }

const errUncounted tornError = "the listing has no usable Total-Count header, so it may be incomplete"

// Read implements provider.Reader.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	if !zone.Writable() {
		return nil, fmt.Errorf("%w: %.80q is not a zone's name", provider.ErrUnavailable, zone)
	}
	listed, err := p.listSettled(ctx, zone, "")
	if err != nil {
		return nil, explainMissingZone(err)
	}
	p.spellings.learn(zone, listed)
	return listed.sets(zone), nil
}

// listSettled lists one name as Gandi spells it, or the whole zone for "". A listing of several pages is trusted only
// when the next listing names the same sets. If one set is deleted and another created between two pages, the pages
// shift and a third set is missed, although every count is right.
func (p *Provider) listSettled(ctx context.Context, zone record.Name, spelling string) (listing, error) {
	var previous listing
	var torn tornError
	for range maxListings {
		listed, pages, err := p.list(ctx, zone, spelling)
		switch {
		case errors.Is(err, errUncounted):
			return nil, fmt.Errorf("%w: %w", provider.ErrUnavailable, err)
		case errors.As(err, &torn):
			continue
		case err != nil:
			return nil, err
		case pages == 1 || previous != nil && previous.sameKeys(listed):
			return listed, nil
		}
		previous, torn = listed, "the zone kept changing while it was listed"
	}
	return nil, fmt.Errorf("%w: %w", provider.ErrUnavailable, torn)
}

// list reads every page. go-gandi's own listing sets no page size, checks no count, and fails on a
// last page that links only backwards.
func (p *Provider) list(ctx context.Context, zone record.Name, spelling string) (listed listing, pages int, err error) {
	listed = listing{}
	for page, total := 1, 0; ; page++ {
		items, count, err := p.page(ctx, zone, spelling, page)
		if err != nil {
			return nil, 0, err
		}
		if page > 1 && count != total {
			return nil, 0, tornError("the zone kept changing while it was listed")
		}
		total = count
		for _, item := range items {
			key := storedKey{item.RrsetName, item.RrsetType}
			if key.name == "" || key.typ == "" {
				return nil, 0, tornError("the listing holds a record set without a name or a type")
			}
			if _, seen := listed[key]; seen {
				return nil, 0, tornError(fmt.Sprintf("the listing holds %.80q twice", key.name+" "+key.typ))
			}
			listed[key] = item
		}
		switch {
		case len(listed) == total:
			return listed, page, nil
		case len(listed) > total || len(items) == 0:
			return nil, 0, tornError(fmt.Sprintf("the listing holds %d record sets where Total-Count says %d", len(listed), total))
		}
	}
}

func (p *Provider) page(ctx context.Context, zone record.Name, spelling string, page int) (items []livedns.DomainRecord, total int, err error) {
	path := "/domains/" + segment(zone) + "/records"
	if spelling != "" {
		path += "/" + segment(spelling)
	}
	var header http.Header
	err = p.api.Retry(ctx, func() (err error) {
		items = nil // JSON is decoded over whatever a failed attempt left
		header, err = p.api.Once(ctx, httpapi.Request{
			Method: http.MethodGet,
			Path:   path,
			Query:  url.Values{"page": {strconv.Itoa(page)}, "per_page": {strconv.Itoa(perPage)}},
			Into:   &items,
		})
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	count := header.Get("Total-Count")
	if spelling != "" {
		count = countAtName(header, len(items))
	}
	total, err = strconv.Atoi(count)
	if err != nil || total < 0 || total > maxSets {
		return nil, 0, errUncounted
	}
	return items, total, nil
}

func (l listing) sameKeys(other listing) bool {
	return maps.EqualFunc(l, other, func(_, _ livedns.DomainRecord) bool { return true })
}

// sets folds the listing. Spellings that differ only in case cannot be written as one, so they become
// one Opaque set.
func (l listing) sets(zone record.Name) []record.Set {
	byKey := make(map[record.Key]record.Set, len(l))
	for _, item := range l {
		set := liveSet(item, zone)
		if twin, ok := byKey[set.Key()]; ok {
			set = record.NewSet(set.Name, set.Type, min(set.TTL, twin.TTL), slices.Concat(set.Values, twin.Values)...)
			set.Opaque = true
		}
		if !set.Key().Reserved(zone) {
			byKey[set.Key()] = set
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b record.Set) int { return a.Key().Compare(b.Key()) })
}

func liveSet(item livedns.DomainRecord, zone record.Name) record.Set {
	name := string(zone)
	if item.RrsetName != "@" {
		name = item.RrsetName + "." + name
	}
	ttl := cmp.Or(item.RrsetTTL, defaultTTL)
	bounded := min(max(ttl, 0), record.MaxTTL)
	typ := strings.ToUpper(item.RrsetType)
	set := record.LiveSet(name, record.Type(typ), uint32(bounded), item.RrsetValues, zone)
	set.Opaque = set.Opaque || ttl != bounded || typ != item.RrsetType
	set.Boundaries = nil // Gandi cuts text where it likes
	set.Stored = &record.Stored{Name: item.RrsetName}
	return set
}
