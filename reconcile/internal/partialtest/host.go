// Package partialtest lets a simulation exercise partial reads and partial plans. Each partial read is made of the
// simulated provider's own requests, so it fails, hangs and lags as they do.
package partialtest

import (
	"context"
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// Request is a kind of call that reads a zone.
type Request string

// The kinds of request.
const (
	Listing Request = "whole listing"
	Version Request = "version"
	Names   Request = "read by name"
	Changes Request = "read of changes"
)

// Partial reports whether a provider may answer the request with errors.ErrUnsupported.
func (r Request) Partial() bool { return r == Names || r == Changes }

// Cheapest holds what a provider can have as its cheapest way to read: neither optional interface, or one of them.
var Cheapest = []Request{Listing, Names, Changes}

// Snapshot is a whole zone as one request saw it.
type Snapshot struct {
	// Version is empty at a provider that has none. One that reads changes must have it.
	Version string
	Sets    []record.Set
}

// Backend is a simulated provider.
type Backend interface {
	Limits() provider.Limits
	Write(ctx context.Context, zone record.Name, edits []provider.Edit) error
	// Look makes one request. Its caller may keep the sets.
	Look(ctx context.Context, zone record.Name, request Request) (Snapshot, error)
	// Misused is told of a call that breaks the contract of its interface.
	Misused(err error)
}

// New returns a provider that has the optional interface for the request, if there is one, and not the other.
func New(backend Backend, cheapest Request) provider.Provider {
	switch cheapest {
	case Names:
		return nameHost{host{Backend: backend}}
	case Changes:
		return &changeHost{host: host{Backend: backend}, seen: map[record.Name][]zoneVersion{}}
	default:
		return host{Backend: backend}
	}
}

type host struct{ Backend }

func (h host) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	snapshot, err := h.Look(ctx, zone, Listing)
	return snapshot.Sets, err
}

func (h host) Version(ctx context.Context, zone record.Name) (string, error) {
	snapshot, err := h.Look(ctx, zone, Version)
	return snapshot.Version, err
}

func (h host) refuse(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	h.Misused(err)
	return err
}

type nameHost struct{ host }

// ReadNames makes a request for each name, so the zone can change between two of them. It answers in reverse order.
func (h nameHost) ReadNames(ctx context.Context, zone record.Name, names []record.Name) ([]record.Set, error) {
	var sets []record.Set
	for i, name := range names {
		if !name.Within(zone) || slices.Contains(names[:i], name) {
			return nil, h.refuse("%s is asked for twice, or is not within %s", name, zone)
		}
		snapshot, err := h.Look(ctx, zone, Names)
		if err != nil {
			return nil, err
		}
		sets = append(sets, slices.DeleteFunc(snapshot.Sets, func(set record.Set) bool { return set.Name != name })...)
	}
	slices.Reverse(sets)
	return sets, nil
}
