package route53

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonegate/zonegate/zones/record"
)

const (
	// An alias has no TTL of its own. This is the one that load balancers and CloudFront answer with.
	aliasTTL = 60
	// dualStack is a prefix that the AWS console gives to a load balancer's name. Both spellings
	// mean the same balancer, so an ALIAS's value is the one without it.
	dualStack = "dualstack."
)

// asStored returns a set as Read would list it.
func asStored(set *record.Set) *record.Set {
	stored := *set
	stored.Options = record.Options{}
	if set.Type == record.ALIAS && len(set.Values) == 1 {
		stored.TTL, stored.Values = aliasTTL, []string{strings.TrimPrefix(set.Values[0], dualStack)}
	}
	return &stored
}

func aliasTarget(item *types.ResourceRecordSet) string {
	return strings.TrimPrefix(readName(item.AliasTarget.DNSName), dualStack) + "."
}

// splitAlias finds, among the sets at one name, those that make up an ALIAS: an alias A to a known
// target, and its AAAA twin if there is one. If the two disagree, there is no ALIAS.
func splitAlias(items []types.ResourceRecordSet) (parts, rest []types.ResourceRecordSet) {
	for _, item := range items {
		if item.AliasTarget != nil && (item.Type == types.RRTypeA || item.Type == types.RRTypeAaaa) {
			parts = append(parts, item)
		} else {
			rest = append(rest, item)
		}
	}
	hasA := false
	for _, part := range parts {
		target := aliasTarget(&part)
		if id := aliasZone(target); id == "" || id != aws.ToString(part.AliasTarget.HostedZoneId) || !simple(&part) || target != aliasTarget(&parts[0]) {
			return nil, items
		}
		hasA = hasA || part.Type == types.RRTypeA
	}
	if !hasA {
		return nil, items
	}
	return parts, rest
}

// aliasItems spells an ALIAS. A new one is an A and an AAAA, with the prefix where the console would
// put it. One that replaces old keeps its types, prefix and health setting, where the target allows.
func aliasItems(set *record.Set, old []types.ResourceRecordSet) []types.ResourceRecordSet {
	target := asStored(set).Values[0]
	id, kind := lookUpTarget(target)
	build := func(typ types.RRType, prefixed, health bool) types.ResourceRecordSet {
		name := target
		if prefixed {
			name = dualStack + target
		}
		return types.ResourceRecordSet{
			Name: aws.String(spellName(set.Name)), Type: typ,
			AliasTarget: &types.AliasTarget{DNSName: &name, HostedZoneId: &id, EvaluateTargetHealth: health && kind != cloudFront},
		}
	}
	if len(old) == 0 {
		return []types.ResourceRecordSet{build(types.RRTypeA, kind == application, false), build(types.RRTypeAaaa, kind == application, false)}
	}
	var items []types.ResourceRecordSet
	for _, was := range old {
		prefixed := kind == application
		if _, oldKind := lookUpTarget(aliasTarget(&was)); oldKind == kind {
			prefixed = strings.HasPrefix(readName(was.AliasTarget.DNSName), dualStack)
		}
		items = append(items, build(was.Type, prefixed, was.AliasTarget.EvaluateTargetHealth))
	}
	return items
}
