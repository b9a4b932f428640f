package render

import (
	"slices"

	"github.com/zonegate/zonegate/zones/record"
)

// withoutIgnored drops the sets whose type the policy ignores at their name, and warns of each. The type of an
// address is known only once its source has been read, so the earlier checks cannot refuse these.
func (r *renderer) withoutIgnored(origin Record, sets []record.Set) []record.Set {
	ignored := func(set record.Set) bool { return r.Zone.IgnoresSet(set.Key()) }
	if !slices.ContainsFunc(sets, ignored) {
		return sets
	}
	var kept []record.Set
	for _, set := range sets {
		if ignored(set) {
			r.report(origin, set.Name, record.Warnf(record.CodeNotGranted, origin.At,
				"the %s of %s is not published: %s", set.Type, origin.From, r.Zone.IgnoreDenial(set.Key())))
		} else {
			kept = append(kept, set)
		}
	}
	if len(kept) == 0 {
		r.keep(record.Key{Name: sets[0].Name}) // nothing takes the place of the address that is live
	}
	return kept
}
