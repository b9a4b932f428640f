package config

import (
	"cmp"
	"context"
	"errors"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// withPublic overrides Limits.Public.
func withPublic(inner provider.Provider, public bool) provider.Provider {
	return withLimits(inner, func(limits provider.Limits) provider.Limits {
		limits.Public = public
		return limits
	})
}

// withMaxRecords gives a quota to each zone of which the provider tells none.
func withMaxRecords(inner provider.Provider, most int) provider.Provider {
	return withLimits(inner, func(own provider.Limits) provider.Limits {
		limits := own
		limits.Quota = func(zone record.Name) provider.Quota {
			quota := own.QuotaOf(zone)
			quota.Max = cmp.Or(quota.Max, most)
			return quota
		}
		return limits
	})
}

// adjusted is a provider whose limits the configuration changes.
type adjusted struct {
	provider.Provider
	adjust func(provider.Limits) provider.Limits
}

func (a adjusted) Limits() provider.Limits { return a.adjust(a.Provider.Limits()) }

// Close implements provider.Closer. It does nothing unless the wrapped provider is one.
func (a adjusted) Close(ctx context.Context) error {
	if closer, ok := a.Provider.(provider.Closer); ok {
		return closer.Close(ctx)
	}
	return nil
}

// ReadNames implements provider.NameReader. It gives errors.ErrUnsupported unless the wrapped provider is one.
func (a adjusted) ReadNames(ctx context.Context, zone record.Name, names []record.Name) ([]record.Set, error) {
	if reader, ok := a.Provider.(provider.NameReader); ok {
		return reader.ReadNames(ctx, zone, names)
	}
	return nil, errors.ErrUnsupported
}

// ReadChanges implements provider.ChangeReader. It gives errors.ErrUnsupported unless the wrapped provider is one.
func (a adjusted) ReadChanges(ctx context.Context, zone record.Name, since string, known func(record.Name) []record.Set) (provider.Changes, error) {
	if reader, ok := a.Provider.(provider.ChangeReader); ok {
		return reader.ReadChanges(ctx, zone, since, known)
	}
	return provider.Changes{}, errors.ErrUnsupported
}

// withLimits wraps a provider. A Versioner stays one.
func withLimits(inner provider.Provider, adjust func(provider.Limits) provider.Limits) provider.Provider {
	wrapped := adjusted{Provider: inner, adjust: adjust}
	if versioner, ok := inner.(provider.Versioner); ok {
		return struct {
			adjusted
			provider.Versioner
		}{adjusted: wrapped, Versioner: versioner}
	}
	return wrapped
}
