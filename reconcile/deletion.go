package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// decideDeletion decides whether a live set is planned for deletion. It is the only place that does, and it
// notes in the plan why a set stays. wanted holds the desired sets at the set's name.
//
// A deletion that it allows can still be stopped by two things that look beyond the one set: the guard
// holds too many deletions, and planName keeps a whole name as it is if a desired set there is refused.
func (p *planner) decideDeletion(team string, set occupant, wanted []render.Record) bool {
	key := set.Key()
	stillWanted := slices.ContainsFunc(wanted, func(r render.Record) bool { return r.Type == key.Type })
	if team == zones.NoTeam && set.owner == "" && p.registry.ownership == zones.Exclusive {
		p.keepFormerGrant(key.Name) // the set is left alone for now, and is ours again if the name is granted again
	}
	if !set.ours || stillWanted {
		return false
	}
	replaced := slices.ContainsFunc(wanted, func(r render.Record) bool { return p.replaces(r.Set, set.Set) })
	if !replaced {
		p.noteUnwanted(key)
	}
	if p.desired.Keeps(team, key) {
		// Something that may ask for it has an error, or could not be read.
		if p.desired.Unsure(team, key) {
			p.unsure[team] = append(p.unsure[team], key.String())
		}
		return false
	}
	if replaced {
		return true
	}
	if len(wanted) == 0 && p.zone.Disputed[key.Name] || p.zone.Disputes(key) {
		// A file that has no right to the name declares it, as after a file was renamed.
		return false
	}
	if p.mayBelongElsewhere(key.Name) {
		return false
	}
	return !p.applyGracePeriod(team, key)
}

// replaces reports whether a desired set takes the place of an unwanted one of another type at its name.
func (p *planner) replaces(desired, unwanted *record.Set) bool {
	return p.excludes(desired, unwanted) || desired.Type.IsAddress() && unwanted.Type.IsAddress()
}

// applyGracePeriod reports whether a set that is no longer wanted outlives its object for now, and
// remembers since when it has been without one. Nothing records which sets were discovered, so this
// covers any set that one of the team's rules could have published, unless a commit removed it.
func (p *planner) applyGracePeriod(team string, key record.Key) bool {
	if !p.desired.Discoverable(team, key) || p.next.Removed[key] {
		return false
	}
	since, known := p.in.Memory.Vanished[key]
	if !known {
		since = p.in.Now
	}
	if p.next.Vanished == nil {
		p.next.Vanished = map[record.Key]time.Time{}
	}
	p.next.Vanished[key] = since
	if !p.in.Now.Before(since.Add(p.in.DeleteAfter)) {
		return false
	}
	p.plan.Lingering = append(p.plan.Lingering, key)
	return true
}

// noteUnwanted keeps track of a set of ours that nothing asks for, whether or not it may be deleted now.
func (p *planner) noteUnwanted(key record.Key) {
	team := p.teamOfUnwanted(key.Name)
	p.unwanted[team] = append(p.unwanted[team], key)
	if p.removedByCommit(key) {
		p.next.Removed[key] = true
	}
	p.keepFormerGrant(key.Name)
}

func (p *planner) keepFormerGrant(name record.Name) {
	if grant, former, found := p.formerGrant(name); found {
		p.next.FormerGrants[grant] = former
	}
}

// noteUndeclared is noteUnwanted for a name whose team is Disabled, so that what is known of its sets is still there afterwards.
func (p *planner) noteUndeclared(name record.Name, live []*record.Set) {
	for _, set := range live {
		if len(p.zone.RecordsAt(name)) == 0 && p.registry.owns(set, p.registry.claimOn(set.Key())) {
			p.noteUnwanted(set.Key())
		}
	}
}

// teamOfUnwanted returns the team that the deletions at a name are counted and shown under. That is the name's
// holder, unless the name's grant was removed and its new holder declares nothing there.
func (p *planner) teamOfUnwanted(name record.Name) string {
	if _, former, found := p.formerGrant(name); found && !wantsName(p.desired, name) {
		return former
	}
	return p.zone.Holder(name)
}

// formerGrant returns the former grant that a name is under, and its team. A name that a later holder has declared since is
// that holder's, and counts as a former grant of its own.
func (p *planner) formerGrant(name record.Name) (grant record.Name, team string, found bool) {
	grant, found = p.in.Memory.formerGrant(name, p.zone)
	if !found {
		return "", "", false
	}
	team = p.in.Memory.FormerGrants[grant]
	if before := p.renderBefore(); before != nil && wantsName(before, name) && before.Zone.Holder(name) != team {
		return name, before.Zone.Holder(name), true
	}
	return grant, team, true
}

// renderBefore returns the zone as it was last planned, or nil if that is this one or is not known.
func (p *planner) renderBefore() *render.Desired {
	before := p.in.Memory.Zone
	if p.desiredBefore == nil && before != nil && before != p.zone {
		p.desiredBefore = p.renderOther(before)
	}
	return p.desiredBefore
}

// removedByCommit reports whether an unwanted set was wanted until a commit changed the zone.
func (p *planner) removedByCommit(key record.Key) bool {
	if hasSet(p.in.Memory.Removed, key) {
		return true
	}
	if p.zone.Partial(p.zone.Holder(key.Name)) {
		return false // it may only be missing because of an error
	}
	before := p.renderBefore()
	// The set may have had another type than its record: one that a source gave, or one that was yet to be changed.
	unwanted := cmp.Or(p.liveSet(key), &record.Set{Type: key.Type})
	accountsForIt := func(r *zones.Record) bool {
		return r.Providers.Has(p.plan.Provider) && (r.From != nil || p.replaces(&r.Set, unwanted))
	}
	return before != nil && (wants(before, key) || slices.ContainsFunc(before.Zone.RecordsAt(key.Name), accountsForIt))
}

// searchRecords returns where the key is, or would be, among the desired sets.
func searchRecords(desired *render.Desired, key record.Key) (int, bool) {
	return slices.BinarySearchFunc(desired.Records, key, func(r render.Record, key record.Key) int { return r.Key().Compare(key) })
}

func findRecord(desired *render.Desired, key record.Key) *render.Record {
	if i, found := searchRecords(desired, key); found {
		return &desired.Records[i]
	}
	return nil
}

func wants(desired *render.Desired, key record.Key) bool { return findRecord(desired, key) != nil }

func wantsName(desired *render.Desired, name record.Name) bool {
	i, _ := searchRecords(desired, record.Key{Name: name})
	return i < len(desired.Records) && desired.Records[i].Name == name
}

// mayWant is true if the zone wants the set, and also if that cannot be told.
func mayWant(desired *render.Desired, key record.Key) bool {
	team := desired.Zone.Holder(key.Name)
	return wants(desired, key) || desired.Keeps(team, key) || desired.Zone.Members[team].Strategy == zones.Disabled
}

// reportUnsure says which deletions wait, so that a removed record does not just fail to go.
func (p *planner) reportUnsure() {
	p.warnTeams(record.CodeSourceUnknown, p.unsure, func(team, list string) string {
		cause := "its discovery rules can be run"
		if p.zone.Partial(team) {
			cause = "the files can be read whole"
		}
		return fmt.Sprintf("%s may still want these, so they are not deleted at %s until %s: %s", team, p.plan.Provider, cause, list)
	})
}

// warnTeams gives each team one warning that lists the first few of its sets.
func (p *planner) warnTeams(code record.Code, sets map[string][]string, message func(team, list string) string) {
	const maxListed = 3
	for _, team := range slices.Sorted(maps.Keys(sets)) {
		keys := sets[team]
		list := strings.Join(keys[:min(len(keys), maxListed)], ", ")
		if len(keys) > maxListed {
			list += fmt.Sprintf(" and %d more", len(keys)-maxListed)
		}
		problem := record.Warnf(code, record.Position{}, "%s", message(team, list))
		problem.Team, problem.Zone, problem.Provider = team, p.plan.Zone, p.plan.Provider
		p.plan.Problems = append(p.plan.Problems, problem)
	}
}
