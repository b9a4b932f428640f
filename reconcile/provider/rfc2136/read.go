package rfc2136

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// maxTransfer ends a transfer that would otherwise never end. It is in bytes.
const maxTransfer = 1 << 30

// Read implements provider.Reader.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	list, signed := newListing(zone), false
	listed, err := p.transfer(ctx, zone, func(rrs []dns.RR) {
		for _, rr := range rrs {
			record.EscapeUnpacked(rr)
		}
		signed = signed || slices.ContainsFunc(rrs, isZoneKey)
		list.add(rrs)
	})
	if err != nil {
		return nil, err
	}
	p.signed.Store(zone, signed)
	p.listed.Store(zone, listed)
	return list.sets()
}

func setsOf(rrs []dns.RR, zone record.Name) []record.Set {
	sets := record.SetsFromRRs(rrs, zone)
	keepWireForms(sets, rrs)
	return sets
}

// transfer gives the records between the opening SOA and the closing one to take, a message at a time, and returns their serial.
func (p *Provider) transfer(ctx context.Context, zone record.Name, take func([]dns.RR)) (serial, error) {
	c, err := p.send(ctx, new(dns.Msg).SetAxfr(zone.FQDN()))
	if err != nil {
		return 0, err
	}
	defer c.close()
	var opening *dns.SOA
	for c.received < maxTransfer {
		reply, err := c.receive(ctx)
		switch {
		case err != nil:
			return 0, err
		case reply.Rcode != dns.RcodeSuccess && opening == nil:
			return 0, p.denied(ctx, zone, "transfer", reply)
		case reply.Rcode != dns.RcodeSuccess || len(reply.Answer) == 0:
			return 0, p.errorf(provider.ErrUnavailable, "broke off the transfer of %s (%s)", zone, rcode(reply))
		}
		rrs := make([]dns.RR, 0, len(reply.Answer))
		for i, rr := range reply.Answer {
			soa, isSOA := apexSOA(rr, zone)
			switch {
			case isSOA && opening == nil:
				opening = soa
			case isSOA && soa.Serial == opening.Serial && i == len(reply.Answer)-1:
				take(rrs)
				return serial(soa.Serial), nil
			case isSOA || opening == nil:
				return 0, p.errorf(provider.ErrUnavailable, "sent a transfer of %s that does not start and end with one SOA", zone)
			default:
				rrs = append(rrs, rr)
			}
		}
		take(rrs)
	}
	return 0, p.errorf(provider.ErrUnavailable, "sent over 1 GiB for the zone %s", zone)
}

// keepWireForms fills in Stored, with each record's data in hex, for the sets whose canonical values
// would not give the same bytes: a prerequisite must match those. The sets are sorted by key.
func keepWireForms(sets []record.Set, rrs []dns.RR) {
	suspects := map[record.Key][]dns.RR{}
	for _, rr := range rrs {
		if !plainlyCanonical(rr) {
			suspects[keyOf(rr)] = nil
		}
	}
	if len(suspects) == 0 {
		return
	}
	for _, rr := range rrs {
		key := keyOf(rr)
		if group, ok := suspects[key]; ok {
			suspects[key] = append(group, rr)
		}
	}
	for i := range sets {
		set := &sets[i]
		group, ok := suspects[set.Key()]
		if !ok || set.Opaque {
			continue
		}
		live, liveErr := wireForms(group)
		want, wantErr := canonicalWireForms(set)
		if liveErr != nil || wantErr != nil {
			set.Opaque = true
		} else if !slices.Equal(live, want) {
			set.Stored = &record.Stored{Values: live}
		}
	}
}

func plainlyCanonical(rr dns.RR) bool {
	var target string
	switch rr := rr.(type) {
	case *dns.A, *dns.AAAA:
	case *dns.TXT:
		return len(rr.Txt) == 1
	case *dns.CNAME:
		target = rr.Target
	case *dns.MX:
		target = rr.Mx
	case *dns.NS:
		target = rr.Ns
	case *dns.PTR:
		target = rr.Ptr
	case *dns.SRV:
		target = rr.Target
	default:
		return false
	}
	return target == strings.ToLower(target)
}

func keyOf(rr dns.RR) record.Key {
	header := rr.Header()
	name := strings.ToLower(strings.TrimSuffix(header.Name, "."))
	return record.Key{Name: record.Name(name), Type: record.Type(dns.Type(header.Rrtype).String())}
}

// canonicalWireForms is wireForms for the records that a set's canonical values give.
func canonicalWireForms(set *record.Set) ([]string, error) {
	rrs, err := set.RRs()
	if err != nil {
		return nil, err
	}
	return wireForms(rrs)
}

// wireForms returns the wireForm of each record, sorted.
func wireForms(rrs []dns.RR) ([]string, error) {
	forms := make([]string, len(rrs))
	for i, rr := range rrs {
		form, err := wireForm(rr)
		if err != nil {
			return nil, err
		}
		forms[i] = form
	}
	slices.Sort(forms)
	return forms, nil
}

// wireForm returns a record's data in hex, with no name compressed.
func wireForm(rr dns.RR) (string, error) {
	wire := make([]byte, dns.Len(rr)+1) // the packer wants a spare byte, as in dns.Msg.Pack
	end, err := dns.PackRR(rr, wire, 0, nil, false)
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(wire[end-int(rr.Header().Rdlength) : end]), nil
}
