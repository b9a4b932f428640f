package route53

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/internal/httpapi"
	"github.com/zonegate/zonegate/reconcile/provider/internal/writeset"
	"github.com/zonegate/zonegate/zones/record"
)

// Write implements provider.Provider. It does not wait for the change to reach the name servers,
// which takes about a minute; Read shows it at once.
func (p *Provider) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	limits := p.Limits()
	if err := writeset.Check(zone, &limits, edits); err != nil || len(edits) == 0 {
		return err
	}
	id, err := p.zoneToWrite(ctx, zone)
	if err != nil {
		return err
	}
	batch := &types.ChangeBatch{Comment: aws.String("Zonegate")}
	for _, edit := range edits {
		old, err := p.stored(ctx, id, edit.Before)
		if err != nil {
			return err
		}
		for _, item := range old {
			batch.Changes = append(batch.Changes, types.Change{Action: types.ChangeActionDelete, ResourceRecordSet: &item})
		}
		for _, item := range replacement(edit.After, old) {
			batch.Changes = append(batch.Changes, types.Change{Action: types.ChangeActionCreate, ResourceRecordSet: &item})
		}
	}
	// Sending a batch again does no harm: if it was made, its deletions and creations no longer fit.
	return p.api.Retry(ctx, func() error {
		out, err := send(ctx, p, http.MethodPost, p.client.ChangeResourceRecordSets, sdk.ChangeResourceRecordSetsInput{HostedZoneId: &id, ChangeBatch: batch})
		switch {
		case err == nil && out.ChangeInfo == nil:
			return httpapi.Unconfirmed(errors.New("the answer names no change"))
		case errors.Is(err, provider.ErrRefused) && httpapi.HasCode(err, staleBatch):
			return httpapi.WithKind(err, provider.ErrStale)
		}
		return err
	})
}

func (p *Provider) zoneToWrite(ctx context.Context, zone record.Name) (string, error) {
	p.mu.Lock()
	id, ok := p.lastRead[zone]
	p.mu.Unlock()
	if ok {
		return id, nil
	}
	return p.findZone(ctx, zone)
}

// stored returns a live set exactly as Route 53 stores it, which a deletion must repeat. An ALIAS
// carries no Stored and is always looked up, so that a twin added since the Read is not left behind.
func (p *Provider) stored(ctx context.Context, id string, set *record.Set) ([]types.ResourceRecordSet, error) {
	if set == nil {
		return nil, nil
	}
	if set.Stored == nil || set.Type == record.ALIAS {
		items, err := p.list(ctx, id, set.Name)
		if err != nil {
			return nil, err
		}
		live, ok := fold(items)[set.Key()]
		if !ok || !live.Same(asStored(set)) {
			return nil, fmt.Errorf("%s: %w", set.Key(), provider.ErrStale)
		}
		if set.Type == record.ALIAS {
			parts, _ := splitAlias(items)
			return parts, nil
		}
		set = &live
	}
	if readName(&set.Stored.Name) != string(set.Name) {
		return nil, fmt.Errorf("%w: %.300q is not a spelling of %s", provider.ErrRefused, set.Stored.Name, set.Name)
	}
	return []types.ResourceRecordSet{plainItem(set, set.Stored.Name, set.Stored.Values)}, nil
}

// replacement spells the set that takes the place of old.
func replacement(set *record.Set, old []types.ResourceRecordSet) []types.ResourceRecordSet {
	switch {
	case set == nil:
		return nil
	case set.Type == record.ALIAS:
		return aliasItems(set, old)
	}
	return []types.ResourceRecordSet{plainItem(set, spellName(set.Name), spellValues(set))}
}

func plainItem(set *record.Set, name string, values []string) types.ResourceRecordSet {
	item := types.ResourceRecordSet{Name: &name, Type: types.RRType(set.Type), TTL: aws.Int64(int64(set.TTL))}
	for _, value := range values {
		item.ResourceRecords = append(item.ResourceRecords, types.ResourceRecord{Value: &value})
	}
	return item
}
