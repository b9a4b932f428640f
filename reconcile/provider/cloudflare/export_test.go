package cloudflare

import (
	"context"

	"github.com/zonegate/zonegate/zones/record"
)

// CreateUnchecked sends a new set without asking Limits.
func (p *Provider) CreateUnchecked(ctx context.Context, zone record.Name, set *record.Set) error {
	entry, err := p.findZone(ctx, zone)
	if err != nil {
		return err
	}
	b := &batch{}
	if err := b.replace(zone, nil, set); err != nil {
		return err
	}
	return p.send(ctx, entry.recordsPath(), b)
}

// ExpireUsage stands for the passing of time.
func (p *Provider) ExpireUsage(zone record.Name) { p.learned.expireUsage(zone) }
