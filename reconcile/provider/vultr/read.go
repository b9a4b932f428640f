package vultr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	perPage = 500
	// maxItems ends a listing that would never end.
	maxItems = 1_000_000
	// maxListings bounds how often a zone that keeps changing is listed in a row.
	maxListings = 4
)

// listing is a whole zone.
type listing struct {
	zone  record.Name
	taken time.Time
	total int
	items map[record.Key][]item
}

// tornError says why a listing's pages do not add up to a zone.
type tornError string

func (e tornError) Error() string { return string(e) }

const errChanging tornError = "the zone kept changing while it was listed"

// Read implements provider.Reader.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	// The listing that the last Write kept is now older than the plan's, so the next Write must not use it.
	p.recent.Store(nil)
	listed, err := p.listSettled(ctx, zone)
	if err != nil {
		return nil, err
	}
	var sets []record.Set
	for _, key := range slices.SortedFunc(maps.Keys(listed.items), record.Key.Compare) {
		if !key.Reserved(zone) {
			sets = append(sets, *liveSet(zone, listed.items[key]...))
		}
	}
	return sets, nil
}

// listSettled lists the zone. A listing of several pages is trusted only when the next listing has the same ids.
// If one record is deleted and another created between two pages, the pages shift and a third record is missed,
// although every count is right.
func (p *Provider) listSettled(ctx context.Context, zone record.Name) (*listing, error) {
	if !zone.Writable() {
		return nil, fmt.Errorf("%w: %.80q is not a zone's name", provider.ErrUnavailable, zone)
	}
	var previous map[string]item
	var torn tornError
	for range maxListings {
		byID, pages, err := p.list(ctx, zone)
		switch {
		case errors.As(err, &torn):
			continue
		case err != nil:
			return nil, err
		case pages > 1 && !maps.EqualFunc(byID, previous, func(_, _ item) bool { return true }):
			previous, torn = byID, errChanging
			continue
		}
		listed := &listing{zone: zone, taken: time.Now(), total: len(byID), items: map[record.Key][]item{}}
		for _, id := range slices.Sorted(maps.Keys(byID)) {
			key := byID[id].key(zone)
			listed.items[key] = append(listed.items[key], byID[id])
		}
		return listed, nil
	}
	return nil, fmt.Errorf("%w: %w", provider.ErrUnavailable, torn)
}

func (p *Provider) list(ctx context.Context, zone record.Name) (byID map[string]item, pages int, err error) {
	byID = map[string]item{}
	cursor, total := "", 0
	for pages = 1; ; pages++ {
		answer, err := p.page(ctx, zone, cursor, perPage)
		if err != nil {
			return nil, 0, err
		}
		if pages > 1 && *answer.Meta.Total != total {
			return nil, 0, errChanging
		}
		cursor, total = answer.Meta.Links.Next, *answer.Meta.Total
		for _, it := range answer.Records {
			// An empty id would address the whole zone.
			if it.ID == "" || it.Type == "" {
				return nil, 0, tornError("the listing holds a record without an id or a type")
			}
			if _, seen := byID[it.ID]; seen {
				return nil, 0, tornError("the listing holds a record twice")
			}
			byID[it.ID] = it
		}
		switch {
		case cursor == "" && len(byID) == total:
			return byID, pages, nil
		case cursor == "" || len(byID) > total || len(answer.Records) == 0:
			return nil, 0, tornError(fmt.Sprintf("the listing holds %d records where its total says %d", len(byID), total))
		}
	}
}

type page struct {
	Records []item `json:"records"`
	Meta    struct {
		Total *int `json:"total"`
		Links struct {
			Next string `json:"next"`
		} `json:"links"`
	} `json:"meta"`
}

func (p *Provider) page(ctx context.Context, zone record.Name, cursor string, size int) (answer page, err error) {
	query := url.Values{"per_page": {strconv.Itoa(size)}}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	err = p.api.Retry(ctx, func() error {
		answer = page{} // JSON is decoded over whatever a failed attempt left
		_, err := p.api.Once(ctx, httpapi.Request{Method: http.MethodGet, Path: recordsPath(zone), Query: query, Into: &answer})
		return err
	})
	switch {
	case httpapi.Status(err) == http.StatusNotFound:
		err = fmt.Errorf("%w; check that the domain is in the key's account", err)
	case errors.Is(err, provider.ErrAuth) && httpapi.Status(err) != 0:
		err = fmt.Errorf("%w; check the key, and that its access control allows this address", err)
	case err == nil && (answer.Meta.Total == nil || *answer.Meta.Total > maxItems):
		err = fmt.Errorf("%w: the listing has no usable total, so it may be incomplete", provider.ErrUnavailable)
	}
	return answer, err
}
