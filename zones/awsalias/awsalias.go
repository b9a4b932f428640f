// Package awsalias tells which targets a Route 53 alias can have. An alias must name the hosted zone of its target,
// so an ALIAS, which gives only a name, can be written where that zone follows from the name.
package awsalias

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// Kind is what an alias points at.
type Kind int

// The kinds of target. ApplicationBalancer includes Classic Load Balancers, and SameZone is another set of the alias's zone.
const (
	ApplicationBalancer Kind = iota + 1
	NetworkBalancer
	CloudFront
	S3Website
	APIGateway
	VPCEndpoint
	GlobalAccelerator
	Beanstalk
	SameZone
)

// DualStack is a prefix that the AWS console gives to a load balancer's name. Both spellings mean the same balancer.
const DualStack = "dualstack."

// Target is a name that an alias can point at.
type Target struct {
	Kind Kind
	// Name ends in a dot, and is without a DualStack prefix that makes no difference.
	Name string
	// ZoneID is the hosted zone that the alias must name. It is "" for SameZone, which takes the id of the alias's own zone.
	ZoneID string
	// IPv6 is true if an alias of type AAAA may stand beside that of type A. For SameZone that depends on the sets at
	// the target, and this is false.
	IPv6 bool
}

// service describes the names of one AWS service.
type service struct {
	kind Kind
	// pattern matches a whole name. Its first group is the key in zoneIDs: the region, or empty for a global service.
	pattern *regexp.Regexp
	zoneIDs map[string]string
	ipv6    bool
	// prefixed is true if a name means the same with DualStack before it.
	prefixed bool
}

var (
	cloudFrontZones  = map[string]string{"": "Z2FDTNDATAQYW2"}
	acceleratorZones = map[string]string{"": "Z2BJ6XQ5FK7U4H"}
)

var services = []service{
	{kind: ApplicationBalancer, pattern: whole(`[^.]+\.([^.]+)\.elb\.amazonaws\.com(?:\.cn)?`), zoneIDs: applicationBalancerZones, ipv6: true, prefixed: true},
	{kind: NetworkBalancer, pattern: whole(`[^.]+\.elb\.([^.]+)\.amazonaws\.com(?:\.cn)?`), zoneIDs: networkBalancerZones, ipv6: true, prefixed: true},
	{kind: CloudFront, pattern: whole(`[^.]+\.()cloudfront\.net`), zoneIDs: cloudFrontZones, ipv6: true, prefixed: true},
	{kind: S3Website, pattern: whole(`s3-website[.-]([^.]+)\.amazonaws\.com`), zoneIDs: s3WebsiteZones},
	{kind: APIGateway, pattern: whole(`[^.]+\.execute-api\.([^.]+)\.amazonaws\.com`), zoneIDs: apiGatewayZones},
	{kind: VPCEndpoint, pattern: whole(`.+\.([^.]+)\.vpce\.amazonaws\.com`), zoneIDs: vpcEndpointZones},
	{kind: GlobalAccelerator, pattern: whole(`[^.]+\.()awsglobalaccelerator\.com`), zoneIDs: acceleratorZones},
	{kind: GlobalAccelerator, pattern: whole(`[^.]+\.()dualstack\.awsglobalaccelerator\.com`), zoneIDs: acceleratorZones, ipv6: true},
	{kind: Beanstalk, pattern: whole(`.+\.([^.]+)\.elasticbeanstalk\.com`), zoneIDs: beanstalkZones},
}

var bucketPattern = whole(`.+\.(s3-website[.-][^.]+\.amazonaws\.com)`)

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^` + pattern + `\.$`) }

// Lookup describes the target of an ALIAS in a zone, and reports whether Route 53 can write it. The target is a
// canonical value: in lower case, with its last dot.
func Lookup(zone record.Name, target string) (Target, bool) {
	for _, s := range services {
		name := target
		if s.prefixed {
			name = strings.TrimPrefix(target, DualStack)
		}
		match := s.pattern.FindStringSubmatch(name)
		if match != nil && s.zoneIDs[match[1]] != "" {
			return Target{Kind: s.kind, Name: name, ZoneID: s.zoneIDs[match[1]], IPv6: s.ipv6}, true
		}
	}
	if record.Name(strings.TrimSuffix(target, ".")).Within(zone) {
		return Target{Kind: SameZone, Name: target}, true
	}
	return Target{}, false
}

// Check returns why Route 53 cannot write an ALIAS from name to target, or nil. The error starts with a verb, so
// that it can follow the provider's name.
func Check(zone, name record.Name, target string) error {
	if target == name.FQDN() {
		return errors.New("takes no ALIAS to its own name")
	}
	if _, ok := Lookup(zone, target); ok {
		return nil
	}
	if match := bucketPattern.FindStringSubmatch(target); match != nil {
		return fmt.Errorf("takes an ALIAS to an S3 website without the bucket: write %s, and the bucket named %s is served", match[1], name)
	}
	return fmt.Errorf("takes ALIAS only to an AWS load balancer, S3 website, API Gateway, VPC endpoint or Elastic Beanstalk in a known region, "+
		"to CloudFront or Global Accelerator, or to a name in the same zone, not to %s; use a CNAME, or A and AAAA", target)
}
