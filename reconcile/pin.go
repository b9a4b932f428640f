package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// A pinned name is compared like any other, and its changes are then taken out of the plan, before the guard counts. So the
// memory stays right, and the warning can say what the pin keeps back.
//
// For example, Git has www A, and a pin has put a CNAME in its place, with our mark. While the pin holds, the plan has no
// change, and a warning that the creation of the A and the deletion of the CNAME wait. Once it has expired, those are planned
// as any change of type is, and the pin is removed after they have been made.

// foreignPinPatience is how long an expired pin is left for the installation that owns its name to sweep.
const foreignPinPatience = time.Hour

// Pinned returns the pin that holds at a name, if any.
func (p *Plan) Pinned(name record.Name) (Pin, bool) {
	i := slices.IndexFunc(p.Pins, func(pin Pin) bool { return pin.Name == name })
	if i < 0 {
		return Pin{}, false
	}
	return p.Pins[i], true
}

// ReplanAt returns when the first of the plan's pins, or its freeze, ends. It is zero if nothing does.
func (p *Plan) ReplanAt() time.Time {
	first := p.Freeze.Until
	for _, pin := range p.Pins {
		if !pin.Until.IsZero() && (first.IsZero() || pin.Until.Before(first)) {
			first = pin.Until
		}
	}
	return first
}

// honourPins lists the pins that hold, and takes all that concerns their names out of the plan.
func (p *planner) honourPins() {
	for _, name := range p.namesThatMayBePinned() {
		pin, set := p.pins.of(name)
		if set != nil && pin.isActive(p.in.Now) {
			p.plan.Pins = append(p.plan.Pins, pin)
			p.leavePinned(pin)
		}
	}
}

// namesThatMayBePinned lists, sorted, the names that pins give and, for the pins that cannot be read, all that the plan knows.
func (p *planner) namesThatMayBePinned() []record.Name {
	names := p.pins.names()
	unplaced := len(p.pins.sets)
	for _, name := range names {
		if _, set := p.pins.of(name); set != nil {
			unplaced--
		}
	}
	if unplaced == 0 {
		return names
	}
	for _, set := range p.live {
		names = append(names, set.Name)
	}
	for i := range p.desired.Records {
		names = append(names, p.desired.Records[i].Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p *planner) leavePinned(pin Pin) {
	var withheld []string
	for i := range p.plan.Changes {
		change := &p.plan.Changes[i]
		if change.Name != pin.Name {
			continue
		}
		text := fmt.Sprintf("%s %s", change.Action, change.Type)
		if change.After != nil {
			text += fmt.Sprintf(" (%s, %.120s)", change.After.Serving(), strings.Join(change.After.ShownValues(), ", "))
		}
		withheld = append(withheld, text)
	}
	for _, key := range p.plan.Lingering {
		if key.Name == pin.Name {
			withheld = append(withheld, fmt.Sprintf("%s %s", Delete, key.Type))
		}
	}
	isPinned := func(change Change) bool { return change.Name == pin.Name }
	p.plan.Changes, p.editless = slices.DeleteFunc(p.plan.Changes, isPinned), slices.DeleteFunc(p.editless, isPinned)
	p.plan.Lingering = slices.DeleteFunc(p.plan.Lingering, func(key record.Key) bool { return key.Name == pin.Name })

	problem := record.Warnf(record.CodePinned, record.Position{}, "%s is pinned at %s %s", pin.Name, p.plan.Provider, pin)
	if len(withheld) > 0 {
		p.refused[pin.Name] = true
		problem = record.Warnf(record.CodePinned, record.Position{}, "%s; until then this waits: %s", problem.Message, strings.Join(withheld, ", "))
		problem.Cause = record.CauseWithheld
	}
	problem.Zone, problem.Provider, problem.Name = p.plan.Zone, p.plan.Provider, pin.Name
	if team := p.teamOfUnwanted(pin.Name); team != zones.NoTeam {
		problem.Team = team
	}
	p.plan.Problems = append(p.plan.Problems, problem)
}

// sweepPins keeps the markers that concern pinned names, notes which changes follow a pin's expiry, and plans the removal of
// each expired pin for when those have been made.
func (p *planner) sweepPins() {
	p.plan.markerRemovals = slices.DeleteFunc(p.plan.markerRemovals, func(r markerRemoval) bool {
		return p.pins.holds(r.edit.Key().Name, p.in.Now)
	})
	p.rememberPins()
	for _, name := range p.pins.names() {
		pin, set := p.pins.of(name)
		if set == nil || pin.isActive(p.in.Now) {
			continue
		}
		removal := markerRemoval{edit: provider.Edit{Before: set}, pinOf: name}
		for i := range p.plan.Changes {
			if change := &p.plan.Changes[i]; change.Name == name {
				change.PinExpired = true
				removal.after = append(removal.after, change.Key)
			}
		}
		mayWrite := p.zone.Members[p.zone.Holder(name)].Strategy == zones.FullSync
		isOthers := p.hasOtherOwner(name) && p.in.Now.Before(pin.Until.Add(foreignPinPatience))
		if len(removal.after) > 0 || mayWrite && !isOthers {
			p.plan.markerRemovals = append(p.plan.markerRemovals, removal)
		}
	}
}

// rememberPins lets a pin that is removed end as one that expires does.
func (p *planner) rememberPins() {
	pinned := map[record.Name]bool{}
	for _, pin := range p.plan.Pins {
		pinned[pin.Name] = true
	}
	for i := range p.plan.Changes {
		if change := &p.plan.Changes[i]; p.in.Memory.Pinned[change.Name] {
			change.PinExpired, pinned[change.Name] = true, true
		}
	}
	if len(pinned) > 0 {
		p.next.Pinned = pinned
	}
}

// hasOtherOwner reports whether another installation has marked a live set at the name.
func (p *planner) hasOtherOwner(name record.Name) bool {
	return slices.ContainsFunc(p.live, func(set *record.Set) bool {
		if set.Name != name {
			return false
		}
		c := p.registry.claimOn(set.Key())
		return c.mark != nil && c.owner != p.in.Owner
	})
}

// marksToSweep returns the unused marks, but none during a freeze, and none of a pinned name: that may be for a set which
// the pin is about to create.
func (p *planner) marksToSweep() []*record.Set {
	if p.zone.Freeze.Active(p.in.Now) {
		return nil
	}
	return slices.DeleteFunc(p.registry.unusedMarks(p.live, p.plan.Changes), func(mark *record.Set) bool {
		return p.pins.holds(markedName(mark), p.in.Now)
	})
}

// markedName returns the name that a readable mark is for.
func markedName(mark *record.Set) record.Name {
	_, key, _ := parseMark(mark)
	return key.Name
}

// stillPinned returns the remembered names that are pinned yet, or at which the plan has left a change unmade.
func stillPinned(names map[record.Name]bool, plan *Plan) map[record.Name]bool {
	names = maps.Clone(names)
	maps.DeleteFunc(names, func(name record.Name, _ bool) bool {
		_, pinned := plan.Pinned(name)
		return !pinned && !slices.ContainsFunc(plan.Changes, func(c Change) bool { return c.Name == name && c.Outcome != Applied })
	})
	return names
}

// mayGoUnverified reports whether the change may be made while Git has not answered. It follows a source and takes no set
// from anyone, or it restores a declared set after a pin: whoever pinned the name has said that the live value is good only until then.
func (c *Change) mayGoUnverified() bool {
	return c.From != "" && !c.claims || c.PinExpired && c.Action != Delete
}
