package cloudflare

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	perPage = 5000
	// maxRecords ends a listing that would never end.
	maxRecords = 2_000_000
	// maxListings bounds how often a zone that keeps changing is listed in a row.
	maxListings = 4
)

// item is one record, which contains one value.
type item struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Type string `json:"type"`
	rdata
	TTL     uint32 `json:"ttl"`
	Proxied bool   `json:"proxied"`
	Meta    struct {
		// ReadOnly is true for a record of another Cloudflare product, such as Workers or Email Routing.
		ReadOnly bool `json:"read_only"`
	} `json:"meta"`
}

// listing contains records by their id.
type listing map[string]item

// tornError says why a listing's pages do not add up to a zone.
type tornError string

func (e tornError) Error() string { return string(e) }

const errChanging tornError = "the zone kept changing while it was listed"

// Read implements provider.Reader. It looks the zone up each time, as a zone that is moved or made again gets a new id.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	entry, err := p.findZone(ctx, zone)
	if err != nil {
		p.zones.forget(zone)
		return nil, err
	}
	listed, err := p.listSettled(ctx, entry.recordsPath(), "")
	if err != nil {
		return nil, err
	}
	p.zones.remember(zone, entry)
	sets := listed.sets(zone)
	p.learnFromListing(ctx, zone, entry, listed, sets)
	return sets, nil
}

// zoneEntry is a zone as the look-up lists it.
type zoneEntry struct {
	ID, Name, Status string
	Plan             struct {
		// LegacyID is the plan's short name. Its id is a hash, and its name is for display.
		LegacyID string `json:"legacy_id"`
	}
}

func (z zoneEntry) recordsPath() string { return "/zones/" + url.PathEscape(z.ID) + "/dns_records" }

func (z zoneEntry) isEnterprise() bool { return z.Plan.LegacyID == enterprisePlan }

// findZone looks the zone up, and notes its plan.
func (p *Provider) findZone(ctx context.Context, zone record.Name) (zoneEntry, error) {
	if !zone.Writable() {
		return zoneEntry{}, fmt.Errorf("%w: %.80q is not a zone's name", provider.ErrUnavailable, zone)
	}
	found, _, err := get[zoneEntry](ctx, p.api, "/zones", url.Values{"name": {string(zone)}, "per_page": {"50"}})
	if err != nil {
		return zoneEntry{}, err
	}
	// Cloudflare may spell an international name in Unicode.
	found = slices.DeleteFunc(found, func(z zoneEntry) bool {
		name, _ := record.ParseName(z.Name)
		return name != zone || z.ID == ""
	})
	// Several accounts may have one name, but only one of them serves it.
	if active := slices.DeleteFunc(slices.Clone(found), func(z zoneEntry) bool { return z.Status != "active" }); len(active) > 0 {
		found = active
	}
	switch len(found) {
	case 0:
		return zoneEntry{}, fmt.Errorf("%w: the token sees no zone %s; check that it has Zone:Read there", provider.ErrUnavailable, zone)
	case 1:
		p.learned.changeTerms(zone, func(terms *zoneTerms) { terms.enterprise = found[0].isEnterprise() })
		return found[0], nil
	}
	return zoneEntry{}, fmt.Errorf("%w: the token sees %d zones named %s; limit it to one", provider.ErrUnavailable, len(found), zone)
}

// get reads one page of a list, and how long the whole list is.
func get[Item any](ctx context.Context, api *httpapi.Client, path string, query url.Values) (items []Item, total int, err error) {
	var answer envelope[[]Item]
	err = api.Retry(ctx, func() error {
		answer = envelope[[]Item]{} // JSON is decoded over whatever a failed attempt left
		_, err := api.Once(ctx, httpapi.Request{Method: http.MethodGet, Path: path, Query: query, Into: &answer})
		return err
	})
	switch count := answer.Info.TotalCount; {
	case err != nil:
		return nil, 0, classifyAuth(err)
	case !answer.Success || count == nil || *count < 0 || *count > maxRecords:
		return nil, 0, fmt.Errorf("%w: the listing reports no success or no usable total_count, so it may be incomplete", provider.ErrUnavailable)
	}
	return answer.Result, *answer.Info.TotalCount, nil
}

// listSettled lists one name, or the whole zone for "". A listing of several pages is trusted only when the next
// listing names the same records. If one record is deleted and another created between two pages, the pages shift
// and a third record is missed, although every count is right.
func (p *Provider) listSettled(ctx context.Context, path string, name record.Name) (listing, error) {
	var previous listing
	var torn tornError
	for range maxListings {
		listed, pages, err := p.list(ctx, path, name)
		switch {
		case errors.As(err, &torn):
			continue
		case err != nil:
			return nil, err
		case pages == 1 || previous != nil && maps.EqualFunc(previous, listed, func(_, _ item) bool { return true }):
			return listed, nil
		}
		previous, torn = listed, errChanging
	}
	return nil, fmt.Errorf("%w: %w", provider.ErrUnavailable, torn)
}

func (p *Provider) list(ctx context.Context, path string, name record.Name) (listed listing, pages int, err error) {
	query := url.Values{"per_page": {strconv.Itoa(perPage)}}
	if name != "" {
		query.Set("name", string(name))
	}
	listed = listing{}
	for page, total := 1, 0; ; page++ {
		query.Set("page", strconv.Itoa(page))
		items, count, err := get[item](ctx, p.api, path, query)
		if err != nil {
			return nil, 0, err
		}
		if page > 1 && count != total {
			return nil, 0, errChanging
		}
		total = count
		for _, it := range items {
			if it.ID == "" || it.Name == "" || it.Type == "" {
				return nil, 0, tornError("the listing holds a record without an id, a name or a type")
			}
			if _, seen := listed[it.ID]; seen {
				return nil, 0, errChanging
			}
			listed[it.ID] = it
		}
		switch {
		case len(listed) == total:
			return listed, page, nil
		case len(listed) > total || len(items) == 0:
			return nil, 0, tornError(fmt.Sprintf("the listing holds %d records where total_count says %d", len(listed), total))
		}
	}
}

// sets folds the listing, without the reserved keys.
func (l listing) sets(zone record.Name) []record.Set {
	var sets []record.Set
	for key, items := range l.byKey(zone) {
		if !key.Reserved(zone) {
			sets = append(sets, *liveSet(items, zone))
		}
	}
	slices.SortFunc(sets, func(a, b record.Set) int { return a.Key().Compare(b.Key()) })
	return sets
}

// byKey groups the records into sets, each in the order of its ids.
func (l listing) byKey(zone record.Name) map[record.Key][]item {
	groups := make(map[record.Key][]item, len(l))
	for _, id := range slices.Sorted(maps.Keys(l)) {
		key := l[id].key(zone)
		groups[key] = append(groups[key], l[id])
	}
	return groups
}

// key calls a CNAME at the apex an ALIAS, since Cloudflare flattens it.
func (it item) key(zone record.Name) record.Key {
	name, err := record.ParseName(it.Name)
	if err != nil {
		name = record.Name(strings.ToLower(strings.TrimSuffix(it.Name, ".")))
	}
	if name == zone && it.Type == string(record.CNAME) {
		return record.Key{Name: name, Type: record.ALIAS}
	}
	return record.Key{Name: name, Type: record.Type(it.Type)}
}

// liveSet folds the records of one key, or returns nil for none. The lowest TTL counts, and one
// proxied record makes Cloudflare proxy them all.
func liveSet(items []item, zone record.Name) *record.Set {
	if len(items) == 0 {
		return nil
	}
	key := items[0].key(zone)
	texts := make([]string, len(items))
	ttl, auto, proxied, opaque := uint32(record.MaxTTL), true, false, false
	for i, it := range items {
		var whole bool
		texts[i], whole = it.zoneText(key.Type)
		if it.TTL == autoTTL {
			ttl = min(ttl, autoSeconds)
		} else {
			ttl, auto = min(ttl, it.TTL), false
		}
		proxied, opaque = proxied || it.Proxied, opaque || !whole || it.Meta.ReadOnly
	}
	set := record.LiveSet(string(key.Name), key.Type, ttl, texts, zone)
	set.Opaque, set.AutoTTL = set.Opaque || opaque, auto
	if proxied {
		set.Proxied, set.TTL, set.AutoTTL = record.On, autoSeconds, true
	}
	return &set
}
