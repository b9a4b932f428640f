package reconcile

import (
	"fmt"
	"slices"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// DNS is never taken back to an older state. The commit in force can be older than what is live: the history was
// rewritten, the forge is late, or an old state was restored. So a set that is already as a later commit says is
// left alone, although that commit is not in force.
//
// For example, the commit in force has www at 192.0.2.1 and no api. The tip has www at 192.0.2.2, and adds api. If
// www is live at 192.0.2.2 it stays so, and a live api is not deleted. If www is live at 192.0.2.9, it is set to
// 192.0.2.1, and a missing api is not created: nothing is ever written because a later commit says so.

// dropRollbacks takes out the changes that would undo what a later commit says.
func (p *planner) dropRollbacks() {
	if len(p.in.Later) == 0 || len(p.plan.Changes)+len(p.editless) == 0 {
		return
	}
	var later []*render.Desired
	for _, zone := range p.in.Later {
		if p.isTargetIn(zone) {
			later = append(later, p.renderOther(zone))
		}
	}
	for i := range p.editless {
		if change := &p.editless[i]; p.tipGivesUp(change, later) {
			p.refused[change.Name] = true // its marker stays
		}
	}
	p.dropChanges("a commit after the one in force has them as they are, or no longer manages them", func(change *Change) bool {
		switch {
		case p.tipGivesUp(change, later):
			return true
		case change.Action == Adopt:
			return false
		case change.share != nil:
			return p.undoesLater(change, later)
		case change.Action == Delete && slices.ContainsFunc(later, func(desired *render.Desired) bool { return wants(desired, change.Key) }):
			// If one later commit adds it and another removes it, its deletion is that one's, and counts with that one's others.
			return true
		case p.isTargetIn(p.in.Later[0]) && p.agreesWith(later[0], change):
			return false
		}
		return slices.ContainsFunc(later, func(desired *render.Desired) bool { return p.mayHaveWritten(desired, change) })
	})
}

func (p *planner) isTargetIn(zone *zones.Zone) bool {
	return zone != nil && slices.Contains(zone.Providers, p.plan.Provider)
}

// tipGivesUp reports whether the tip has handed a change's set to other writers, who may have changed it since. later has the
// tip first, if that has the target.
func (p *planner) tipGivesUp(change *Change, later []*render.Desired) bool {
	tip := p.in.Later[0]
	if !p.isTargetIn(tip) {
		return change.From == "" || change.claims // a source is still followed, or a push could leave a name with a stale address
	}
	if _, inChild := tip.Child(change.Name); inChild && p.in.Limits.ListsChildZones && change.Type != record.NS {
		return true
	}
	owner := p.registry.claimOn(change.Key).owner
	switch {
	case tip.IgnoresSet(change.Key):
		return true
	case owner == p.in.Owner || p.liveSet(change.Key) == nil:
		return false
	case owner != "":
		return !slices.Contains(tip.TakeOverFrom, owner) || !mayWant(later[0], change.Key)
	}
	needsMark := tip.OwnershipAt(p.plan.Provider) == zones.Shared || tip.Holder(change.Name) == zones.NoTeam
	return needsMark && (change.Action == Delete || !mayWant(later[0], change.Key))
}

// agreesWith reports whether another version of the zone asks for the same change.
func (p *planner) agreesWith(other *render.Desired, change *Change) bool {
	want := p.storedForm(other, change)
	if want == nil && mayWant(other, change.Key) {
		return false
	}
	return want.Same(change.After)
}

// mayHaveWritten reports whether the live set of a change is, or may be, as another version of the zone says.
func (p *planner) mayHaveWritten(other *render.Desired, change *Change) bool {
	want := findRecord(other, change.Key)
	followsAnother := func(r *zones.Record) bool {
		return r.From != nil && r.From.String() != change.From && r.Providers.Has(p.plan.Provider)
	}
	switch {
	case want == nil && change.Before != nil && change.Type.IsAddress() && slices.ContainsFunc(other.Zone.RecordsAt(change.Name), followsAnother):
		// It follows a source whose value is not known now.
		return true
	case want == nil && mayWant(other, change.Key):
		// What that version says is not known, which is no reason to delete. Nor is it one to bring back a record that its
		// files are known to lack, as when only the cluster cannot be read.
		return change.Action == Delete || change.Action == Create && p.hasDropped(other.Zone, change.Name)
	case want != nil && want.From != "" && want.From != change.From:
		// It follows a source, whose value may have moved on since it was written.
		return change.Before != nil
	}
	return p.storedForm(other, change).Same(change.Before)
}

// hasDropped reports whether the files in force declare a name, and those of another version can be read and do not.
func (p *planner) hasDropped(other *zones.Zone, name record.Name) bool {
	readable := !other.Partial(other.Holder(name)) && !other.Faulty[name] && !other.Disputed[name]
	return readable && len(other.RecordsAt(name)) == 0 && len(p.zone.RecordsAt(name)) > 0
}

// storedForm returns the set that another version of the zone wants in place of the change's, or nil.
func (p *planner) storedForm(other *render.Desired, change *Change) *record.Set {
	want := findRecord(other, change.Key)
	if want == nil {
		return nil
	}
	var live []*record.Set
	if change.Before != nil {
		live = append(live, change.Before)
	}
	return p.in.Limits.AsStored(want.Set, live)
}

// dropUnverified takes out the changes that neither follow a source nor end a pin, while nothing is known of later commits.
func (p *planner) dropUnverified() {
	if !p.in.Unverified {
		return
	}
	written := map[record.Name][]*record.Set{}
	for i := range p.plan.Changes {
		if change := &p.plan.Changes[i]; change.mayGoUnverified() && change.After != nil {
			written[change.Name] = append(written[change.Name], change.After)
		}
	}
	p.dropChanges("Git has not answered since the start, so the commit in force may be an old one", func(change *Change) bool {
		replacesIt := func(set *record.Set) bool { return p.replaces(set, change.Before) }
		makesRoom := change.Action == Delete && !change.counted && slices.ContainsFunc(written[change.Name], replacesIt)
		return change.Hold == "" && !change.mayGoUnverified() && !makesRoom
	})
}

// dropChanges takes changes out of the plan, and warns their teams. A change of type goes as a whole.
func (p *planner) dropChanges(reason string, drop func(*Change) bool) {
	var kept []Change
	dropped := map[string][]string{}
	for changes := range byName(p.plan.Changes) {
		swaps := func(c Change) bool { return c.share == nil && (c.Action == Create || c.Action == Delete) }
		dropsSwap := changesType(changes) && slices.ContainsFunc(changes, func(c Change) bool { return swaps(c) && drop(&c) })
		for _, change := range changes {
			if drop(&change) || dropsSwap && swaps(change) {
				dropped[change.Team] = append(dropped[change.Team], change.Key.String())
				p.refused[change.Name] = true
			} else {
				kept = append(kept, change)
			}
		}
	}
	p.plan.Changes = kept
	p.warnTeams(record.CodeSuperseded, dropped, func(team, list string) string {
		return fmt.Sprintf("these sets of %s in %s are left as they are, because %s: %s", team, p.plan.Target, reason, list)
	})
}

// changesType reports whether the changes at one name both create and delete.
func changesType(changes []Change) bool {
	has := func(action Action) bool {
		return slices.ContainsFunc(changes, func(c Change) bool { return c.share == nil && c.Action == action })
	}
	return has(Create) && has(Delete)
}
