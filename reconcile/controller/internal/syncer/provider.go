package syncer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zonegate/zonegate/reconcile"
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

func (c *client) Read(ctx context.Context, zone record.Name) (sets []record.Set, err error) {
	err = c.call(ctx, "read", func(ctx context.Context) (err error) {
		sets, err = c.provider.Read(ctx, zone)
		return err
	})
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

// lister returns the whole zone as it is now. It may return known itself, which may be nil, if nothing has changed since.
type lister func(ctx context.Context, zone record.Name, known *Listing) (*Listing, error)

// list is the lister that relies on no partial read.
func (c *client) list(ctx context.Context, zone record.Name, known *Listing) (*Listing, error) {
	version := c.version(ctx, zone)
	mayBeCurrent := known != nil && !known.patched && version == known.version
	if mayBeCurrent && version != "" {
		return known, nil
	}
	sets, err := c.Read(ctx, zone)
	if err != nil {
		return nil, err
	}
	listing := &Listing{Listing: reconcile.NewListing(sets), version: version}
	if mayBeCurrent && listing.same(known) {
		return known, nil
	}
	return listing, nil
}

// update is the lister that reads only what has changed, where the provider can tell that.
func (c *client) update(ctx context.Context, zone record.Name, known *Listing) (*Listing, error) {
	if listing := c.readChanges(ctx, zone, known); listing != nil {
		return listing, nil
	}
	return c.list(ctx, zone, known)
}

// updateAfterWrite is update, except that it does not believe a version which says that nothing has changed.
func (c *client) updateAfterWrite(ctx context.Context, zone record.Name, known *Listing) (*Listing, error) {
	if listing := c.readChanges(ctx, zone, known); listing != nil && listing != known {
		return listing, nil
	}
	return c.list(ctx, zone, nil)
}

// readChanges returns nil if the zone has to be listed. That then shows any error that matters.
func (c *client) readChanges(ctx context.Context, zone record.Name, known *Listing) *Listing {
	reader, ok := c.provider.(provider.ChangeReader)
	if !ok || known == nil || known.version == "" {
		return nil
	}
	var changes provider.Changes
	err := c.call(ctx, "read-changes", func(ctx context.Context) (err error) {
		changes, err = reader.ReadChanges(ctx, zone, known.version, known.At)
		return err
	})
	if err != nil {
		return nil
	}
	return known.with(changes.Names, changes.Sets, changes.Version)
}

// readsNames reports whether readNames may work.
func (c *client) readsNames() bool {
	_, ok := c.provider.(provider.NameReader)
	return ok
}

// readNames returns known with some names as they are now. That is known itself if they have not changed.
func (c *client) readNames(ctx context.Context, zone record.Name, known *Listing, names []record.Name) (*Listing, error) {
	reader, ok := c.provider.(provider.NameReader)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	var sets []record.Set
	err := c.call(ctx, "read-names", func(ctx context.Context) (err error) {
		sets, err = reader.ReadNames(ctx, zone, names)
		return err
	})
	if err != nil {
		return nil, err
	}
	return known.with(names, sets, ""), nil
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
		if !errors.Is(err, errors.ErrUnsupported) { // a partial read that is declined is no fault of the provider
			c.metrics.ProviderCall(c.name, operation, time.Since(start), err)
		}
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
