package powerdns

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strings"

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
				texts[i] = location(rr)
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

func location(rr *dns.LOC) string {
	angle := func(raw uint32, positive, negative string) string {
		millis, side := int64(raw)-dns.LOC_EQUATOR, positive
		if millis <= 0 {
			millis, side = -millis, negative
		}
		return fmt.Sprintf("%d %d %d.%03d %s", millis/3_600_000, millis/60_000%60, millis/1000%60, millis%1000, side)
	}
	metres := func(size uint8) float64 { return float64(size>>4) * math.Pow10(int(size&0xf)) / 100 }
	return fmt.Sprintf("%s %s %.2fm %.2fm %.2fm %.2fm", angle(rr.Latitude, "N", "S"), angle(rr.Longitude, "E", "W"),
		float64(rr.Altitude)/100-dns.LOC_ALTITUDEBASE, metres(rr.Size), metres(rr.HorizPre), metres(rr.VertPre))
}

func binding(rr *dns.SVCB) (string, error) {
	text := fmt.Sprintf("%d %s", rr.Priority, rr.Target)
	byKey := func(a, b dns.SVCBKeyValue) int { return cmp.Compare(a.Key(), b.Key()) }
	for _, parameter := range slices.SortedFunc(slices.Values(rr.Value), byKey) {
		key := parameter.Key()
		text += " " + key.String()
		switch {
		case key == dns.SVCB_NO_DEFAULT_ALPN:
		case key == dns.SVCB_ECHCONFIG || strings.HasPrefix(key.String(), "key"):
			text += `="` + parameter.String() + `"`
		case key <= dns.SVCB_IPV6HINT:
			text += "=" + parameter.String()
		default:
			return "", fmt.Errorf("does not take the parameter %s, which its releases spell differently", key)
		}
	}
	return text, nil
}
