package route53

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	perPage = 300
	// perName is the page size for one name's sets.
	perName = 20
	// maxSets ends a listing that would never end.
	maxSets = 1_000_000
)

// Read implements provider.Reader.
func (p *Provider) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	id, err := p.findZone(ctx, zone)
	if err != nil {
		return nil, err
	}
	items, err := p.list(ctx, id, "")
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(items, func(item types.ResourceRecordSet) bool {
		return item.Type == types.RRTypeSoa && readName(item.Name) == string(zone)
	}) {
		return nil, fmt.Errorf("%w: the listing lacks the zone's SOA, so it is incomplete", provider.ErrUnavailable)
	}
	hosted := hostedZone{name: zone, id: id}
	byKey, sizes := hosted.fold(items)
	sets := slices.DeleteFunc(slices.Collect(maps.Values(byKey)), func(set record.Set) bool { return set.Key().Reserved(zone) })
	facts := p.learnQuota(ctx, hosted)
	facts.sizes, facts.unlisted = sizes, len(byKey)-len(sets)
	p.known.set(zone, facts)
	slices.SortFunc(sets, func(a, b record.Set) int { return a.Key().Compare(b.Key()) })
	return sets, nil
}

// list returns the sets at one name, or all of them if that is "". Each page starts at a named set
// and not at an offset, so a change between two pages hides no other set.
func (p *Provider) list(ctx context.Context, id string, only record.Name) ([]types.ResourceRecordSet, error) {
	in := sdk.ListResourceRecordSetsInput{HostedZoneId: &id, MaxItems: aws.Int32(perPage)}
	if only != "" {
		in.StartRecordName, in.MaxItems = aws.String(spellName(only)), aws.Int32(perName)
	}
	var items []types.ResourceRecordSet
	seen := map[[3]string]bool{}
	for {
		out, err := get(ctx, p, p.client.ListResourceRecordSets, in)
		if err != nil {
			return nil, err
		}
		// MaxItems is the last element of every page, so an answer without it is cut short or is not a listing.
		if out.MaxItems == nil {
			return nil, fmt.Errorf("%w: the answer is not a whole page of record sets", provider.ErrUnavailable)
		}
		for _, item := range out.ResourceRecordSets {
			if aws.ToString(item.Name) == "" || item.Type == "" {
				return nil, fmt.Errorf("%w: the listing holds a record set without a name or a type", provider.ErrUnavailable)
			}
			if only != "" && readName(item.Name) != string(only) {
				return items, nil
			}
			items = append(items, item)
		}
		if !out.IsTruncated {
			return items, nil
		}
		next := [3]string{aws.ToString(out.NextRecordName), string(out.NextRecordType), aws.ToString(out.NextRecordIdentifier)}
		if next[0] == "" || seen[next] || len(items)+len(seen) > maxSets {
			return nil, fmt.Errorf("%w: the listing does not come to an end", provider.ErrUnavailable)
		}
		seen[next] = true
		in.StartRecordName, in.StartRecordType, in.StartRecordIdentifier = out.NextRecordName, out.NextRecordType, out.NextRecordIdentifier
	}
}

// fold makes one set of each name and type, and one ALIAS of an alias A and its twin. For each ALIAS, and each other
// set that is made of several items, sizes says how many it took.
func (z hostedZone) fold(items []types.ResourceRecordSet) (sets map[record.Key]record.Set, sizes map[record.Key]int) {
	byName := map[string][]types.ResourceRecordSet{}
	for _, item := range items {
		name := readName(item.Name)
		byName[name] = append(byName[name], item)
	}
	sets, sizes = make(map[record.Key]record.Set, len(items)), map[record.Key]int{}
	for name, items := range byName {
		alias, rest := z.splitAlias(items)
		if len(alias.parts) > 0 {
			set := record.LiveSet(name, record.ALIAS, aliasTTL, []string{alias.target.Name}, "")
			sets[set.Key()] = set
			sizes[set.Key()] = len(alias.parts)
		}
		for _, item := range rest {
			set := liveSet(name, &item)
			if other, ok := sets[set.Key()]; ok {
				set = record.NewExactSet(set.Name, set.Type, min(set.TTL, other.TTL), slices.Concat(set.ExactValues(), other.ExactValues())...)
				set.Opaque = true
				sizes[set.Key()] = max(sizes[set.Key()], 1) + 1
			}
			sets[set.Key()] = set
		}
	}
	return sets, sizes
}

// simple reports whether a set has no routing policy, health check or anything else that writing it back would
// lose. It lists the harmless fields and not the others, so a field that the SDK gains later makes a set not
// simple.
func simple(item *types.ResourceRecordSet) bool {
	rest := *item
	rest.Name, rest.Type, rest.TTL, rest.ResourceRecords, rest.AliasTarget = nil, "", nil, nil, nil
	return reflect.ValueOf(rest).IsZero()
}

func liveSet(name string, item *types.ResourceRecordSet) record.Set {
	ttl := aws.ToInt64(item.TTL)
	bounded := min(max(ttl, 0), record.MaxTTL)
	sound := simple(item) && item.TTL != nil && ttl == bounded && item.AliasTarget == nil && len(item.ResourceRecords) > 0
	stored := &record.Stored{Name: aws.ToString(item.Name)}
	var texts []string
	for _, value := range item.ResourceRecords {
		text, ok := respell(aws.ToString(value.Value), 8, zoneFileByte)
		texts, sound = append(texts, withLastDot(record.Type(item.Type), text)), sound && ok
		stored.Values = append(stored.Values, aws.ToString(value.Value))
	}
	set := record.LiveSet(name, record.Type(item.Type), uint32(bounded), texts, "")
	if item.AliasTarget != nil {
		set.Values = []string{"alias to " + readName(item.AliasTarget.DNSName)}
	}
	set.Opaque, set.Stored = set.Opaque || !sound, stored
	return set
}
