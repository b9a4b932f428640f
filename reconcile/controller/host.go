package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// callTimeout ends a provider call that the provider's own timeouts did not.
const callTimeout = 3 * time.Minute

// reader is a provider with no write method. Its calls are bounded, measured and redacted, and its
// listings sorted.
type reader struct {
	name    string
	source  provider.Reader
	options *Options
}

// host is a provider as the passes use it.
type host struct {
	reader
	sink provider.Provider
	// busy counts the passes under way. Controller.mu guards it.
	busy int
}

func newHost(name string, p provider.Provider, options *Options) *host {
	return &host{reader: reader{name, p, options}, sink: p}
}

// listing is a zone as it was read, and the provider's version of it from just before.
type listing struct {
	sets    []record.Set
	version string
}

func (l *listing) same(other *listing) bool {
	if l == nil || other == nil || l == other {
		return l == other
	}
	return slices.EqualFunc(l.sets, other.sets, func(a, b record.Set) bool { return a.Key() == b.Key() && a.Same(&b) })
}

func (l *listing) find(key record.Key) *record.Set {
	i, found := slices.BinarySearchFunc(l.sets, key, func(set record.Set, key record.Key) int { return set.Key().Compare(key) })
	if !found {
		return nil
	}
	return &l.sets[i]
}

func (r reader) Limits() provider.Limits { return r.source.Limits() }

func (r reader) Read(ctx context.Context, zone record.Name) (sets []record.Set, err error) {
	err = r.call(ctx, "read", func(ctx context.Context) (err error) {
		sets, err = r.source.Read(ctx, zone)
		return err
	})
	slices.SortFunc(sets, func(a, b record.Set) int { return a.Key().Compare(b.Key()) })
	return sets, err
}

// version returns "" if the provider cannot tell.
func (r reader) version(ctx context.Context, zone record.Name) (version string, err error) {
	if versioner, ok := r.source.(provider.Versioner); ok {
		err = r.call(ctx, "version", func(ctx context.Context) (err error) {
			version, err = versioner.Version(ctx, zone)
			return err
		})
	}
	return version, err
}

// list returns the zone as it is now: known, which may be nil, if its version shows that it is current.
func (r reader) list(ctx context.Context, zone record.Name, known *listing) (*listing, error) {
	version, err := r.version(ctx, zone)
	switch {
	case err != nil:
		version = "" // a server may allow transfers and refuse queries
	case known != nil && version != "" && version == known.version:
		return known, nil
	}
	sets, err := r.Read(ctx, zone)
	if err != nil {
		return nil, err
	}
	return &listing{sets, version}, nil
}

func (h *host) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	return h.call(ctx, "write", func(ctx context.Context) error { return h.sink.Write(ctx, zone, edits) })
}

func (r reader) call(ctx context.Context, operation string, do func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	start := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: the provider's client failed: %v", provider.ErrUnavailable, cause)
		}
		if err != nil {
			err = redacted{r.options.Redact(err.Error()), err}
		}
		r.options.Metrics.ProviderCall(r.name, operation, time.Since(start), err)
	}()
	return do(ctx)
}

// redacted is an error with other words.
type redacted struct {
	text  string
	cause error
}

func (r redacted) Error() string { return r.text }
func (r redacted) Unwrap() error { return r.cause }

// versionedHost notes the zone's version before each Read, so that a read-back can be kept as a listing.
type versionedHost struct {
	*host
	seen string
}

func (v *versionedHost) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	live, err := v.list(ctx, zone, nil)
	if err != nil {
		return nil, err
	}
	v.seen = live.version
	return live.sets, nil
}
