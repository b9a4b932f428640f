package importer

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/miekg/dns"

	"github.com/zonegate/zonegate/zones/record"
)

// fullName returns the record's name. With --raw that is as the user wrote it: it may be a full
// name, or for a PTR an address.
func (r *irRecord) fullName(zone record.Name) (record.Name, error) {
	text := r.Name + "." + string(zone)
	reverse, notAddress := dns.ReverseAddr(r.Name)
	switch {
	case r.Name == "@":
		return zone, nil
	case r.Name == "":
		return zone, errors.New(`"name" is missing`)
	case strings.HasSuffix(r.Name, "."), zone.Within("arpa") && record.Name(r.Name).Within(zone):
		text = r.Name
	case r.Type == string(record.PTR) && zone.Within("arpa") && notAddress == nil:
		text = reverse
		// A classless zone (RFC 2317), such as 0/25.2.0.192.in-addr.arpa, has an extra label.
		host, network, _ := strings.Cut(reverse, ".")
		if block, parent, _ := strings.Cut(zone.FQDN(), "."); parent == network && strings.ContainsAny(block, "/-") {
			text = host + "." + string(zone)
		}
	}
	name, err := record.ParseName(text)
	switch {
	case err != nil:
		return record.Name(text), fmt.Errorf("the name is not valid: %w", err)
	case !name.Within(zone):
		return name, fmt.Errorf("the name is not in the zone %s", zone)
	}
	return name, nil
}

// fullTarget returns a target that is a name. DNSControl takes one with no last dot as relative.
func (r *irRecord) fullTarget(zone record.Name) string {
	origin := strings.TrimPrefix(r.Subdomain+"."+zone.FQDN(), ".")
	switch {
	case r.Target == "@":
		return origin
	case r.Target == "" || strings.HasSuffix(r.Target, "."):
		return r.Target
	}
	return r.Target + "." + origin
}

// value returns the value of a record of a type that Zonegate has.
func (r *irRecord) value(zone record.Name) (record.Value, error) {
	typ := record.Type(r.Type)
	if !typ.IsText() {
		return record.ParseExactValue(typ, r.zoneText(zone), zone)
	}
	// The target is the text itself. Only version 3 kept the strings apart.
	parts := []string{record.QuoteText(r.Target)}
	if len(r.TXTStrings) > 0 {
		parts = nil
		for _, part := range r.TXTStrings {
			parts = append(parts, record.QuoteText(part))
		}
	}
	return record.ParseExactValue(typ, strings.Join(parts, " "), zone)
}

var irQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func irQuote(text string) string { return `"` + irQuoter.Replace(text) + `"` }

func (r *irRecord) zoneText(zone record.Name) string {
	words := func(fields ...any) string { return strings.TrimSpace(fmt.Sprintln(fields...)) }
	target := r.fullTarget(zone)
	switch record.Type(r.Type) {
	case record.ALIAS, record.CNAME, record.DNAME, record.NS, record.PTR:
		return target
	case record.CAA:
		return words(r.CAAFlag, r.CAATag, irQuote(r.Target))
	case record.DS:
		return words(r.DSKeyTag, r.DSAlgorithm, r.DSDigestType, r.DSDigest)
	case record.HTTPS, record.SVCB:
		return words(r.SVCPriority, target, r.SVCParams)
	case record.LOC:
		loc := &dns.LOC{
			Size: r.LOCSize, HorizPre: r.LOCHorizontal, VertPre: r.LOCVertical,
			Latitude: r.LOCLatitude, Longitude: r.LOCLongitude, Altitude: r.LOCAltitude,
		}
		if loc.Latitude == 0 {
			return r.Target
		}
		return strings.TrimPrefix(loc.String(), loc.Hdr.String())
	case record.MX:
		return words(r.MXPreference, target)
	case record.NAPTR:
		return words(r.NAPTROrder, r.NAPTRPreference, irQuote(r.NAPTRFlags), irQuote(r.NAPTRService), irQuote(r.NAPTRRegexp), cmp.Or(target, "."))
	case record.OPENPGPKEY:
		// DNSControl takes a key as hexadecimal if it can be, and --raw leaves it so.
		if key, err := hex.DecodeString(r.Target); err == nil {
			return base64.StdEncoding.EncodeToString(key)
		}
	case record.SMIMEA:
		return words(r.SMIMEAUsage, r.SMIMEASelector, r.SMIMEAMatchingType, r.Target)
	case record.SRV:
		return words(r.SRVPriority, r.SRVWeight, r.SRVPort, target)
	case record.SSHFP:
		return words(r.SSHFPAlgorithm, r.SSHFPType, r.Target)
	case record.TLSA:
		return words(r.TLSAUsage, r.TLSASelector, r.TLSAMatchingType, r.Target)
	}
	return cmp.Or(r.ZoneText, r.Target)
}
