package rfc2136

import (
	"context"
	"fmt"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// Write implements provider.Provider with one update, whose prerequisites say what must be live.
// Prerequisites cannot see a TTL, so a set that differs from Before only in that is not stale.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if len(edits) == 0 {
		return nil
	}
	limits := p.Limits()
	if err := writeset.Check(zone, &limits, edits); err != nil {
		return err
	}
	update, err := newUpdate(zone, edits)
	if err != nil {
		return fmt.Errorf("%w: %w", provider.ErrRefused, err)
	}
	awaitSigning := p.watchSigning(ctx, zone, edits[0].Key())
	reply, err := p.exchange(ctx, update)
	if err != nil {
		return err
	}
	switch reply.Rcode {
	case dns.RcodeSuccess:
		awaitSigning()
		return nil
	case dns.RcodeNameError, dns.RcodeYXDomain, dns.RcodeYXRrset, dns.RcodeNXRrset:
		return fmt.Errorf("%w (%s)", provider.ErrStale, rcode(reply))
	case dns.RcodeRefused, dns.RcodeServerFailure, dns.RcodeFormatError, dns.RcodeNotZone:
		return p.refused(ctx, zone, reply)
	}
	return p.denied(ctx, zone, "update", reply)
}

// refused explains a refused update. It sends an update that changes nothing: if the server takes that, one of the
// records was at fault, and otherwise the zone takes no updates from us.
func (p *Provider) refused(ctx context.Context, zone record.Name, refusal *dns.Msg) error {
	probe := new(dns.Msg).SetUpdate(zone.FQDN())
	probe.Answer = []dns.RR{bare(zone, dns.TypeSOA, dns.ClassANY)}
	reply, err := p.exchange(ctx, probe)
	if err != nil {
		return err
	}
	if reply.Rcode != dns.RcodeSuccess {
		return p.denied(ctx, zone, "update", reply)
	}
	hint := "the value may be malformed"
	switch refusal.Rcode {
	case dns.RcodeRefused:
		hint = "it may check host names, the targets of MX records, or which names the key may change"
	case dns.RcodeServerFailure:
		hint = "the set may have too many values (BIND takes 100 by default), or the server cannot store the zone"
	}
	return p.errorf(provider.ErrRefused, "answered %s: %s; its log has the reason", rcode(refusal), hint)
}

// newUpdate builds the message. In an update, Answer contains the prerequisites and Ns the changes.
func newUpdate(zone record.Name, edits []provider.Edit) (*dns.Msg, error) {
	update := new(dns.Msg).SetUpdate(zone.FQDN())
	update.Answer = make([]dns.RR, 0, 2*len(edits))
	update.Ns = make([]dns.RR, 0, len(edits))
	room := messageRoom
	for _, edit := range edits {
		room -= cost(edit)
		required, err := prerequisites(edit)
		if err != nil {
			return nil, err
		}
		update.Answer = append(update.Answer, required...)
		if edit.Before != nil {
			update.Ns = append(update.Ns, bare(edit.Before.Name, wireType(edit.Before.Type), dns.ClassANY))
		}
		if edit.After != nil {
			rrs, err := edit.After.RRs()
			if err != nil {
				return nil, err
			}
			update.Ns = append(update.Ns, rrs...)
		}
	}
	if room < 0 {
		return nil, fmt.Errorf("%d edits do not fit in one DNS message", len(edits))
	}
	update.Answer = append(update.Answer, clashGuards(edits, room)...)
	return update, nil
}

func prerequisites(edit provider.Edit) ([]dns.RR, error) {
	key := edit.Key()
	typ := wireType(key.Type)
	switch {
	case edit.Before == nil:
		return []dns.RR{bare(key.Name, typ, dns.ClassNONE)}, nil
	case exactCost(edit) > messageRoom:
		// The old and the new values do not fit in one message, so the set need only exist.
		return []dns.RR{bare(key.Name, typ, dns.ClassANY)}, nil
	case edit.Before.Stored != nil:
		var rrs []dns.RR
		for _, data := range edit.Before.Stored.Values {
			rrs = append(rrs, &dns.RFC3597{Hdr: dns.RR_Header{Name: key.Name.FQDN(), Rrtype: typ, Class: dns.ClassINET}, Rdata: data})
		}
		return rrs, nil
	}
	before := *edit.Before
	before.TTL = 0
	return before.RRs()
}

// clashGuards returns prerequisites that keep a CNAME and other data from meeting at one name. Without them, a
// server would drop the new set and still report success (RFC 2136, section 3.4.2.2).
//
// The cost of each creation includes one guard. A CNAME that replaces other sets needs one guard for every other
// type, and gets as many as fit in the spare bytes.
func clashGuards(edits []provider.Edit, spare int) []dns.RR {
	deleted, vacated := map[record.Key]bool{}, map[record.Name]bool{}
	guards := make([]dns.RR, 0, len(edits))
	for _, edit := range edits {
		key := edit.Key()
		switch {
		case edit.After == nil:
			deleted[key], vacated[key.Name] = true, true
		case edit.Before != nil:
		case key.Type != record.CNAME:
			if !deleted[record.Key{Name: key.Name, Type: record.CNAME}] {
				guards = append(guards, bare(key.Name, dns.TypeCNAME, dns.ClassNONE))
			}
		case !vacated[key.Name]:
			guards = append(guards, bare(key.Name, dns.TypeANY, dns.ClassNONE))
		default:
			for _, other := range provider.TypesExcept(record.ALIAS, record.CNAME) {
				if !deleted[record.Key{Name: key.Name, Type: other}] && spare >= headerSize(key.Name) {
					guards = append(guards, bare(key.Name, wireType(other), dns.ClassNONE))
					spare -= headerSize(key.Name)
				}
			}
		}
	}
	return guards
}

// bare is a record without data. Its class says what is required of the set, or done to it.
func bare(name record.Name, typ, class uint16) dns.RR {
	return &dns.ANY{Hdr: dns.RR_Header{Name: name.FQDN(), Rrtype: typ, Class: class}}
}

func wireType(typ record.Type) uint16 { return dns.StringToType[string(typ)] }
