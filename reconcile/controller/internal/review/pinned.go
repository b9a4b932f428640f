package review

import (
	"slices"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// dropUnrelatedPins takes out the pins that keep back nothing of the merge's. A pin looks new to the merge whose pass is the
// first to list it. It stays in the result unless the files show that the merge left its name alone.
func (d *draft) dropUnrelatedPins() {
	d.result.Problems = slices.DeleteFunc(d.result.Problems, func(problem record.Problem) bool {
		return problem.Code == record.CodePinned && leavesAlone(d.before.Estate.Zones[problem.Zone], d.after.Estate.Zones[problem.Zone], problem)
	})
}

func leavesAlone(before, after *zones.Zone, pinned record.Problem) bool {
	if before == nil || after == nil || !slices.Contains(before.Providers, pinned.Provider) {
		return false
	}
	team := after.Holder(pinned.Name)
	if before.Holder(pinned.Name) != team || before.Members[team].Strategy != after.Members[team].Strategy || before.Freeze != after.Freeze {
		return false
	}
	// The rules of a block that has not changed are the same pointers.
	rulesOf := func(zone *zones.Zone) []*zones.Rule {
		return slices.DeleteFunc(slices.Clone(zone.Rules), func(rule *zones.Rule) bool { return rule.Team != team })
	}
	mayBeRediscovered := len(after.RecordsAt(pinned.Name)) == 0 && !slices.Equal(rulesOf(before), rulesOf(after))
	return !mayBeRediscovered && !slices.ContainsFunc(reconcile.CompareFiles(before, after), func(c reconcile.Change) bool { return c.Name == pinned.Name })
}
