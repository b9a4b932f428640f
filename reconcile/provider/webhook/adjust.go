package webhook

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/zones/record"
)

// POST /adjustendpoints says in what form the server would store endpoints, and changes nothing. A plan does no I/O, so
// it cannot ask about its own sets. Read therefore asks about probes: a sample of each type at each of the usual TTLs.
// From the answer the plan knows which types are dropped, which TTLs are changed, and which properties every endpoint
// gets. Write asks again about the set itself, and refuses it if the server would store something that the plan did
// not show.

// maxAdjustmentsAge is how long the answer to the probes is used.
const maxAdjustmentsAge = time.Hour

// probedTTLs is sorted.
var probedTTLs = []uint32{1, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 43200, 86400, 604800, record.MaxTTL}

var probeValues = map[record.Type]string{
	record.A:     "192.0.2.1",
	record.AAAA:  "2001:db8::1",
	record.CAA:   `0 issue "example.net"`,
	record.CNAME: "example.net.",
	record.DNAME: "example.net.",
	record.MX:    "10 example.net.",
	record.NAPTR: `100 10 "S" "SIP+D2U" "" example.net.`,
	record.NS:    "example.net.",
	record.PTR:   "example.net.",
	record.SRV:   "0 0 443 example.net.",
	record.TXT:   "probe",
}

// adjustments is what the server made of the probes. It is never modified. The zero value predicts no change.
type adjustments struct {
	learned time.Time
	// ttls holds, for each type that the server kept, the stored TTL of each probe that it kept.
	ttls map[record.Type]map[uint32]uint32
	// defaults holds the properties that the server gave each type.
	defaults map[record.Type][]property
}

func (a *adjustments) drops(typ record.Type) bool { return len(a.ttls) > 0 && a.ttls[typ] == nil }

// storedTTL predicts what becomes of a TTL. One between two probes is changed only if both of them became the same.
func (a *adjustments) storedTTL(typ record.Type, ttl uint32) uint32 {
	if stored, probed := a.ttls[typ][ttl]; probed {
		return stored
	}
	next, _ := slices.BinarySearch(probedTTLs, ttl)
	if next == 0 || next == len(probedTTLs) {
		return ttl
	}
	below, hasBelow := a.ttls[typ][probedTTLs[next-1]]
	above, hasAbove := a.ttls[typ][probedTTLs[next]]
	if hasBelow && hasAbove && below == above {
		return below
	}
	return ttl
}

// unsetsTTL reports whether the server stores some endpoints without a TTL.
func (a *adjustments) unsetsTTL() bool {
	for _, ttls := range a.ttls {
		for _, stored := range ttls {
			if stored == unsetTTL {
				return true
			}
		}
	}
	return false
}

// areDefaults reports whether an endpoint's properties would all come back if it were written without them.
func (a *adjustments) areDefaults(typ record.Type, properties []property) bool {
	return !slices.ContainsFunc(properties, func(p property) bool { return !slices.Contains(a.defaults[typ], p) })
}

// learnAdjustments sends the probes, with names in the zone, unless their last answer is still good.
func (p *Provider) learnAdjustments(ctx context.Context, zone record.Name) error {
	if time.Since(p.adjustments.Load().learned) < maxAdjustmentsAge {
		return nil
	}
	var probes []endpoint
	ttlOfProbe := map[record.Key]uint32{}
	for _, typ := range p.types {
		for _, ttl := range probedTTLs {
			set := record.NewSet(probeName(typ, ttl, zone), typ, ttl, probeValues[typ])
			probes = append(probes, newEndpoint(&set, p.quoting))
			ttlOfProbe[set.Key()] = ttl
		}
	}
	answer, err := p.adjust(ctx, probes)
	if err != nil {
		return fmt.Errorf("asking how the server adjusts endpoints: %w", asFailedRead(err))
	}
	found := &adjustments{learned: time.Now(), ttls: map[record.Type]map[uint32]uint32{}, defaults: map[record.Type][]property{}}
	for _, e := range answer {
		key := e.key()
		ttl, asked := ttlOfProbe[key]
		if !asked || !e.hasUsableTTL() {
			continue
		}
		if found.ttls[key.Type] == nil {
			found.ttls[key.Type] = map[uint32]uint32{}
			found.defaults[key.Type] = e.Properties
		}
		found.ttls[key.Type][ttl] = uint32(e.TTL)
	}
	if len(found.ttls) == 0 {
		return fmt.Errorf("%w: the server drops every endpoint in %s; check that it has the zone", provider.ErrUnavailable, zone)
	}
	p.adjustments.Store(found)
	return nil
}

func probeName(typ record.Type, ttl uint32, zone record.Name) record.Name {
	name := canonicalName(fmt.Sprintf("zonegate-probe-%s-%d.%s", typ, ttl, zone))
	if typ == record.SRV {
		return "_probe._tcp." + name
	}
	return name
}

// adjustSet returns the endpoint to send for a set. Others that the server adds, such as an AAAA beside an A, are
// left out, since a write touches no other set.
func (p *Provider) adjustSet(ctx context.Context, zone record.Name, want *record.Set) (endpoint, error) {
	answer, err := p.adjust(ctx, []endpoint{newEndpoint(want, p.quoting)})
	if err != nil {
		return endpoint{}, err
	}
	answer = slices.DeleteFunc(answer, func(e endpoint) bool { return e.key() != want.Key() })
	if len(answer) == 0 {
		return endpoint{}, fmt.Errorf("%w: the server would drop it", provider.ErrRefused)
	}
	// What is asked here is in the spelling that is sent, which is not the one that such a server lists.
	quoting := p.quoting
	if quoting == Stripped {
		quoting = Quoted
	}
	stored := p.liveSet(zone, answer, quoting)
	switch {
	case stored.Opaque || len(answer) > 1:
		return endpoint{}, fmt.Errorf("%w: the server would store it in a form that Zonegate cannot manage", provider.ErrRefused)
	case !slices.Equal(stored.Values, want.Values):
		return endpoint{}, fmt.Errorf("%w: the server would store it as %.120q; declare that", provider.ErrRefused, stored.Values)
	case stored.TTL != want.TTL && stored.TTL != p.adjustments.Load().storedTTL(want.Type, sentTTL(want)):
		return endpoint{}, fmt.Errorf("%w: the server would store it with the TTL %d; declare that", provider.ErrRefused, stored.TTL)
	}
	return answer[0], nil
}

func (p *Provider) adjust(ctx context.Context, endpoints []endpoint) ([]endpoint, error) {
	var answer []endpoint
	_, err := p.api.Do(ctx, httpapi.Request{
		Method:     http.MethodPost,
		Path:       "/adjustendpoints",
		Body:       endpoints,
		Into:       &answer,
		Nullable:   true,
		Repeatable: true,
	})
	return answer, err
}
