package syncer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones/record"
)

// callTimeout ends a provider call that the provider's own timeouts did not.
const callTimeout = 3 * time.Minute

// client wraps a provider. Its calls are bounded in time and measured, a panic becomes an error, and errors
// hold no credential.
type client struct {
	name     string
	provider provider.Provider
	metrics  *metrics.Metrics
	redact   func(string) string
}

func (c *client) Limits() provider.Limits { return c.provider.Limits() }

// Read returns the sets sorted.
func (c *client) Read(ctx context.Context, zone record.Name) (sets []record.Set, err error) {
	err = c.call(ctx, "read", func(ctx context.Context) (err error) {
		sets, err = c.provider.Read(ctx, zone)
		return err
	})
	slices.SortFunc(sets, func(a, b record.Set) int { return a.Key().Compare(b.Key()) })
	return sets, err
}

func (c *client) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	return c.call(ctx, "write", func(ctx context.Context) error { return c.provider.Write(ctx, zone, edits) })
}

// version returns "" if the provider cannot tell. An error counts as that too, since a server may allow
// transfers and refuse queries.
func (c *client) version(ctx context.Context, zone record.Name) (version string) {
	versioner, ok := c.provider.(provider.Versioner)
	if !ok {
		return ""
	}
	err := c.call(ctx, "version", func(ctx context.Context) (err error) {
		version, err = versioner.Version(ctx, zone)
		return err
	})
	if err != nil {
		return ""
	}
	return version
}

// list returns the zone as it is now. That is known itself, which may be nil, if nothing has changed since.
func (c *client) list(ctx context.Context, zone record.Name, known *Listing) (*Listing, error) {
	version := c.version(ctx, zone)
	if known != nil && version != "" && version == known.version {
		return known, nil
	}
	sets, err := c.Read(ctx, zone)
	if err != nil {
		return nil, err
	}
	listing := &Listing{Sets: sets, version: version}
	if listing.same(known) && version == known.version {
		return known, nil
	}
	return listing, nil
}

func (c *client) call(ctx context.Context, operation string, do func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	start := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: the provider's client failed: %v", provider.ErrUnavailable, cause)
		}
		if err != nil {
			err = redactedError{text: c.redact(err.Error()), cause: err}
		}
		c.metrics.ProviderCall(c.name, operation, time.Since(start), err)
	}()
	return do(ctx)
}

// redactedError is an error with the credentials taken out of its text.
type redactedError struct {
	text  string
	cause error
}

func (r redactedError) Error() string { return r.text }
func (r redactedError) Unwrap() error { return r.cause }
