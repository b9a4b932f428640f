package reconcile

import (
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// share is what one team changes in a shared TXT set; see sharedtxt.go. The shares of a set touch different values, so any
// of them can be written without the others.
type share struct {
	// live is the set as it was listed, or nil. base is the same or, if it is nil, a set with no values.
	live, base  *record.Set
	add, remove []record.Value
	// serving, if not nil, has the TTL and the options that the set is to take. Only the holder's share has it.
	serving *record.Set
	// acquire makes a new set ours, and mark is the ownership mark that goes when the set does.
	acquire provider.Edit
	mark    *record.Set
}

func hasValue(values []record.Value, value record.Value) bool {
	return slices.ContainsFunc(values, func(other record.Value) bool { return other.Compared() == value.Compared() })
}

func valuesOf(set *record.Set) []record.Value {
	if set == nil {
		return nil
	}
	return set.ExactValues()
}

func sameServing(a, b *record.Set) bool { return a.TTL == b.TTL && a.AutoTTL == b.AutoTTL }

func (s *share) isEmpty() bool { return len(s.add) == 0 && len(s.remove) == 0 && s.serving == nil }

// applyTo returns a set with the share made. Nil stands for an absent set.
func (s *share) applyTo(set *record.Set) *record.Set {
	values := slices.DeleteFunc(valuesOf(set), func(value record.Value) bool { return hasValue(s.remove, value) })
	values = append(values, s.add...)
	switch {
	case len(values) == 0:
		return nil
	case s.serving != nil:
		return s.serving.WithValues(values)
	case set != nil:
		return set.WithValues(values)
	}
	return s.base.WithValues(values)
}

// isMadeIn reports whether a live set, or its absence, shows the share.
func (s *share) isMadeIn(live *record.Set) bool {
	values := valuesOf(live)
	isLive := func(value record.Value) bool { return hasValue(values, value) }
	isMissing := func(value record.Value) bool { return !isLive(value) }
	return !slices.ContainsFunc(s.add, isMissing) && !slices.ContainsFunc(s.remove, isLive) &&
		(s.serving == nil || live != nil && sameServing(live, s.serving))
}

// describe spells a share for a fingerprint. It leaves out the other teams' values, so that their changes do not change a plan id.
func (s *share) describe(c *Change) []byte {
	text := fmt.Appendf(nil, "%q %q %q share %q add=%q remove=%q", c.Team, c.Zone, c.Provider, c.Name, s.add, s.remove)
	if s.serving != nil {
		text = fmt.Appendf(text, " ttl=%d auto=%t", s.serving.TTL, s.serving.AutoTTL)
	}
	return text
}

// ShownBy reports whether the live set of the change's name and type, or its absence, is as the change leaves it. In a
// shared TXT set only the values of the change's team count.
func (c *Change) ShownBy(live *record.Set) bool {
	if c.share != nil {
		return c.share.isMadeIn(live)
	}
	return live.Same(c.After)
}

// sharesUnit returns the one write that makes the due shares among the changes at a name, or nil if there are none.
func sharesUnit(changes []Change) *unit {
	var due []*Change
	for i := range changes {
		if change := &changes[i]; change.share != nil && change.Due() {
			due = append(due, change)
		}
	}
	if len(due) == 0 {
		return nil
	}
	common := due[0].share
	write := provider.Edit{Before: common.live, After: common.live}
	for _, change := range due {
		write.After = change.share.applyTo(write.After)
	}
	u := &unit{changes: due, phase: phaseAddresses, edits: []provider.Edit{write}}
	switch {
	case write.After == nil && common.mark != nil:
		u.phase, u.edits = phaseDeletions, []provider.Edit{write, {Before: common.mark}}
	case write.After == nil:
		u.phase = phaseDeletions
	case common.acquire.After != nil:
		u.edits = []provider.Edit{common.acquire, write}
	case common.acquire.Before != nil:
		u.edits = []provider.Edit{write, common.acquire}
	}
	return u
}
