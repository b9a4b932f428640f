package powerdns

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
)

// contents spells a set's values as PowerDNS would print them, which is the only way that it takes them. The error
// is worded for provider.Limits.Rule.
func contents(set *record.Set) ([]string, error) {
	texts := set.ZoneText()
	switch set.Type {
	case record.AAAA:
		for i, text := range texts {
			if address, err := netip.ParseAddr(text); err == nil && address.Is4In6() {
				texts[i] = address.StringExpanded() // no dots
			}
		}
	case record.LOC, record.HTTPS, record.SVCB:
		rrs, err := set.RRs()
		if err != nil {
			return nil, fmt.Errorf("cannot take the value: %w", err)
		}
		for i, rr := range rrs {
			switch rr := rr.(type) {
			case *dns.LOC:
				texts[i], err = location(rr)
			case *dns.HTTPS:
				texts[i], err = binding(&rr.SVCB)
			case *dns.SVCB:
				texts[i], err = binding(rr)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return texts, nil
}

// listedText respells a listed value that record.LiveSet would not read. needsMark names all such values.
func listedText(typ record.Type, content string, zone record.Name) string {
	switch typ {
	case record.LOC:
		return carrySeconds(content)
	case record.HTTPS, record.SVCB:
		if value, err := record.ParseZoneValue(typ, content, zone); err == nil && hasNumberedKey(value) {
			return value
		}
	}
	return content
}

// needsMark names the sets that only listedText makes readable, and that the first release listed as Opaque.
func needsMark(_ record.Name, set *record.Set) bool {
	switch set.Type {
	case record.LOC:
		texts, err := contents(set)
		return err != nil || slices.ContainsFunc(texts, sixtySeconds.MatchString)
	case record.HTTPS, record.SVCB:
		return slices.ContainsFunc(set.Values, hasNumberedKey)
	}
	return false
}
