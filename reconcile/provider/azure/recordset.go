package azure

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// recordSet is a set as either service lists it. JSON keys are matched in any case, so it reads both spellings.
type recordSet struct {
	// Name is relative to the zone, and "@" at the apex.
	Name string `json:"name"`
	// Type is like Microsoft.Network/dnszones/A.
	Type       string `json:"type"`
	Etag       string `json:"etag"`
	Properties *struct {
		properties
		// Every public set has a target, but only that of an alias has an id.
		Target         resource `json:"targetResource"`
		TrafficManager resource `json:"trafficManagementProfile"`
		AutoRegistered bool     `json:"isAutoRegistered"`
	} `json:"properties"`
}

type resource struct {
	ID string `json:"id"`
}

// properties is what a PUT replaces, in the spelling of Azure DNS.
type properties struct {
	TTL      uint32            `json:"TTL"`
	Metadata map[string]string `json:"metadata,omitempty"`
	A        []aRecord         `json:"ARecords,omitempty"`
	AAAA     []aaaaRecord      `json:"AAAARecords,omitempty"`
	CAA      []caaRecord       `json:"caaRecords,omitempty"`
	CNAME    *cnameRecord      `json:"CNAMERecord,omitempty"`
	MX       []mxRecord        `json:"MXRecords,omitempty"`
	NS       []nsRecord        `json:"NSRecords,omitempty"`
	PTR      []ptrRecord       `json:"PTRRecords,omitempty"`
	SRV      []srvRecord       `json:"SRVRecords,omitempty"`
	TXT      []txtRecord       `json:"TXTRecords,omitempty"`
}

// privateProperties is properties in the spelling of Azure Private DNS.
type privateProperties struct {
	TTL      uint32            `json:"ttl"`
	Metadata map[string]string `json:"metadata,omitempty"`
	A        []aRecord         `json:"aRecords,omitempty"`
	AAAA     []aaaaRecord      `json:"aaaaRecords,omitempty"`
	CAA      []caaRecord       `json:"-"`
	CNAME    *cnameRecord      `json:"cnameRecord,omitempty"`
	MX       []mxRecord        `json:"mxRecords,omitempty"`
	NS       []nsRecord        `json:"-"`
	PTR      []ptrRecord       `json:"ptrRecords,omitempty"`
	SRV      []srvRecord       `json:"srvRecords,omitempty"`
	TXT      []txtRecord       `json:"txtRecords,omitempty"`
}

// putBody is the body of a PUT, in one of the two spellings.
type putBody[P properties | privateProperties] struct {
	Properties P `json:"properties"`
}

type (
	aRecord struct {
		Address string `json:"ipv4Address"`
	}
	aaaaRecord struct {
		Address string `json:"ipv6Address"`
	}
	caaRecord struct {
		Flags int    `json:"flags"`
		Tag   string `json:"tag"`
		Value string `json:"value"`
	}
	cnameRecord struct {
		Target string `json:"cname"`
	}
	mxRecord struct {
		Preference int    `json:"preference"`
		Target     string `json:"exchange"`
	}
	nsRecord struct {
		Target string `json:"nsdname"`
	}
	ptrRecord struct {
		Target string `json:"ptrdname"`
	}
	srvRecord struct {
		Priority int    `json:"priority"`
		Weight   int    `json:"weight"`
		Port     int    `json:"port"`
		Target   string `json:"target"`
	}
	txtRecord struct {
		// Strings are literal: they have no quotes and no escapes.
		Strings []string `json:"value"`
	}
)

// isComplete reports whether the answer had what every set has.
func (r recordSet) isComplete() bool {
	return r.Name != "" && r.recordType() != "" && r.Properties != nil
}

func (r recordSet) recordType() record.Type {
	return record.Type(strings.ToUpper(r.Type[strings.LastIndex(r.Type, "/")+1:]))
}

// live converts a complete set. It is Opaque if Azure keeps its values, or if it could not be written back should
// its deletion have to be undone.
func (s *service) live(zone record.Name, r recordSet) record.Set {
	name := r.Name + "." + string(zone)
	if r.Name == "@" {
		name = string(zone)
	}
	set := record.LiveSet(name, r.recordType(), r.Properties.TTL, r.Properties.zoneText(r.recordType()), zone)
	keptByAzure := r.Properties.Target.ID != "" || r.Properties.TrafficManager.ID != "" || r.Properties.AutoRegistered
	set.Opaque = set.Opaque || keptByAzure || !slices.Contains(s.types, set.Type) || checkSet(&set) != nil
	return set
}

// zoneText spells the values of one type as a zone file would.
func (p properties) zoneText(typ record.Type) []string {
	switch {
	case typ == record.A:
		return spell(p.A, func(r aRecord) string { return r.Address })
	case typ == record.AAAA:
		return spell(p.AAAA, func(r aaaaRecord) string { return r.Address })
	case typ == record.CAA:
		return spell(p.CAA, func(r caaRecord) string { return fmt.Sprintf("%d %s %s", r.Flags, r.Tag, record.QuoteText(r.Value)) })
	case typ == record.CNAME && p.CNAME != nil:
		return []string{withDot(p.CNAME.Target)}
	case typ == record.MX:
		return spell(p.MX, func(r mxRecord) string { return fmt.Sprintf("%d %s", r.Preference, withDot(r.Target)) })
	case typ == record.NS:
		return spell(p.NS, func(r nsRecord) string { return withDot(r.Target) })
	case typ == record.PTR:
		return spell(p.PTR, func(r ptrRecord) string { return withDot(r.Target) })
	case typ == record.SRV:
		return spell(p.SRV, func(r srvRecord) string {
			return fmt.Sprintf("%d %d %d %s", r.Priority, r.Weight, r.Port, withDot(r.Target))
		})
	case typ == record.TXT:
		return spell(p.TXT, func(r txtRecord) string { return record.TextValue(r.Strings...).ZoneText(record.TXT) })
	}
	return nil
}

func spell[R any](records []R, text func(R) string) []string {
	texts := make([]string, len(records))
	for i, r := range records {
		texts[i] = text(r)
	}
	return texts
}

// newProperties spells a set that has passed the provider's limits.
func newProperties(set *record.Set, metadata map[string]string) properties {
	p := properties{TTL: set.TTL, Metadata: metadata}
	for _, value := range set.ExactValues() {
		fields := strings.Fields(value.Text)
		switch set.Type {
		case record.A:
			p.A = append(p.A, aRecord{Address: value.Text})
		case record.AAAA:
			p.AAAA = append(p.AAAA, aaaaRecord{Address: value.Text})
		case record.CAA:
			p.CAA = append(p.CAA, newCAA(value.Text))
		case record.CNAME:
			p.CNAME = &cnameRecord{Target: withoutDot(value.Text)}
		case record.MX:
			p.MX = append(p.MX, mxRecord{Preference: number(fields[0]), Target: withoutDot(fields[1])})
		case record.NS:
			p.NS = append(p.NS, nsRecord{Target: withoutDot(value.Text)})
		case record.PTR:
			p.PTR = append(p.PTR, ptrRecord{Target: withoutDot(value.Text)})
		case record.SRV:
			p.SRV = append(p.SRV, srvRecord{Priority: number(fields[0]), Weight: number(fields[1]), Port: number(fields[2]), Target: withoutDot(fields[3])})
		case record.TXT:
			p.TXT = append(p.TXT, txtRecord{Strings: value.Parts()})
		}
	}
	return p
}

// newCAA takes a canonical value apart.
func newCAA(value string) caaRecord {
	flags, rest, _ := strings.Cut(value, " ")
	tag, quoted, _ := strings.Cut(rest, " ")
	literal, _ := record.ParseExactValue(record.TXT, quoted, "") // canonical, so one quoted string
	return caaRecord{Flags: number(flags), Tag: tag, Value: literal.Text}
}

// number reads a field of a canonical value, which cannot fail.
func number(field string) int {
	n, _ := strconv.Atoi(field)
	return n
}

// withDot makes a target absolute. Azure takes it to be so with or without the dot, and lists it as it was given.
func withDot(target string) string { return strings.TrimSuffix(target, ".") + "." }

func withoutDot(target string) string {
	if target == "." {
		return target
	}
	return strings.TrimSuffix(target, ".")
}
