package route53test

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Set is a record set in Route 53's own spelling.
type Set struct {
	Name          string
	Type          string
	SetIdentifier string  `xml:",omitempty"`
	Weight        *int    `xml:",omitempty"`
	TTL           *int    `xml:",omitempty"`
	Records       []Value `xml:"ResourceRecords>ResourceRecord"`
	Alias         *Alias  `xml:"AliasTarget"`
	HealthCheckID string  `xml:"HealthCheckId,omitempty"`
}

// Value is one record of a Set.
type Value struct{ Value string }

// Alias is where an alias set points.
type Alias struct {
	HostedZoneID         string `xml:"HostedZoneId"`
	DNSName              string
	EvaluateTargetHealth bool
}

// NewSet builds a set with no alias and no routing policy.
func NewSet(name, typ string, ttl int, values ...string) Set {
	set := Set{Name: name, Type: typ, TTL: &ttl}
	for _, value := range values {
		set.Records = append(set.Records, Value{value})
	}
	return set
}

type hostedZone struct {
	ID      string `xml:"Id"`
	Name    string
	Private bool `xml:"Config>PrivateZone"`
	sets    []Set
	maxSets int
}

type change struct {
	Action string
	Set    Set `xml:"ResourceRecordSet"`
}

// AddZone creates a hosted zone with its SOA and NS, and returns its id.
func (s *Server) AddZone(name string, private bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, name := fmt.Sprintf("Z%08d", len(s.zones)+1), storedName(name)
	s.zones = append(s.zones, &hostedZone{ID: "/hostedzone/" + id, Name: name, Private: private, maxSets: 10_000, sets: []Set{
		NewSet(name, "NS", 172800, "ns1.example.net.", "ns2.example.net."),
		NewSet(name, "SOA", 900, "ns1.example.net. hostmaster.example.net. 1 7200 900 1209600 86400"),
	}})
	slices.SortStableFunc(s.zones, func(a, b *hostedZone) int { return cmp.Compare(sortable(a.Name), sortable(b.Name)) })
	return id
}

// SetQuota bounds the sets in a zone that AddZone made, its SOA and NS included. The default is 10,000.
func (s *Server) SetQuota(id string, sets int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.zone(id).maxSets = sets
}

// Put creates or replaces sets in a zone that AddZone made, without any check.
func (s *Server) Put(id string, sets ...Set) {
	s.mu.Lock()
	defer s.mu.Unlock()
	zone := s.zone(id)
	for _, set := range sets {
		set.Name = storedName(set.Name)
		if at, found := slices.BinarySearchFunc(zone.sets, set, compareSets); found {
			zone.sets[at] = set
		} else {
			zone.sets = slices.Insert(zone.sets, at, set)
		}
	}
}

// Sets returns the sets at one name of a zone that AddZone made.
func (s *Server) Sets(id, name string) []Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	name = storedName(name)
	return slices.DeleteFunc(slices.Clone(s.zone(id).sets), func(set Set) bool { return set.Name != name })
}

func (s *Server) zone(id string) *hostedZone {
	for _, zone := range s.zones {
		if zone.ID == "/hostedzone/"+id {
			return zone
		}
	}
	return nil
}

var (
	oddInName   = regexp.MustCompile(`\\[0-3][0-7]{2}|[^a-z0-9_.-]`)
	textStrings = regexp.MustCompile(`"((?:[ !#-\[\]-~]|\\[0-3][0-7]{2}|\\[^0-9])*)"(?: |$)`)
	textEscape  = regexp.MustCompile(`\\([0-7]{3}|.)`)
	knownTypes  = strings.Fields("A AAAA CAA CNAME DS HTTPS MX NAPTR NS PTR SOA SPF SRV SSHFP SVCB TLSA TXT")
	// aliasZones contains the targets that the stand-in knows.
	aliasZones = map[string]string{
		".us-east-1.elb.amazonaws.com.":         "Z35SXDOTRQ7X7K",
		".eu-west-1.elb.amazonaws.com.":         "Z32O12XQLNTSW2",
		".elb.eu-west-1.amazonaws.com.":         "Z2IFOLAFXWLO4F",
		".eu-west-2.elb.amazonaws.com.":         "ZHURV8PSTC4K8",
		".elb.eu-west-2.amazonaws.com.":         "ZD4D7Y8KGAS4G",
		".cloudfront.net.":                      "Z2FDTNDATAQYW2",
		"s3-website-eu-west-1.amazonaws.com.":   "Z1BKCTXD74EZPE",
		"s3-website.eu-west-2.amazonaws.com.":   "Z3GKZC51ZF0DB4",
		".execute-api.eu-west-2.amazonaws.com.": "ZJ5UAJN8Y3Z2Q",
		".eu-west-2.vpce.amazonaws.com.":        "Z7K1066E3PUKB",
		".awsglobalaccelerator.com.":            "Z2BJ6XQ5FK7U4H",
		".eu-west-2.elasticbeanstalk.com.":      "Z1GKAAAUGATPF1",
	}
)

// storedName folds case, adds the last dot and escapes in octal.
func storedName(name string) string {
	return oddInName.ReplaceAllStringFunc(strings.ToLower(strings.TrimSuffix(name, "."))+".", func(odd string) string {
		if odd[0] == '\\' && len(odd) > 1 {
			return odd
		}
		return fmt.Sprintf(`\%03o`, odd[0])
	})
}

// sortable reverses the labels, which is the order of every listing.
func sortable(name string) string {
	labels := strings.Split(name, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".") + "."
}

func compareSets(a, b Set) int {
	if a.Name != b.Name {
		return cmp.Compare(sortable(a.Name), sortable(b.Name))
	}
	return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.SetIdentifier, b.SetIdentifier))
}

// apply makes all of the changes, in order, or none.
func (z *hostedZone) apply(changes []change) error {
	sets, values, characters := slices.Clone(z.sets), 0, 0
	for _, c := range changes {
		set := c.Set
		set.Name = storedName(set.Name)
		values += max(len(set.Records), 1)
		for _, value := range set.Records {
			characters += len(value.Value)
		}
		at, found := slices.BinarySearchFunc(sets, set, compareSets)
		tried := fmt.Sprintf("Tried to %s resource record set [name='%s', type='%s']", strings.ToLower(c.Action), set.Name, set.Type)
		switch {
		case c.Action != "CREATE" && c.Action != "DELETE":
			return fmt.Errorf("the stand-in has no action %s", c.Action)
		case set.Type == "SOA" || set.Type == "NS" && set.Name == z.Name:
			return errors.New("a HostedZone must keep its SOA and its NS")
		case c.Action == "DELETE" && !found:
			return fmt.Errorf("%s but it was not found", tried)
		case c.Action == "DELETE" && !reflect.DeepEqual(set, sets[at]):
			return fmt.Errorf("%s but the values provided do not match the current values", tried)
		case c.Action == "DELETE":
			sets = slices.Delete(sets, at, at+1)
		case found:
			return fmt.Errorf("%s but it already exists", tried)
		default:
			if err := cmp.Or(z.checkPlace(set, sets), z.checkAlias(set, sets), checkValues(set)); err != nil {
				return fmt.Errorf("RRSet of type %s with DNS name %s is not permitted: %w", set.Type, set.Name, err)
			}
			sets = slices.Insert(sets, at, set)
		}
	}
	if values > 1000 || characters > 32000 {
		return errors.New("the limit of 1000 records or 32000 characters is exceeded")
	}
	if len(sets) > z.maxSets && len(sets) > len(z.sets) {
		return fmt.Errorf("the limit of %d resource record sets in the hosted zone is exceeded", z.maxSets)
	}
	z.sets = sets
	return nil
}

func (z *hostedZone) checkPlace(set Set, sets []Set) error {
	switch {
	case !slices.Contains(knownTypes, set.Type):
		return errors.New("unknown type")
	case !strings.HasSuffix("."+set.Name, "."+z.Name):
		return errors.New("it is outside the zone")
	case set.Type == "NS" && strings.HasPrefix(set.Name, `\052.`):
		return errors.New("it is a wildcard")
	}
	for i := range sets {
		if other := &sets[i]; other.Name == set.Name {
			if (other.Type == "CNAME") != (set.Type == "CNAME") || other.Type == set.Type && (other.SetIdentifier == "") != (set.SetIdentifier == "") {
				return errors.New("it conflicts with other records with the same DNS name")
			}
		}
	}
	return nil
}

// checkAlias lets CloudFront's health be evaluated. AWS documents that it cannot be, but real zones have such aliases.
func (z *hostedZone) checkAlias(set Set, sets []Set) error {
	if set.Alias == nil {
		return nil
	}
	if set.TTL != nil || len(set.Records) > 0 {
		return errors.New("an alias takes no TTL and no records")
	}
	switch target := storedName(set.Alias.DNSName); {
	case z.Private && strings.HasSuffix(target, ".cloudfront.net."):
		return errors.New("a private zone takes no alias to CloudFront")
	case set.Type != "A" && strings.HasPrefix(target, "s3-website"):
		return errors.New("that target was not found")
	case z.ID == "/hostedzone/"+set.Alias.HostedZoneID:
		if !slices.ContainsFunc(sets, func(other Set) bool { return other.Name == target && other.Type == set.Type }) {
			return errors.New("that target was not found")
		}
		return nil
	}
	for suffix, id := range aliasZones {
		if strings.HasSuffix(set.Alias.DNSName, suffix) && set.Alias.HostedZoneID == id {
			return nil
		}
	}
	return errors.New("the alias target name does not lie within the target zone")
}

func checkValues(set Set) error {
	if set.Alias == nil && (set.TTL == nil || *set.TTL < 0 || len(set.Records) == 0 || len(set.Records) > 400) {
		return errors.New("it takes a TTL and from 1 to 400 records")
	}
	for i, record := range set.Records {
		value := record.Value
		if len(value) > 4000 || slices.Contains(set.Records[:i], record) || set.Type == "CNAME" && i > 0 {
			return errors.New("a value is too long, repeated or one too many")
		}
		switch set.Type {
		case "A", "AAAA":
			if addr, err := netip.ParseAddr(value); err != nil || addr.Is4() != (set.Type == "A") {
				return fmt.Errorf("%s is not an address of this type", strconv.Quote(value))
			}
		case "TXT", "SPF":
			if textStrings.ReplaceAllString(value, "") != "" {
				return errors.New("InvalidCharacterString")
			}
			for _, match := range textStrings.FindAllStringSubmatch(value, -1) {
				if len(textEscape.ReplaceAllString(match[1], "x")) > 255 {
					return errors.New("CharacterStringTooLong")
				}
			}
		}
	}
	return nil
}
