package reconcile

import (
	"slices"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// A zone's quota counts everything in it: our sets, their marks, and whatever others have put there. The plan admits
// changes for as long as they fit, and refuses the rest.
//
// For example, a shared zone may hold 200 records and has 10. The files add 150 sets of one value, and each needs a mark.
// The first 95 fit, and the other 55 get an error. If the files also remove 5 sets, 5 more fit, and are written after
// those deletions.

// fillingPercent is the share of its quota from which a zone gets a warning.
const fillingPercent = 90

// fitQuota takes the changes that do not fit out of the plan.
func (p *planner) fitQuota() {
	quota := p.in.Limits.QuotaOf(p.zone.Name)
	if quota.Max <= 0 {
		return
	}
	// An ALIAS may have counted on a target that does not fit. Its old target then stays, which leaves less room.
	used := 0
	for again := true; again; {
		used = p.refuseWhatDoesNotFit(quota)
		fitting := len(p.plan.Changes)
		p.checkAliasTargets()
		again = len(p.plan.Changes) < fitting
	}
	if used*100 >= quota.Max*fillingPercent {
		problem := record.Warnf(record.CodeZoneFilling, record.Position{},
			"%s comes to %d of the %d records that it may hold, ownership marks included", p.plan.Target, used, quota.Max)
		problem.Zone, problem.Provider = p.plan.Zone, p.plan.Provider
		p.plan.Problems = append(p.plan.Problems, problem)
	}
}

// refuseWhatDoesNotFit returns how many records the zone holds after the changes that are left.
func (p *planner) refuseWhatDoesNotFit(quota provider.Quota) (used int) {
	space := zoneSpace{quota: quota, used: quota.Unlisted}
	for i := range p.in.Live {
		space.used += quota.SizeOf(&p.in.Live[i])
	}

	// A held deletion may never be approved, so it makes room only for other held changes.
	held := p.plan.clone()
	held.unusedMarks = nil
	for i := range held.Changes {
		change := &held.Changes[i]
		if change.Hold == "" {
			change.Outcome = Applied
		}
		change.Hold = ""
	}
	fits := map[record.Key]fit{}
	space.admit(p.plan.units(), fits)
	space.admit(held.units(), fits)

	var kept []Change
	for _, change := range p.plan.Changes {
		change.needsRoom = fits[change.Key] == fitsAfterDeletions
		if fits[change.Key] != doesNotFit {
			kept = append(kept, change)
			continue
		}
		p.refused[change.Name], p.overQuota = true, true
		if change.Action != Delete {
			p.plan.Problems = append(p.plan.Problems, change.Errorf(record.CodeProviderLimit,
				"%s does not fit: %s may hold %d records, ownership marks included; remove records, or have the quota raised",
				change.Key, p.plan.Target, quota.Max))
		}
	}
	p.plan.Changes = kept
	return space.used
}

// fit says whether there is room for a change.
type fit int

const (
	fitsNow fit = iota
	fitsAfterDeletions
	doesNotFit
)

// zoneSpace counts the records of a zone as changes are admitted.
type zoneSpace struct {
	quota provider.Quota
	used  int
}

// admit takes the units in their order, and notes in fits which of their changes there is room for.
func (s *zoneSpace) admit(units []*unit, fits map[record.Key]fit) {
	freed := 0
	for _, u := range units {
		freed -= min(u.growth(s.quota), 0)
	}
	// undelegated holds the names whose new NS does not fit. A DS comes later, and is of no use without it.
	undelegated := map[record.Name]bool{}
	for _, u := range units {
		growth := u.growth(s.quota)
		if growth <= 0 {
			continue
		}
		verdict := fitsNow
		switch {
		case s.used+growth-freed > s.quota.Max, u.createsSignerAt(undelegated):
			verdict, growth = doesNotFit, 0
		case s.used+growth > s.quota.Max:
			verdict = fitsAfterDeletions
		}
		s.used += growth
		for _, change := range u.changes {
			fits[change.Key] = verdict
			if verdict == doesNotFit && change.Action == Create && change.Type == record.NS {
				undelegated[change.Name] = true
			}
		}
	}
	s.used -= freed
}

func (u *unit) createsSignerAt(names map[record.Name]bool) bool {
	return slices.ContainsFunc(u.changes, func(c *Change) bool { return c.Action == Create && c.Type == record.DS && names[c.Name] })
}

// growth returns how many records the unit adds to its zone. It is negative for one that frees some.
func (u *unit) growth(quota provider.Quota) int {
	growth := 0
	for _, edit := range u.edits {
		growth += quota.SizeOf(edit.After) - quota.SizeOf(edit.Before)
	}
	return growth
}

// roomFirst moves the units that need room behind all others, which include those that make it. An ALIAS waits with its
// new target, and the deletion of its old target waits with the ALIAS, so the order that orderAliases gave them holds.
func roomFirst(units []*unit) []*unit {
	var early, late []*unit
	// arriving holds the names whose address is written late, and stillAliased those that a late ALIAS leads to until then.
	arriving, stillAliased := map[record.Name]bool{}, map[record.Name]bool{}
	waits := func(c *Change) bool {
		return c.needsRoom || arriving[aliasValue(c.After)] || c.Action == Delete && c.Type.IsAddress() && stillAliased[c.Name]
	}
	for _, u := range units {
		if !slices.ContainsFunc(u.changes, waits) {
			early = append(early, u)
			continue
		}
		late = append(late, u)
		for _, change := range u.changes {
			if change.Type.IsAddress() {
				arriving[change.Name] = true
				stillAliased[aliasValue(change.Before)] = true
			}
		}
	}
	return append(early, late...)
}
