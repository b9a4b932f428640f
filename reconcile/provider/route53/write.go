package route53

import (
	"context"
	"errors"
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
	b := &batch{p: p, zone: hostedZone{name: zone, id: id}, listed: map[record.Name][]types.ResourceRecordSet{}}
	for _, edit := range edits {
		if err := b.add(ctx, edit); err != nil {
			return err
		}
	}
	if err := p.pace.wait(ctx, len(b.changes)); err != nil {
		return err
	}
	// Sending a batch again does no harm: if it was made, its deletions and creations no longer fit.
	err = p.api.Retry(ctx, func() error {
		return p.pace.outlastThrottling(ctx, len(b.changes), func() error { return p.sendChanges(ctx, id, b.changes) })
	})
	if errors.Is(err, provider.ErrZoneFull) {
		p.known.doubtQuota(zone)
	}
	return err
}

// sendChanges makes one attempt at a batch, and tells the kinds of refusal apart.
func (p *Provider) sendChanges(ctx context.Context, id string, changes []types.Change) error {
	out, err := send(ctx, p, http.MethodPost, p.client.ChangeResourceRecordSets, sdk.ChangeResourceRecordSetsInput{
		HostedZoneId: &id,
		ChangeBatch:  &types.ChangeBatch{Comment: aws.String("Zonegate"), Changes: changes},
	})
	refused := errors.Is(err, provider.ErrRefused)
	switch {
	case err == nil && out.ChangeInfo == nil:
		return httpapi.Unconfirmed(errors.New("the answer names no change"))
	case refused && httpapi.HasCode(err, staleBatch):
		return httpapi.WithKind(err, provider.ErrStale)
	case refused && httpapi.HasCode(err, zoneFull):
		return httpapi.WithKind(err, provider.ErrZoneFull)
	case httpapi.HasCode(err, zoneManaged):
		return httpapi.WithKind(err, provider.ErrZoneRefused)
	}
	return err
}

// zoneToWrite returns the hosted zone that the zone was last read from, which is where its edits belong.
func (p *Provider) zoneToWrite(ctx context.Context, zone record.Name) (string, error) {
	if facts, ok := p.known.snapshot()[zone]; ok {
		return facts.id, nil
	}
	return p.findZone(ctx, zone)
}
