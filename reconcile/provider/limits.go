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
	// MaxValues bounds the values in a set; 0 means no bound.
	MaxValues int
	// Rule, if set, checks whatever else the provider refuses. Its error is shown after the provider's name, so it
	// starts with a verb: "takes ALIAS only at the apex".
	Rule func(zone record.Name, set *record.Set) error
	// Store, if set, says what Read would list after a desired set was written. It is given the live
	// sets of that name, and returns the set with its TTL and options settled. Without it, a provider
	// has no options.
	Store func(want record.Set, live []*record.Set) record.Set
	// Batch bounds one Write.
	Batch Batch
	// Public is true if its zones are served to the internet, where a private address earns a warning.
	Public bool
	// Quota, if set, says how much a zone may hold.
	Quota func(zone record.Name) Quota
	// NeedsMark, if set, names further sets that are ours only with a mark, also in an exclusive zone. It is for
	// sets that an earlier version listed as Opaque, so that an upgrade does not begin to delete them.
	NeedsMark func(zone record.Name, set *record.Set) bool
}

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
	return len(set.Values)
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
	if stored.Options == want.Options && stored.Same(want) {
		return want
	}
	return new(stored)
}

// Check returns why the provider would refuse the set, or nil. The error is worded like that of Rule.
func (l *Limits) Check(zone record.Name, set *record.Set) error {
	maxTTL := l.MaxTTL
	if maxTTL == 0 {
		maxTTL = record.MaxTTL
	}
	switch {
	case !slices.Contains(l.Types, set.Type):
		return fmt.Errorf("has no %s records", set.Type)
	case set.TTL < l.MinTTL || set.TTL > maxTTL:
		return record.CauseBadTTL.Wrap(fmt.Errorf("takes a TTL from %d to %d, not %d", l.MinTTL, maxTTL, set.TTL))
	case l.MaxValues > 0 && len(set.Values) > l.MaxValues:
		return fmt.Errorf("takes at most %d values in a set, not %d", l.MaxValues, len(set.Values))
	case l.Rule != nil:
		return l.Rule(zone, set)
	}
	return nil
}

// TypesExcept lists every record type but the given ones.
func TypesExcept(missing ...record.Type) []record.Type {
	return slices.DeleteFunc(record.Types(), func(t record.Type) bool { return slices.Contains(missing, t) })
}
