// Package webhook is the provider for any server that speaks external-dns's webhook protocol.
//
// The protocol loses information. It has no zones, pages, counts or preconditions: one listing holds the endpoints
// of every zone, an endpoint being a name and a type with its targets. A server may answer a write with success
// although it dropped it, and gives the same empty 500 for a refusal and for an outage. So the provider looks before
// it writes, sends one set a call, and leaves it to the read-back to say what was made.
//
// Servers are written for a client that makes one call at a time, so the provider does the same.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	mediaType = "application/external.dns.webhook+json;version=1"
	// maxBody is the bound that external-dns itself puts on an answer.
	maxBody = 32 << 20
	// unsetTTL is listed for a set that has no TTL, or whose endpoints disagree about it.
	unsetTTL = 0
	// defaultTTL is sent in place of unsetTTL, which some servers would serve as it is.
	defaultTTL = 300
)

// Types lists the record types that the protocol can carry.
func Types() []record.Type {
	return []record.Type{
		record.A, record.AAAA, record.CAA, record.CNAME, record.DNAME, record.MX, record.NAPTR, record.NS, record.PTR, record.SRV, record.TXT,
	}
}

// Options configures a Provider. Only URL is required.
type Options struct {
	// URL is where the server listens, such as http://127.0.0.1:8888.
	URL string
	// Types are those that the server both writes and lists. It cannot be asked. The default is A, AAAA, CNAME and TXT.
	Types []record.Type
	// Zones, if given, are all the zones that the server has. Any other zone is then missing.
	Zones []record.Name
	// Quoting says how the server spells TXT values.
	Quoting Quoting
	// Backoff is the wait before the first retry. The default is half a second.
	Backoff time.Duration
}

// Provider reads and writes zones through a webhook server.
type Provider struct {
	api     *httpapi.Client
	types   []record.Type
	zones   []record.Name
	quoting Quoting
	// adjustments is what the server was last found to make of endpoints. It is never nil.
	adjustments atomic.Pointer[adjustments]

	// turn is held for the length of a Read or a Write, and guards the fields below. It is a channel, so that
	// waiting for it can be cancelled.
	turn chan struct{}
	// recent is the last listing, or nil.
	recent *listing
	// lastSeen holds what each zone had when it was last listed.
	lastSeen map[record.Name]sightings
}

var _ provider.Provider = (*Provider)(nil)

// New checks the options. It does no I/O.
func New(options Options) (*Provider, error) {
	types := slices.Compact(slices.Sorted(slices.Values(options.Types)))
	if len(types) == 0 {
		types = []record.Type{record.A, record.AAAA, record.CNAME, record.TXT}
	}
	for _, typ := range types {
		if !slices.Contains(Types(), typ) {
			return nil, fmt.Errorf("the protocol has no %.20s records; the types are %v", typ, Types())
		}
	}
	if slices.Contains(types, record.NS) && !slices.Contains(types, record.TXT) {
		return nil, errors.New("the type NS needs TXT too, since a delegation always gets an ownership mark")
	}
	if options.Quoting != QuotingUnknown && !slices.Contains(Quotings(), options.Quoting) {
		return nil, fmt.Errorf("the quoting of TXT is one of %v, not %.20q", Quotings(), options.Quoting)
	}
	api, err := httpapi.New(httpapi.Options{
		URL:       options.URL,
		Anonymous: true,
		MediaType: mediaType,
		MaxBody:   maxBody,
		Backoff:   options.Backoff,
		Explain:   func(body []byte) httpapi.Explanation { return httpapi.Explanation{Message: explain(body)} },
	})
	if err != nil {
		return nil, err
	}
	p := &Provider{
		api:      api,
		types:    types,
		zones:    slices.Clone(options.Zones),
		quoting:  options.Quoting,
		turn:     make(chan struct{}, 1),
		lastSeen: map[record.Name]sightings{},
	}
	p.adjustments.Store(&adjustments{})
	return p, nil
}

// explain does not repeat the body of an error answer. The server holds the credential of a DNS host, which
// Zonegate does not know and so could not take out of the text.
func explain(body []byte) string {
	if len(body) == 0 {
		return "the server gave no reason; see its log"
	}
	return "see the server's log"
}

// Limits implements provider.Reader.
func (p *Provider) Limits() provider.Limits {
	adjusted := p.adjustments.Load()
	limits := provider.Limits{
		Types:  slices.Clone(p.types),
		MinTTL: 1,
		Rule: func(zone record.Name, set *record.Set) error {
			if adjusted.drops(set.Type) {
				return fmt.Errorf("has a server that drops %s records", set.Type)
			}
			if child, ok := childOf(zone, p.zones, set.Name); ok {
				return fmt.Errorf("would write it to the zone %s, which the same server has", child)
			}
			return p.quoting.check(set)
		},
		Store: func(want record.Set, _ []*record.Set) record.Set {
			want.Options = record.Options{}
			want.TTL = adjusted.storedTTL(want.Type, want.TTL)
			return want
		},
		// A delegation looks the same as the apex NS of a child zone that has nothing else.
		NeedsMark:       func(_ record.Name, set *record.Set) bool { return set.Type == record.NS },
		ListsChildZones: true,
	}
	if adjusted.unsetsTTL() {
		limits.MinTTL = unsetTTL
	}
	return limits
}

// takeTurn waits until no other call is under way. Unless it fails, the caller calls endTurn.
func (p *Provider) takeTurn(ctx context.Context) error {
	if ctx.Err() == nil {
		select {
		case p.turn <- struct{}{}:
			return nil
		case <-ctx.Done():
		}
	}
	return fmt.Errorf("%w: not sent: %w", provider.ErrUnavailable, ctx.Err())
}

func (p *Provider) endTurn() { <-p.turn }

// sentTTL returns the TTL to send for a set.
func sentTTL(set *record.Set) uint32 { return cmp.Or(set.TTL, defaultTTL) }
