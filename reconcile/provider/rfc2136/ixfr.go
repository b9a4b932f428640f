package rfc2136

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// serial is a zone's version. It wraps around, so two of them are compared with after.
type serial uint32

// after reports whether s is the newer serial, by the arithmetic of RFC 1982.
func (s serial) after(other serial) bool { return int32(s-other) > 0 }

func (s serial) String() string { return strconv.FormatUint(uint64(s), 10) }

// delta takes a zone from one serial to a later one.
type delta struct {
	to             serial
	deleted, added []dns.RR
}

// ReadChanges implements provider.ChangeReader with an incremental transfer (RFC 1995). It cannot follow a change to a
// set that is known as Opaque, since the listing does not say exactly which records that set has.
func (p *Provider) ReadChanges(ctx context.Context, zone record.Name, since string, known func(record.Name) []record.Set) (provider.Changes, error) {
	number, err := strconv.ParseUint(since, 10, 32)
	if err != nil {
		return provider.Changes{}, p.errorf(errors.ErrUnsupported, "has no serial %q", since)
	}
	from := serial(number)
	listed, wasListed := p.listedSerial(zone)
	deltas, err := p.transferSince(ctx, zone, from)
	if err != nil {
		return provider.Changes{}, err
	}
	// A server may merge deltas, and then does not mention a record that came and went within them. A listing that
	// was made in between would keep that record.
	if wasListed && listed.after(from) && !slices.ContainsFunc(deltas, func(d delta) bool { return d.to == listed }) {
		return provider.Changes{}, p.errorf(errors.ErrUnsupported, "has no delta of %s that leads to the serial %s, which it has listed", zone, listed)
	}
	changes, err := replay(zone, deltas, known)
	if err != nil {
		return provider.Changes{}, p.errorf(errors.ErrUnsupported, "sent changes to %s that cannot be followed: %w", zone, err)
	}
	changes.Version = since
	for _, d := range deltas {
		changes.Version = d.to.String()
		if slices.ContainsFunc(d.added, isZoneKey) {
			p.signed.Store(zone, true)
		}
	}
	return changes, nil
}

// listedSerial returns the serial at which Read last listed the zone.
func (p *Provider) listedSerial(zone record.Name) (serial, bool) {
	stored, _ := p.listed.Load(zone)
	listed, ok := stored.(serial)
	return listed, ok
}

// transferSince returns the deltas that lead from a serial to the server's. It hangs up as soon as the answer proves to
// be the whole zone.
func (p *Provider) transferSince(ctx context.Context, zone record.Name, from serial) ([]delta, error) {
	c, err := p.send(ctx, new(dns.Msg).SetIxfr(zone.FQDN(), uint32(from), ".", "."))
	if err != nil {
		return nil, err
	}
	defer c.close()
	parser := deltaParser{zone: zone, reached: from}
	for c.received < maxTransfer {
		reply, err := c.receive(ctx)
		switch {
		case err != nil:
			return nil, err
		case reply.Rcode != dns.RcodeSuccess || len(reply.Answer) == 0:
			return nil, p.errorf(errors.ErrUnsupported, "gave no incremental transfer of %s (%s)", zone, rcode(reply))
		}
		for _, rr := range reply.Answer {
			if err := parser.take(rr); err != nil {
				return nil, p.errorf(errors.ErrUnsupported, "gave no incremental transfer of %s: %w", zone, err)
			}
		}
		if parser.part == partEnd {
			return parser.deltas, nil
		}
	}
	return nil, p.errorf(errors.ErrUnsupported, "sent over 1 GiB of changes to %s", zone)
}

// deltaParser reads an incremental transfer, in which each SOA starts the next part. From serial 1 to serial 3, that is:
//
//	SOA 3,   SOA 1, deleted records, SOA 2, added records,   SOA 2, deleted records, SOA 3, added records,   SOA 3
//
// If nothing has changed, it is the first SOA alone.
type deltaParser struct {
	zone record.Name
	part transferPart
	// reached is the serial that the deltas so far lead to, and current is the server's.
	reached, current serial
	deltas           []delta
}

type transferPart int

const (
	partStart transferPart = iota
	partOpened
	partDeleted
	partAdded
	partEnd
)

func (p *deltaParser) take(rr dns.RR) error {
	if p.part == partEnd {
		return errors.New("records follow the last SOA")
	}
	if soa, ok := apexSOA(rr, p.zone); ok {
		return p.startPart(serial(soa.Serial))
	}
	if len(p.deltas) == 0 {
		return errors.New("it sends the whole zone")
	}
	record.EscapeUnpacked(rr)
	last := &p.deltas[len(p.deltas)-1]
	if p.part == partDeleted {
		last.deleted = append(last.deleted, rr)
	} else {
		last.added = append(last.added, rr)
	}
	return nil
}

func (p *deltaParser) startPart(given serial) error {
	switch {
	case p.part == partStart && given == p.reached:
		p.part = partEnd
	case p.part == partStart && !given.after(p.reached):
		return errors.New("its serial has gone back")
	case p.part == partStart:
		p.part, p.current = partOpened, given
	case p.part == partDeleted:
		p.part, p.reached = partAdded, given
		p.deltas[len(p.deltas)-1].to = given
	case given != p.reached:
		return errors.New("its deltas do not follow one another")
	case given == p.current:
		p.part = partEnd
	default:
		p.part = partDeleted
		p.deltas = append(p.deltas, delta{})
	}
	return nil
}
