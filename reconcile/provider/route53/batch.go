package route53

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// batch turns edits into the changes of one request. It reads from the zone what the edits do not tell.
type batch struct {
	p       *Provider
	zone    hostedZone
	changes []types.Change
	// listed contains the live sets of each name that has been looked up.
	listed map[record.Name][]types.ResourceRecordSet
}

func (b *batch) add(ctx context.Context, edit provider.Edit) error {
	old, err := b.stored(ctx, edit.Before)
	if err != nil {
		return err
	}
	items, err := b.replacement(ctx, edit.After, old)
	if err != nil {
		return err
	}
	for _, item := range old {
		b.changes = append(b.changes, types.Change{Action: types.ChangeActionDelete, ResourceRecordSet: &item})
	}
	for _, item := range items {
		b.changes = append(b.changes, types.Change{Action: types.ChangeActionCreate, ResourceRecordSet: &item})
	}
	return nil
}

func (b *batch) liveAt(ctx context.Context, name record.Name) ([]types.ResourceRecordSet, error) {
	if items, ok := b.listed[name]; ok {
		return items, nil
	}
	items, err := b.p.list(ctx, b.zone.id, name)
	if err != nil {
		return nil, err
	}
	b.listed[name] = items
	return items, nil
}

// stored returns a live set exactly as Route 53 stores it, which a deletion must repeat. An ALIAS
// carries no Stored and is always looked up, so that a twin added since the Read is not left behind.
func (b *batch) stored(ctx context.Context, set *record.Set) ([]types.ResourceRecordSet, error) {
	if set == nil {
		return nil, nil
	}
	if set.Stored == nil || set.Type == record.ALIAS {
		items, err := b.liveAt(ctx, set.Name)
		if err != nil {
			return nil, err
		}
		sets, _ := b.zone.fold(items)
		live, ok := sets[set.Key()]
		if !ok || !live.Same(asStored(set)) {
			return nil, fmt.Errorf("%s: %w", set.Key(), provider.ErrStale)
		}
		if set.Type == record.ALIAS {
			alias, _ := b.zone.splitAlias(items)
			return alias.parts, nil
		}
		set = &live
	}
	if readName(&set.Stored.Name) != string(set.Name) {
		return nil, fmt.Errorf("%w: %.300q is not a spelling of %s", provider.ErrRefused, set.Stored.Name, set.Name)
	}
	return []types.ResourceRecordSet{plainItem(set, set.Stored.Name, set.Stored.Values)}, nil
}

// replacement spells the set that takes the place of old.
func (b *batch) replacement(ctx context.Context, set *record.Set, old []types.ResourceRecordSet) ([]types.ResourceRecordSet, error) {
	switch {
	case set == nil:
		return nil, nil
	case set.Type != record.ALIAS:
		return []types.ResourceRecordSet{plainItem(set, spellName(set.Name), spellValues(set))}, nil
	}
	target, _ := b.zone.lookUp(set.Values[0]) // the edit has been checked
	if name := aliasedName(b.zone.name, set); name != "" {
		var err error
		target.IPv6, err = b.hasAAAA(ctx, name)
		if err != nil {
			return nil, err
		}
	}
	return b.zone.aliasItems(set.Name, target, old), nil
}

// hasAAAA reports whether a name has an AAAA set once the changes so far are made.
func (b *batch) hasAAAA(ctx context.Context, name record.Name) (bool, error) {
	for _, change := range slices.Backward(b.changes) {
		if item := change.ResourceRecordSet; item.Type == types.RRTypeAaaa && readName(item.Name) == string(name) {
			return change.Action == types.ChangeActionCreate, nil
		}
	}
	items, err := b.liveAt(ctx, name)
	return slices.ContainsFunc(items, func(item types.ResourceRecordSet) bool { return item.Type == types.RRTypeAaaa }), err
}

func plainItem(set *record.Set, name string, values []string) types.ResourceRecordSet {
	ttl := int64(set.TTL)
	item := types.ResourceRecordSet{Name: &name, Type: types.RRType(set.Type), TTL: &ttl}
	for _, value := range values {
		item.ResourceRecords = append(item.ResourceRecords, types.ResourceRecord{Value: &value})
	}
	return item
}
