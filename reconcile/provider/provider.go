// Package provider is the contract between Zonegate and a DNS provider. Each sub-package implements it
// for one provider, and providertest has the suite that they all pass.
package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/zonegate/zonegate/zones/record"
)

// Reader is all that planning may do with a provider. Its methods are safe for concurrent use.
type Reader interface {
	// Limits says what the provider is known to refuse. It does no I/O. Some limits of a zone, such as its quota,
	// are learned by Read, so a caller that plans asks after reading. The value that it gets does not change later.
	Limits() Limits

	// Read lists the whole zone, one set for each name and type, in any order, without the sets that
	// Key.Reserved names. What a team file could not declare is listed as Opaque. A missing zone or a
	// listing that ends early is an error, never a short list.
	Read(ctx context.Context, zone record.Name) ([]record.Set, error)
}

// Provider is a Reader that can also write.
type Provider interface {
	Reader

	// Write makes the edits in order and touches no other set. The caller keeps within Limits.Batch
	// and names each set once. A call with several edits is all or nothing.
	//
	// After ErrRefused or ErrStale nothing was changed. After any other error the edits may or may
	// not have been made. Success proves nothing either: the caller reads the zone back.
	Write(ctx context.Context, zone record.Name, edits []Edit) error
}

// Versioner is a Reader that can tell cheaply whether a zone has changed.
type Versioner interface {
	// Version returns a token that differs after every change to the zone, or "" if it cannot tell.
	Version(ctx context.Context, zone record.Name) (string, error)
}

// NameReader is a Reader that can list a few names for less than the whole zone costs.
type NameReader interface {
	// ReadNames lists the sets of every type at exactly these names, in any order, each as Read would list it. The names
	// are distinct and within the zone. One that has no sets adds nothing. A missing zone or an answer that ends early is
	// an error, never a short list. It makes about one request a name.
	//
	// After errors.ErrUnsupported, the caller uses Read.
	ReadNames(ctx context.Context, zone record.Name, names []record.Name) ([]record.Set, error)
}

// ChangeReader is a Versioner that can say what has changed since a version, for less than the whole zone costs.
type ChangeReader interface {
	// ReadChanges returns all that differs between the zone as it is now and as it was at the version since. known returns
	// the sets that one name had then, as they were listed, and they must not be modified. That listing may be a little
	// newer than since, as a version is asked for before the listing that it goes with.
	//
	// After any error the caller uses Read. A server that cannot tell, or whose answer does not fit what is known,
	// gives errors.ErrUnsupported.
	ReadChanges(ctx context.Context, zone record.Name, since string, known func(record.Name) []record.Set) (Changes, error)
}

// Changes turns an older listing of a zone into the present one.
type Changes struct {
	// Version is the version that the changes lead to.
	Version string
	// Names lists each name at which something may differ, once. Sets has all that is at those names now, as Read would list it.
	Names []record.Name
	Sets  []record.Set
}

// Closer is a Reader that holds something at its host between calls, such as a session.
type Closer interface {
	// Close gives it back. The program calls it when it stops. A later call to the provider starts afresh.
	Close(ctx context.Context) error
}

// Edit replaces one record set. Before is the set as Read listed it, or nil to create one. After is nil to delete
// it. Where the provider allows, the edit is made only if Before is still what is live.
//
// To undo an edit, the caller swaps Before and After. In such an edit Before.Stored is nil, and the provider must
// ignore After.Stored.
type Edit struct {
	Before, After *record.Set
}

// Key returns the name and type of the edited set.
func (e Edit) Key() record.Key {
	if e.After != nil {
		return e.After.Key()
	}
	return e.Before.Key()
}

// Credential returns a secret. It is called on each use, so that rotation needs no restart.
type Credential func(context.Context) (string, error)

// Every error from a provider wraps one of these, and contains no credential.
var (
	// ErrAuth means that the credential is missing, wrong or not allowed to do this.
	ErrAuth = errors.New("credential refused")
	// ErrRefused means that the provider will not take one of the edits, however often it is sent.
	ErrRefused = errors.New("change refused")
	// ErrZoneFull is an ErrRefused for lack of room. Any other edit that makes the zone larger would meet it too.
	ErrZoneFull = fmt.Errorf("%w: the zone is full", ErrRefused)
	// ErrZoneRefused is an ErrRefused that concerns the whole zone, such as a locked one. Any other edit would meet it too.
	ErrZoneRefused = fmt.Errorf("%w for the whole zone", ErrRefused)
	// ErrStale means that a set is no longer what Edit.Before says.
	ErrStale = errors.New("changed by someone else since it was read")
	// ErrUnavailable means no usable answer, a missing zone included. It is worth trying again later.
	ErrUnavailable = errors.New("unavailable")
)
