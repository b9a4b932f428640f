package route53

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonegate/zonegate/zones/awsalias"
	"github.com/zonegate/zonegate/zones/record"
)

// An alias has no TTL of its own. This is the one that load balancers and CloudFront answer with.
const aliasTTL = 60

// asStored returns a set as Read would list it.
func asStored(set *record.Set) *record.Set {
	stored := *set
	stored.Options = record.Options{}
	if set.Type != record.ALIAS {
		return &stored
	}
	stored.TTL = aliasTTL
	// Only the names of AWS's own services have two spellings, so it does not matter which zone is given.
	if target, ok := targetOf(set.Name, set); ok {
		stored.Values = []string{target.Name}
	}
	return &stored
}

// targetOf reports false for anything but an ALIAS that Route 53 can write.
func targetOf(zone record.Name, set *record.Set) (awsalias.Target, bool) {
	if set.Type != record.ALIAS || len(set.Values) != 1 {
		return awsalias.Target{}, false
	}
	return awsalias.Lookup(zone, set.Values[0])
}

// aliasedName implements provider.Limits.AliasedName.
func aliasedName(zone record.Name, set *record.Set) record.Name {
	if target, _ := targetOf(zone, set); target.Kind == awsalias.SameZone {
		return record.Name(strings.TrimSuffix(target.Name, "."))
	}
	return ""
}

// needsMark implements provider.Limits.NeedsMark. The first release read only aliases to load balancers and CloudFront.
func needsMark(zone record.Name, set *record.Set) bool {
	target, _ := targetOf(zone, set)
	switch target.Kind {
	case awsalias.ApplicationBalancer, awsalias.NetworkBalancer, awsalias.CloudFront:
		return false
	default:
		return set.Type == record.ALIAS
	}
}

// lookUp is awsalias.Lookup, with the zone's own id for a target within it.
func (z hostedZone) lookUp(name string) (awsalias.Target, bool) {
	target, ok := awsalias.Lookup(z.name, name)
	if target.Kind == awsalias.SameZone {
		target.ZoneID = z.id
	}
	return target, ok
}

// liveTarget returns where an alias points, and reports whether writing that name would give the same alias.
func (z hostedZone) liveTarget(item *types.ResourceRecordSet) (awsalias.Target, bool) {
	target, ok := z.lookUp(readName(item.AliasTarget.DNSName) + ".")
	return target, ok && target.ZoneID == bareID(aws.ToString(item.AliasTarget.HostedZoneId))
}

// liveAlias is an ALIAS as Route 53 stores it: an alias A, and its AAAA twin if there is one.
type liveAlias struct {
	target awsalias.Target
	parts  []types.ResourceRecordSet
}

// splitAlias finds, among the sets at one name, those that make up an ALIAS. If the target is unknown or the twins
// disagree, there is none and the result has no parts.
func (z hostedZone) splitAlias(items []types.ResourceRecordSet) (alias liveAlias, rest []types.ResourceRecordSet) {
	hasA := false
	for _, item := range items {
		if item.AliasTarget == nil || item.Type != types.RRTypeA && item.Type != types.RRTypeAaaa {
			rest = append(rest, item)
			continue
		}
		target, known := z.liveTarget(&item)
		if !known || !simple(&item) || len(alias.parts) > 0 && target != alias.target {
			return liveAlias{}, items
		}
		alias.target, alias.parts = target, append(alias.parts, item)
		hasA = hasA || item.Type == types.RRTypeA
	}
	if !hasA {
		return liveAlias{}, items
	}
	return alias, rest
}

// aliasItems spells an ALIAS. A new one is an A, and an AAAA if the target has IPv6, with the prefix where the console
// would put it. One that replaces old keeps its types, prefix and health setting, where the target allows.
func (z hostedZone) aliasItems(name record.Name, target awsalias.Target, old []types.ResourceRecordSet) []types.ResourceRecordSet {
	build := func(typ types.RRType, prefixed, health bool) types.ResourceRecordSet {
		dnsName := spellName(record.Name(strings.TrimSuffix(target.Name, ".")))
		if prefixed {
			dnsName = awsalias.DualStack + dnsName
		}
		return types.ResourceRecordSet{
			Name: aws.String(spellName(name)), Type: typ,
			AliasTarget: &types.AliasTarget{DNSName: &dnsName, HostedZoneId: &target.ZoneID, EvaluateTargetHealth: health},
		}
	}
	prefixedByConsole := target.Kind == awsalias.ApplicationBalancer
	var items []types.ResourceRecordSet
	if len(old) == 0 {
		items = append(items, build(types.RRTypeA, prefixedByConsole, false))
		if target.IPv6 {
			items = append(items, build(types.RRTypeAaaa, prefixedByConsole, false))
		}
	}
	for _, was := range old {
		former, _ := z.liveTarget(&was)
		// What was taken for one target of an AWS service is taken for another, whatever a new alias would get.
		sameService := former.Kind == target.Kind && target.Kind != awsalias.SameZone
		if was.Type == types.RRTypeAaaa && !target.IPv6 && (!sameService || former.IPv6) {
			continue
		}
		prefixed, health := prefixedByConsole, was.AliasTarget.EvaluateTargetHealth
		if sameService {
			prefixed = readName(was.AliasTarget.DNSName)+"." != former.Name
		} else if target.Kind == awsalias.CloudFront {
			health = false // AWS documents that CloudFront's health cannot be evaluated
		}
		items = append(items, build(was.Type, prefixed, health))
	}
	return items
}
