package cloudflaretest

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const (
	maxWireSize    = 4096
	maxSetContent  = 8192
	maxNameServers = 10
)

// dataFields lists each structured type's fields; "#" stands for a number.
var dataFields = map[string]string{
	"CAA":   "#flags tag value",
	"DS":    "#key_tag #algorithm #digest_type digest",
	"HTTPS": "#priority target value",
	"LOC": "#lat_degrees #lat_minutes #lat_seconds lat_direction #long_degrees #long_minutes #long_seconds long_direction " +
		"#altitude #size #precision_horz #precision_vert",
	"NAPTR":  "#order #preference flags service regex replacement",
	"SMIMEA": "#usage #selector #matching_type certificate",
	"URI":    "#weight target",
	"SRV":    "#priority #weight #port target",
	"SSHFP":  "#algorithm #type fingerprint",
	"SVCB":   "#priority target value",
	"TLSA":   "#usage #selector #matching_type certificate",
}

var (
	hostName        = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	quotedStrings   = regexp.MustCompile(`^"([^"\\]|\\.)*"( "([^"\\]|\\.)*")*$`)
	quotedString    = regexp.MustCompile(`"([^"\\]|\\.)*"`)
	escapedByte     = regexp.MustCompile(`\\(\d{3}|.)`)
	unproxiableHost = regexp.MustCompile(`^(dkim[23]\.mcsv\.net|zmverify\.zoho\.com|dkim\.infusionmail\.com|(.+\.)?dkim\.amazonses\.com|` +
		`.+\.(onmicrosoft\.com|dkim\.intercom\.io|acm-validations\.aws))$`)
)

func validValue(r Record) bool {
	address, _ := netip.ParseAddr(r.Content)
	switch r.Type {
	case "A":
		return address.Is4()
	case "AAAA":
		return address.Is6()
	case "CNAME", "NS", "PTR":
		return hostName.MatchString(r.Content)
	case "MX":
		return r.Priority != nil && (r.Content == "." || hostName.MatchString(r.Content))
	case "OPENPGPKEY":
		key, err := base64.StdEncoding.DecodeString(r.Content)
		return err == nil && len(key) > 0
	case "TXT":
		return quotedStrings.MatchString(r.Content) && wireSize(r) > 1
	case "URI":
		if r.Priority == nil {
			return false
		}
	}
	fields := strings.Fields(dataFields[r.Type])
	for _, field := range fields {
		name, wantNumber := strings.CutPrefix(field, "#")
		_, isNumber := r.Data[name].(float64)
		if _, isText := r.Data[name].(string); isNumber != wantNumber || isText == wantNumber {
			return false
		}
	}
	return len(fields) > 0 && len(fields) == len(r.Data)
}

func isAddress(typ string) bool { return typ == "A" || typ == "AAAA" || typ == "CNAME" }

// check says why a record cannot join the zone.
func (z *zone) check(r Record) *refusal {
	minTTL := 60
	if z.Plan.LegacyID == Enterprise {
		minTTL = 30
	}
	switch {
	case r.Name != z.Name && !strings.HasSuffix(r.Name, "."+z.Name):
		return invalid("the name is not in the zone")
	case r.TTL != 1 && (r.TTL < minTTL || r.TTL > 86400):
		return validationError(9021, "TTL must be between %d and 86400 seconds, or 1 for Automatic.", minTTL)
	case r.Proxied && !isAddress(r.Type):
		return validationError(9004, "This record type cannot be proxied.")
	case !validValue(r):
		return invalid("the value is not valid for the type %s", r.Type)
	case r.Proxied && !proxiable(r):
		return badRequest(9003, "Target %s is not allowed for a proxied record.", r.Content)
	case wireSize(r) > maxWireSize:
		return invalid("a record holds at most %d bytes in wire format", maxWireSize)
	}
	return z.checkNeighbours(r)
}

// checkNeighbours says why a record cannot stand beside the others at its name. A CNAME may stand beside MX or TXT.
func (z *zone) checkNeighbours(r Record) *refusal {
	content, count, delegated := len(contentOf(r)), 1, false
	for _, other := range z.records {
		if other.Name != r.Name {
			continue
		}
		belowApex := r.Name != z.Name
		switch {
		case other.Type == r.Type && other.Content == r.Content && reflect.DeepEqual(other.Data, r.Data) && reflect.DeepEqual(other.Priority, r.Priority):
			return badRequest(81058, "An identical record already exists.")
		case r.Type == "CNAME" && isAddress(other.Type):
			return badRequest(81053, "An A, AAAA, or CNAME record with that host already exists.")
		case other.Type == "CNAME" && isAddress(r.Type):
			return badRequest(81054, "A CNAME record with that host already exists.")
		case belowApex && r.Type == "NS" && isAddress(other.Type):
			return badRequest(81055, "Non-NS records with that host already exist.")
		case belowApex && other.Type == "NS" && isAddress(r.Type):
			return badRequest(81056, "NS records with that host already exist.")
		case other.Type == r.Type:
			content += len(contentOf(other))
			count++
		case other.Type == "NS":
			delegated = true
		}
	}
	switch {
	case content > maxSetContent:
		return invalid("the records of one name and type hold at most %d characters", maxSetContent)
	case r.Type == "NS" && count > maxNameServers:
		return invalid("a delegation has at most %d NS records", maxNameServers)
	case r.Type == "DS" && !delegated:
		return invalid("DS record must have a corresponding NS record.")
	}
	return nil
}

func proxiable(r Record) bool {
	if r.Type == "CNAME" {
		return !unproxiableHost.MatchString(r.Content)
	}
	address := netip.MustParseAddr(r.Content) // validValue has parsed it
	return address.IsGlobalUnicast() && !address.IsPrivate() && !netip.MustParsePrefix("100.64.0.0/10").Contains(address) &&
		!slices.Contains([]string{"1.1.1.1", "1.0.0.1"}, r.Content)
}

// contentOf gives a structured record the content that Cloudflare derives from its data, but for the quotes.
func contentOf(r Record) string {
	if dataFields[r.Type] == "" {
		return r.Content
	}
	var texts []string
	for field := range strings.FieldsSeq(dataFields[r.Type]) {
		texts = append(texts, fmt.Sprint(r.Data[strings.TrimPrefix(field, "#")]))
	}
	return strings.Join(texts, " ")
}

// wireSize returns the size of a record's data, for the types that can come near the bound. For the others it is 0.
func wireSize(r Record) int {
	length := func(field string) int { return len(fmt.Sprint(r.Data[field])) }
	switch r.Type {
	case "TXT":
		size := 0
		for _, text := range quotedString.FindAllString(r.Content, -1) {
			size += len(escapedByte.ReplaceAllString(text[1:len(text)-1], "x")) + 1
		}
		return size
	case "OPENPGPKEY":
		return base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(r.Content, "=")))
	case "SMIMEA", "TLSA":
		return 3 + length("certificate")/2
	case "CAA":
		return 2 + length("tag") + length("value")
	case "URI":
		return 4 + length("target")
	}
	return 0
}
