package zonefile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	banner = "; Written by Zonegate. Records added by hand are kept; comments and layout are not.\n"
	// noTTL is the TTL of records that are read before the file has given any TTL.
	noTTL = math.MaxUint32
)

// contents is a zone file's records.
type contents struct {
	zone record.Name
	soa  *dns.SOA
	rrs  []dns.RR // all but the SOA
}

// newContents starts a zone. Its serial is the time, so that it also rises when a file is made anew.
func newContents(zone record.Name, now time.Time) *contents {
	header := func(typ uint16) dns.RR_Header {
		return dns.RR_Header{Name: zone.FQDN(), Rrtype: typ, Class: dns.ClassINET, Ttl: 3600}
	}
	return &contents{
		zone: zone,
		soa: &dns.SOA{
			Hdr: header(dns.TypeSOA), Ns: "ns.invalid.", Mbox: "hostmaster.invalid.",
			Serial: uint32(now.Unix()), Refresh: 3600, Retry: 600, Expire: 1209600, Minttl: 300,
		},
		rrs: []dns.RR{&dns.NS{Hdr: header(dns.TypeNS), Ns: "ns.invalid."}},
	}
}

func parse(zone record.Name, path string, text []byte) (*contents, error) {
	rrs, err := readRecords(zone, path, string(text))
	if err != nil {
		return nil, err
	}
	c := &contents{zone: zone}
	for _, rr := range rrs {
		soa, isSOA := rr.(*dns.SOA)
		switch name := nameOf(rr); {
		case !name.Within(zone) || rr.Header().Class != dns.ClassINET:
			return nil, fmt.Errorf("%s: the record at %q is outside the zone %s or not of class IN", path, name, zone)
		case lacksText(rr):
			return nil, fmt.Errorf("%s: the %s record at %q has no data", path, typeOf(rr), name)
		case isSOA && (name != zone || c.soa != nil && !dns.IsDuplicate(c.soa, soa)):
			return nil, fmt.Errorf("%s: the SOA at %q is one too many; a zone has one, at its apex", path, name)
		case isSOA:
			c.soa = soa
		default:
			c.rrs = append(c.rrs, rr)
		}
	}
	if c.soa == nil {
		return nil, fmt.Errorf("%s has no SOA record; restore the file, or remove it to start the zone anew", path)
	}
	for _, rr := range append(c.rrs, c.soa) {
		if rr.Header().Ttl == noTTL {
			rr.Header().Ttl = c.soa.Minttl // as BIND reads it
		}
	}
	return c, nil
}

// lacksText finds a line that ends after its type, which the parser lets through for text records.
func lacksText(rr dns.RR) bool {
	switch rr := rr.(type) {
	case *dns.TXT:
		return len(rr.Txt) == 0
	case *dns.SPF:
		return len(rr.Txt) == 0
	}
	return false
}

// edit makes checked edits and raises the serial.
func (c *contents) edit(edits []provider.Edit) error {
	names, keys := make(map[record.Name]bool, len(edits)), make(map[record.Key]bool, len(edits))
	for _, edit := range edits {
		names[edit.Key().Name], keys[edit.Key()] = true, true
	}
	var nearby, kept []dns.RR
	for _, rr := range c.rrs {
		name := nameOf(rr)
		if names[name] {
			nearby = append(nearby, rr)
		}
		if !keys[record.Key{Name: name, Type: typeOf(rr)}] {
			kept = append(kept, rr)
		}
	}
	live := map[record.Key]record.Set{}
	for _, set := range record.SetsFromRRs(nearby, c.zone) {
		live[set.Key()] = set
	}
	if err := writeset.Apply(live, edits); err != nil {
		return err
	}
	for _, edit := range edits {
		if edit.After == nil {
			continue
		}
		rrs, err := edit.After.RRs()
		if err != nil {
			return fmt.Errorf("%w: %w", provider.ErrRefused, err)
		}
		kept = append(kept, rrs...)
	}
	c.rrs = kept
	c.soa.Serial = max(c.soa.Serial+1, 1) // serials wrap around, and some servers dislike 0
	return nil
}

// format spells the zone with one record a line: the SOA, the apex, then the rest by name.
func (c *contents) format() ([]byte, error) {
	sortName := func(rr dns.RR) record.Name {
		if name := nameOf(rr); name != c.zone {
			return name
		}
		return ""
	}
	type row struct {
		name record.Name
		rr   dns.RR
	}
	rows := make([]row, len(c.rrs))
	for i, rr := range c.rrs {
		rows[i] = row{sortName(rr), rr}
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.rr.Header().Rrtype, b.rr.Header().Rrtype))
	})
	text := []byte(banner + c.soa.String() + "\n")
	for _, row := range rows {
		line, err := formatRR(row.rr)
		if err != nil {
			return nil, fmt.Errorf("%s %s cannot be written back: %w", nameOf(row.rr), typeOf(row.rr), err)
		}
		if strings.HasPrefix(line, "$") { // a name, not a directive
			text = append(text, '\\')
		}
		text = append(append(text, line...), '\n')
	}
	return text, nil
}

func nameOf(rr dns.RR) record.Name {
	return record.Name(strings.ToLower(strings.TrimSuffix(rr.Header().Name, ".")))
}

func typeOf(rr dns.RR) record.Type { return record.Type(dns.Type(rr.Header().Rrtype).String()) }
