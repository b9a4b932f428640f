package cloudflare

import (
	"errors"
	"fmt"
	"slices"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	minTTL           = 60
	minEnterpriseTTL = 30
	maxTTL           = 86400
	// maxWireSize bounds the data of one record, in bytes as they are served.
	maxWireSize = 4096
	// maxContent bounds the content of all the records of one name and type, in characters as the API spells them.
	maxContent = 8192
	// maxNameServers bounds one delegation.
	maxNameServers = 10
)

// Limits implements provider.Reader. A zone that has not been read yet has no known quota, and the rules of the Free plan.
func (p *Provider) Limits() provider.Limits {
	terms := p.learned.snapshot()
	return provider.Limits{
		Types:           provider.TypesExcept(record.DHCID, record.DNAME, record.RP, record.SPF),
		MinTTL:          minTTL,
		MaxTTL:          maxTTL,
		ZoneMinTTL:      func(zone record.Name) uint32 { return terms[zone].minTTL() },
		MaxValues:       maxBatch,
		Rule:            func(zone record.Name, set *record.Set) error { return checkSet(zone, set, terms[zone]) },
		Excludes:        func(a, b record.Type) bool { return a == record.NS && b.IsAddress() },
		Store:           store,
		KeepsBoundaries: true,
		Batch:           provider.Batch{Budget: maxBatch, Cost: cost},
		Public:          true,
		Quota: func(zone record.Name) provider.Quota {
			return provider.Quota{Max: terms[zone].quota, Unlisted: terms[zone].unlisted}
		},
	}
}

func checkSet(zone record.Name, set *record.Set, terms zoneTerms) error {
	switch {
	case set.Type == record.ALIAS && set.Name != zone:
		return errors.New("takes ALIAS only at the apex; use a CNAME below it")
	case set.Type == record.NS && len(set.Values) > maxNameServers:
		return fmt.Errorf("takes at most %d name servers in a delegation, not %d", maxNameServers, len(set.Values))
	case set.IsProxied():
		if err := checkProxied(set, terms); err != nil {
			return err
		}
	}
	if err := checkWireSize(set); err != nil {
		return err
	}
	return checkContent(set)
}

func checkWireSize(set *record.Set) error {
	if set.Type.IsAddress() {
		return nil // they are small, and ALIAS has no wire format
	}
	rrs, err := set.RRs()
	if err != nil {
		return fmt.Errorf("cannot take it: %w", err)
	}
	for _, rr := range rrs {
		// Packing sets the header's length. It wants a byte to spare after an empty last field.
		if _, err := dns.PackRR(rr, make([]byte, dns.Len(rr)+1), 0, nil, false); err != nil {
			return fmt.Errorf("cannot take it: %w", err)
		}
		if size := rr.Header().Rdlength; size > maxWireSize {
			return fmt.Errorf("takes at most %d bytes in one record, as it is served, not %d", maxWireSize, size)
		}
	}
	return nil
}

// checkContent checks that the API can spell each value, and that together they are not too long.
func checkContent(set *record.Set) error {
	length := 0
	for _, value := range set.ExactValues() {
		data, err := encode(set.Type, value)
		if err != nil {
			return fmt.Errorf("cannot take %.80q: %w", value.Text, err)
		}
		if data.Data == nil {
			length += len(data.Content)
		} else {
			length += len(value.Text) // Cloudflare derives the content from the fields, as zone-file text
		}
	}
	if length > maxContent {
		return fmt.Errorf("takes at most %d characters of %s at one name, quotes and escapes included, not %d", maxContent, set.Type, length)
	}
	return nil
}

// store returns a set as Cloudflare would list it. A set that does not say whether it is proxied keeps its live
// setting. A new set takes the setting of the other address records at its name. Otherwise a change of type, or an
// added AAAA, would reveal the address of a server that was behind the proxy.
func store(want record.Set, live []*record.Set) record.Set {
	if want.Proxied == record.Unset && want.Type.IsAddress() {
		if own := slices.IndexFunc(live, func(set *record.Set) bool { return set.Type == want.Type }); own >= 0 {
			live = live[own : own+1]
		}
		if slices.ContainsFunc(live, (*record.Set).IsProxied) {
			want.Proxied = record.On
		}
	}
	if want.IsProxied() || want.AutoTTL {
		want.TTL, want.AutoTTL = autoSeconds, true
	}
	return want
}

// cost is the most records that an edit touches, as a new value takes over the record of an old one.
func cost(edit provider.Edit) int {
	most := 0
	for _, set := range []*record.Set{edit.Before, edit.After} {
		if set != nil {
			most = max(most, len(set.ExactValues()))
		}
	}
	return most
}
