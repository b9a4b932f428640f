package webhook

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	// minListingLife is how long a listing is shared. One that was slow to get is shared for twice as long as it took.
	minListingLife = 2 * time.Second
	// maxNameLength has room for the longest name with every byte escaped.
	maxNameLength = 1024
)

// listing is one answer to GET /records, which covers every zone at the server.
//
// For a short while it serves each zone once, so that a pass over many zones costs one listing. A zone that asks again
// gets a new one. A read-back therefore always begins after the writes that it is to show.
type listing struct {
	expires time.Time
	// served holds the zones that have had it.
	served map[record.Name]bool
	// runs holds the zones that are being written on the strength of it.
	runs map[record.Name]*run

	// err is why there is no answer. A failure is shared too, so that the zones do not each wait for it in turn.
	err    error
	filter domainFilter
	// within holds, for each listed name and each name above one, the endpoints at it or below it.
	within map[record.Name][]*endpoint
	// names holds the names that have an endpoint.
	names map[record.Name]bool
}

func (l *listing) isFresh() bool { return l != nil && time.Now().Before(l.expires) }

// listFor returns a recent listing that the zone has not had yet.
func (p *Provider) listFor(ctx context.Context, zone record.Name) (*listing, error) {
	if !p.recent.isFresh() || p.recent.served[zone] {
		p.recent = nil
		started := time.Now()
		listed := &listing{served: map[record.Name]bool{}, runs: map[record.Name]*run{}}
		listed.filter, listed.err = p.negotiate(ctx)
		if listed.err == nil {
			var endpoints []endpoint
			endpoints, listed.err = p.records(ctx)
			listed.index(endpoints)
		}
		if listed.err != nil && ctx.Err() != nil {
			return nil, listed.err // It is this caller's own failure, and says nothing about the server.
		}
		listed.expires = time.Now().Add(max(minListingLife, 2*time.Since(started)))
		p.recent = listed
	}
	p.recent.served[zone] = true
	return p.recent, p.recent.err
}

// negotiate checks that the server speaks the protocol, and returns its filter.
func (p *Provider) negotiate(ctx context.Context) (domainFilter, error) {
	var filter domainFilter
	header, err := p.api.Do(ctx, httpapi.Request{Method: http.MethodGet, Path: "/", Into: &filter, Nullable: true})
	if err != nil {
		return domainFilter{}, err
	}
	if got := header.Get("Content-Type"); got != mediaType {
		return domainFilter{}, fmt.Errorf("%w: the server answers with %.80q, not %q; check the URL", provider.ErrUnavailable, got, mediaType)
	}
	if err := filter.prepare(); err != nil {
		return domainFilter{}, fmt.Errorf("%w: %w", provider.ErrUnavailable, err)
	}
	return filter, nil
}

// records returns the endpoints of all the server's zones.
func (p *Provider) records(ctx context.Context) ([]endpoint, error) {
	var endpoints []endpoint
	_, err := p.api.Do(ctx, httpapi.Request{Method: http.MethodGet, Path: "/records", Into: &endpoints, Nullable: true})
	if err != nil {
		return nil, err
	}
	if endpoints == nil {
		// external-dns's rfc2136 provider answers so when it may not transfer its zones.
		return nil, fmt.Errorf("%w: the listing is null, as when a server cannot read its zones; see its log, and if they are all empty, add a record there",
			provider.ErrUnavailable)
	}
	for _, e := range endpoints {
		if e.key().Name == "" || e.Type == "" || len(e.Name) > maxNameLength {
			return nil, fmt.Errorf("%w: the listing holds an endpoint without a usable name or type", provider.ErrUnavailable)
		}
	}
	return endpoints, nil
}

func (l *listing) index(endpoints []endpoint) {
	l.within, l.names = map[record.Name][]*endpoint{}, map[record.Name]bool{}
	for i := range endpoints {
		listed := endpoints[i].key().Name
		l.names[listed] = true
		for name := range nameAndAbove(listed) {
			l.within[name] = append(l.within[name], &endpoints[i])
		}
	}
}

// hasNameAbove reports whether an endpoint stands above the zone, which shows that the server has a parent of it.
func (l *listing) hasNameAbove(zone record.Name) bool {
	for name := range nameAndAbove(zone) {
		if name != zone && l.names[name] {
			return true
		}
	}
	return false
}

// nameAndAbove yields a name and then each name above it, without the root.
func nameAndAbove(name record.Name) iter.Seq[record.Name] {
	return func(yield func(record.Name) bool) {
		for name != "" && yield(name) {
			_, above, _ := strings.Cut(string(name), ".")
			name = record.Name(above)
		}
	}
}

// asFailedRead is for the error of a POST that only asks. Its being turned down refuses no edit.
func asFailedRead(err error) error {
	if errors.Is(err, provider.ErrRefused) || errors.Is(err, provider.ErrStale) {
		return httpapi.WithKind(err, provider.ErrUnavailable)
	}
	return err
}
