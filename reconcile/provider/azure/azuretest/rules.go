package azuretest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// dialect is what differs between the two services.
type dialect struct {
	collection, listing, version string
	// typePrefix is what a listed set's type begins with.
	typePrefix string
	ttlKey     string
	// valueKeys gives the key that holds the values of each type.
	valueKeys map[string]string
	// listedWith are properties that a set is listed with unless it has its own.
	listedWith object
	apex       []Set
	maxSets    int
	perMinute  map[string]int
}

var public = dialect{
	collection: "dnsZones", listing: "all", version: "2018-05-01", typePrefix: "Microsoft.Network/dnszones/", ttlKey: "TTL",
	valueKeys: map[string]string{
		"A": "ARecords", "AAAA": "AAAARecords", "CAA": "caaRecords", "CNAME": "CNAMERecord", "MX": "MXRecords",
		"NS": "NSRecords", "PTR": "PTRRecords", "SRV": "SRVRecords", "TXT": "TXTRecords",
	},
	listedWith: object{"targetResource": object{}, "provisioningState": "Succeeded"},
	apex: []Set{
		{Name: "@", Type: "NS", Properties: `{"TTL":172800,"NSRecords":[{"nsdname":"ns1-05.azure-dns.com."}]}`},
		{Name: "@", Type: "SOA", Properties: `{"TTL":3600,"SOARecord":{"host":"ns1-05.azure-dns.com.","serialNumber":1}}`},
	},
	maxSets:   10_000,
	perMinute: map[string]int{"zone": 1000, "list": 60, "get": 2000, "create": 200, "update": 200, "delete": 200},
}

var private = dialect{
	collection: "privateDnsZones", listing: "ALL", version: "2024-06-01", typePrefix: "Microsoft.Network/privateDnsZones/", ttlKey: "ttl",
	valueKeys: map[string]string{
		"A": "aRecords", "AAAA": "aaaaRecords", "CNAME": "cnameRecord", "MX": "mxRecords",
		"PTR": "ptrRecords", "SRV": "srvRecords", "TXT": "txtRecords",
	},
	listedWith: object{"isAutoRegistered": false},
	apex:       []Set{{Name: "@", Type: "SOA", Properties: `{"ttl":3600,"soaRecord":{"host":"azureprivatedns.net","serialNumber":1}}`}},
	maxSets:    25_000,
	perMinute:  map[string]int{"zone": 200, "list": 100, "get": 200, "create": 60, "update": 60, "delete": 60},
}

// recordFields lists the fields of one record of each type, sorted.
var recordFields = map[string][]string{
	"A": {"ipv4Address"}, "AAAA": {"ipv6Address"}, "CAA": {"flags", "tag", "value"}, "CNAME": {"cname"}, "MX": {"exchange", "preference"},
	"NS": {"nsdname"}, "PTR": {"ptrdname"}, "SRV": {"port", "priority", "target", "weight"}, "TXT": {"value"},
}

var (
	setName  = regexp.MustCompile(`^(@|(\*|[\w-]{1,63})(\.[\w-]{1,63})*)$`)
	hostName = regexp.MustCompile(`^[\w-]{1,63}(\.[\w-]{1,63})*\.?$`)
)

// check says why a set is a bad request. Unlike Go's decoder, it minds the case of every key.
func (s *Server) check(set storedSet) error {
	valueKey := s.dialect.valueKeys[set.typ]
	var ttl int
	switch {
	case valueKey == "":
		return fmt.Errorf("the record type %s is not supported", set.typ)
	case !setName.MatchString(set.name):
		return fmt.Errorf("the record set relative name '%s' is invalid", set.name)
	case set.typ == "NS" && strings.HasPrefix(set.name, "*"):
		return errors.New("record sets of type NS may not be wildcards")
	case json.Unmarshal(set.properties[s.dialect.ttlKey], &ttl) != nil || ttl < 1 || ttl > math.MaxInt32:
		return errors.New("the TTL must be from 1 to 2147483647")
	}
	for key := range set.properties {
		if key != valueKey && key != s.dialect.ttlKey && key != "metadata" {
			return fmt.Errorf("could not find member '%s'", key)
		}
	}
	list := set.properties[valueKey]
	if set.typ == "CNAME" {
		list = json.RawMessage("[" + string(list) + "]")
	}
	var records []map[string]json.RawMessage
	if err := json.Unmarshal(list, &records); err != nil {
		return err
	}
	if most := cmp.Or(s.options.MaxValues, 20); len(records) > most {
		return fmt.Errorf("a record set may not contain more than %d records", most)
	}
	for _, record := range records {
		if !slices.Equal(slices.Sorted(maps.Keys(record)), recordFields[set.typ]) {
			return fmt.Errorf("a record of type %s has the fields %v", set.typ, recordFields[set.typ])
		}
		for field, value := range record {
			if !isValid(field, value) {
				return fmt.Errorf("the value %s of %s is invalid", value, field)
			}
		}
	}
	if set.typ == "TXT" {
		return checkText(list)
	}
	return nil
}

func isValid(field string, value json.RawMessage) bool {
	var text string
	isText := json.Unmarshal(value, &text) == nil
	address, _ := netip.ParseAddr(text)
	switch field {
	case "ipv4Address":
		return address.Is4()
	case "ipv6Address":
		return address.Is6()
	case "cname", "exchange", "nsdname", "ptrdname":
		return hostName.MatchString(text)
	case "target":
		return text == "." || hostName.MatchString(text)
	case "flags", "preference", "port", "priority", "weight":
		return json.Unmarshal(value, new(uint16)) == nil
	case "tag":
		return isText
	}
	return true
}

func checkText(list json.RawMessage) error {
	var records []struct{ Value []string }
	if err := json.Unmarshal(list, &records); err != nil {
		return err
	}
	total := 0
	for _, record := range records {
		length := len(strings.Join(record.Value, ""))
		if length == 0 || slices.ContainsFunc(record.Value, func(part string) bool { return len(part) > 255 }) {
			return errors.New("a TXT record may not be empty, nor have a string of over 255 characters")
		}
		total += length
	}
	if total > 4096 {
		return errors.New("the combined length of all TXT records in a record set may not exceed 4096 characters")
	}
	return nil
}
