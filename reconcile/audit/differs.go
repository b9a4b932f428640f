package audit

import (
	"fmt"
	"strings"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// copyOfSet is one name and type at one provider.
type copyOfSet struct {
	reconcile.SurveyedSet
	at *reconcile.Survey
}

func (c copyOfSet) isAsDesired() bool { return c.Live.Same(c.Stored) }

// compareProviders compares the providers of one zone. A difference is reported at the provider that is not as desired
// or, if neither is, at the later one.
func (r *Result) compareProviders(providers []*reconcile.Survey) {
	if len(providers) < 2 {
		return
	}
	keys := map[record.Key]bool{}
	for _, at := range providers {
		for _, set := range at.Live {
			keys[set.Key()] = true
		}
	}
	copies := make([]copyOfSet, len(providers))
	for key := range keys {
		for i, at := range providers {
			copies[i] = copyOfSet{SurveyedSet: at.Describe(key), at: at}
		}
		for i, suspect := range copies {
			for j, other := range copies {
				if !suspect.isAsDesired() && (j < i || other.isAsDesired()) && declaredAlike(suspect, other) && differ(suspect, other) {
					r.found(Differs, suspect.at, key, "%s has %s, and %s has %s", suspect.at.Provider, describe(suspect.Live), other.at.Provider, describe(other.Live))
					break
				}
			}
		}
	}
}

// declaredAlike reports whether the files are known to ask the same of both providers, which may be nothing.
func declaredAlike(a, b copyOfSet) bool {
	switch {
	case a.Ignored || b.Ignored || a.Pinned || b.Pinned:
		return false
	case a.Want != nil && b.Want != nil:
		return a.Want.Same(b.Want.Set)
	case a.Want != nil || b.Want != nil:
		return false
	case a.Declared != nil || b.Declared != nil:
		return a.Declared == b.Declared
	}
	// What is not known can differ by provider only through a rule or a record with an error.
	return !a.Unknown && !b.Unknown
}

// differ reports whether two copies differ in more than how their providers store a set.
func differ(a, b copyOfSet) bool {
	switch {
	case a.Live == nil && b.Live == nil:
		return false
	case a.Live == nil:
		return a.shouldHoldIt()
	case b.Live == nil:
		return b.shouldHoldIt()
	case a.Live.Opaque || b.Live.Opaque:
		return false // each provider spells these in its own way
	}
	return !a.holdsAsStored(b.Live) && !b.holdsAsStored(a.Live)
}

// shouldHoldIt reports whether it counts that the provider lacks a set that another has. An overlay leaves what it
// lacks to public DNS.
func (c copyOfSet) shouldHoldIt() bool { return c.Want != nil || !c.at.Limits.Overlay }

// holdsAsStored reports whether the live set is what the provider would make of the given one.
func (c copyOfSet) holdsAsStored(set *record.Set) bool {
	return c.Live.Same(c.at.Limits.AsStored(set, c.at.LiveAt(set.Name)))
}

// describe puts the first few values of a set in words. Nil stands for an absent set.
func describe(set *record.Set) string {
	const maxValues = 4
	if set == nil {
		return "no such set"
	}
	var shown []string
	values := set.ShownValues()
	for _, value := range values[:min(len(values), maxValues)] {
		short := fmt.Sprintf("%.80s", value)
		if short != value {
			short += "..."
		}
		shown = append(shown, short)
	}
	if len(values) > maxValues {
		shown = append(shown, fmt.Sprintf("%d more", len(values)-maxValues))
	}
	return strings.Join(shown, ", ") + " (" + set.Serving() + ")"
}
