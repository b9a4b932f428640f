package syncer

import (
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// Listing is a zone as a provider listed it. It is never modified.
type Listing struct {
	*reconcile.Listing
	// version is the provider's version of the zone from just before the listing, or "".
	version string
	// patched is true if some of it comes from partial reads, and not from one whole listing.
	patched bool
}

// same reports whether two listings have the same sets. Either may be nil.
func (l *Listing) same(other *Listing) bool {
	if l == nil || other == nil || l.Listing == other.Listing {
		return l.sets() == other.sets()
	}
	return len(l.ChangedSince(other.Listing)) == 0
}

// sets returns nil for a nil listing.
func (l *Listing) sets() *reconcile.Listing {
	if l == nil {
		return nil
	}
	return l.Listing
}

// with returns the listing after a partial read, which has led to the version. That is l itself if nothing has changed.
func (l *Listing) with(names []record.Name, sets []record.Set, version string) *Listing {
	next := l.With(names, sets)
	if next == l.Listing && (version == l.version || version == "") {
		return l
	}
	return &Listing{Listing: next, version: version, patched: true}
}

// mostNamesToRead returns how many names may be read one by one, before a whole listing is the cheaper way.
func (l *Listing) mostNamesToRead() int {
	// The least covers one name, its pin, and the marks of its addresses. A listing takes about one request for setsPerRequest
	// sets, since each of its pages is read twice.
	const least, setsPerRequest = 6, 200
	return least + l.Len()/setsPerRequest
}
