package provider

import (
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// Limits is what a provider is known to refuse, so that the plan fails and not the apply.
type Limits struct {
	// Types lists the record types that it takes.
	Types []record.Type
	// MinTTL and MaxTTL bound the TTL. A MaxTTL of 0 means no bound.
	MinTTL, MaxTTL uint32
	// ZoneMinTTL, if set, gives the lowest TTL of one zone, which may be below MinTTL.
	ZoneMinTTL func(zone record.Name) uint32
	// MaxValues bounds the values in a set; 0 means no bound.
	MaxValues int
	// Rule, if set, checks whatever else the provider refuses. Its error is shown after the provider's name, so it
	// starts with a verb: "takes ALIAS only at the apex".
	Rule func(zone record.Name, set *record.Set) error
	// Excludes, if set, reports whether the provider refuses two types at one name. It need not name the pairs that
	// DNS itself forbids, and is asked in both orders.
	Excludes func(a, b record.Type) bool
	// Store, if set, says what Read would list after a desired set was written. It is given the live
	// sets of that name, and returns the set with its TTL and options settled. Without it, a provider
	// has no options.
	Store func(want record.Set, live []*record.Set) record.Set
	// KeepsBoundaries is true if it serves and lists the strings of a TXT value as they were written. If not, it is
	// given the joined text.
	KeepsBoundaries bool
	// AliasedName, if set, returns the name in the zone whose A or ALIAS a set cannot be without, or "" if there is none.
	AliasedName func(zone record.Name, set *record.Set) record.Name
	// Batch bounds one Write.
	Batch Batch
	// Public is true if its zones are served to the internet, where a private address earns a warning.
	Public bool
	// Quota, if set, says how much a zone may hold.
	Quota func(zone record.Name) Quota
	// NeedsMark, if set, names further sets that are ours only with a mark, also in an exclusive zone. It is for
	// sets that an earlier version listed as Opaque, so that an upgrade does not begin to delete them.
	NeedsMark func(zone record.Name, set *record.Set) bool
	// ListsChildZones is true if Read cannot tell a zone's sets from those of a zone below it at the same host, where
	// an edit would land too. Of the sets within a child zone of the policy, only the delegation can then be ours.
	ListsChildZones bool
	// MissesNewMarks is true if Read may list a set that is created meanwhile, and not the mark that is created with it or
	// before it. The zone is then read again before a set is deleted for having no mark.
	MissesNewMarks bool
	// Overlay is true for a resolver that answers from its own sets first, and from public DNS otherwise. A set that it
	// would refuse is left to public DNS, with no problem, unless its record names the provider.
	Overlay bool
	// NeedsLocalTarget is true for an Overlay that follows a CNAME only to a name that it holds itself.
	NeedsLocalTarget bool
}

// LacksMarks reports whether the provider is known to have no TXT, so that no zone can be shared there.
func (l *Limits) LacksMarks() bool { return len(l.Types) > 0 && !slices.Contains(l.Types, record.TXT) }

// Quota bounds the size of one zone.
type Quota struct {
	// Max is the most records that the zone may hold; 0 means that no bound is known.
	Max int
	// Unlisted is how many of them are taken by records that Read leaves out, such as the SOA.
	Unlisted int
	// Size says how many records a set counts as. If nil, each value counts as one.
	Size func(*record.Set) int
}

// SizeOf says how many records a set counts as. Nil stands for an absent set.
func (q Quota) SizeOf(set *record.Set) int {
	switch {
	case set == nil:
		return 0
	case q.Size != nil:
		return q.Size(set)
	}
	return countRecords(set)
}

// QuotaOf returns the quota of a zone, which is the zero Quota if the provider has none.
func (l *Limits) QuotaOf(zone record.Name) Quota {
	if l.Quota == nil {
		return Quota{}
	}
	return l.Quota(zone)
}

// Batch bounds the edits of one atomic Write. The zero Batch allows one edit a call, which is right
// for a provider without transactions.
type Batch struct {
	// Budget is the most that the edits may cost together.
	Budget int
	// Cost prices an edit; if nil, each costs 1.
	Cost func(Edit) int
}

// AsStored returns a desired set as the provider would store it, given the live sets of its name. That
// is the form to check, compare and write. It is want itself if nothing differs.
func (l *Limits) AsStored(want *record.Set, live []*record.Set) *record.Set {
	stored := *want
	if l.Store == nil {
		stored.Options = record.Options{}
	} else {
		stored = l.Store(stored, live)
	}
	if !l.KeepsBoundaries && stored.Type.IsText() {
		stored.Boundaries = listedBoundaries(stored, live)
	}
	if stored.Options == want.Options && len(stored.Boundaries) == len(want.Boundaries) && stored.Same(want) {
		return want
	}
	return new(stored)
}

// listedBoundaries returns the boundaries of the live set that differs from want in nothing else, or nil. Where a
// provider that keeps none cuts the text is its own affair, and no reason to write the set again.
func listedBoundaries(want record.Set, live []*record.Set) map[string][]string {
	for _, set := range live {
		want.Boundaries = set.Boundaries
		if set.Type == want.Type && want.Same(set) {
			return set.Boundaries
		}
	}
	return nil
}

// countRecords is the number of a set's values, where those that differ only in their boundaries count apart.
func countRecords(set *record.Set) int {
	if set.Boundaries == nil {
		return len(set.Values)
	}
	return len(set.ExactValues())
}

// Check returns why the provider would refuse the set, or nil. The error is worded like that of Rule.
func (l *Limits) Check(zone record.Name, set *record.Set) error {
	minTTL, maxTTL := l.MinTTL, l.MaxTTL
	if l.ZoneMinTTL != nil {
		minTTL = l.ZoneMinTTL(zone)
	}
	if maxTTL == 0 {
		maxTTL = record.MaxTTL
	}
	switch {
	case !slices.Contains(l.Types, set.Type):
		return fmt.Errorf("has no %s records", set.Type)
	case set.TTL < minTTL || set.TTL > maxTTL:
		return record.CauseBadTTL.Wrap(fmt.Errorf("takes a TTL from %d to %d, not %d", minTTL, maxTTL, set.TTL))
	case l.MaxValues > 0 && countRecords(set) > l.MaxValues:
		return fmt.Errorf("takes at most %d values in a set, not %d", l.MaxValues, countRecords(set))
	case l.Rule != nil:
		return l.Rule(zone, set)
	}
	return nil
}

// RefusesTogether reports whether a rule of the provider's own keeps two types from sharing a name.
func (l *Limits) RefusesTogether(a, b record.Type) bool {
	return l.Excludes != nil && (l.Excludes(a, b) || l.Excludes(b, a))
}

// TypesExcept lists every record type but the given ones.
func TypesExcept(missing ...record.Type) []record.Type {
	return slices.DeleteFunc(record.Types(), func(t record.Type) bool { return slices.Contains(missing, t) })
}
