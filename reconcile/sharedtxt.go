package reconcile

import (
	"cmp"
	"slices"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// A TXT set is shared if the policy lets contributors add values to it. It is planned value by value. Each team that adds or
// removes something gets a change of its own, which its own strategy and plan id govern. The changes that are due are
// written as one edit (share.go), and the memory says whose a withdrawn value was (givers.go).
//
// For example, the live set has the holder's "spf" and team-b's "old". The holder adds "new", and team-b, which is in
// DryRun, withdraws "old". The plan has two updates of the set. The holder's is written, which gives spf, old and new.
// Team-b's is held, with an id that depends only on "old".
//
// Two things are the holder's business alone, and are planned as at any other name: making a foreign set ours, and
// giving the name to a CNAME. Contributors cannot add a value meanwhile, and are told so.

// sharedSet is the working state for one shared set.
type sharedSet struct {
	*planner
	key record.Key
	// teams has the holder, and then the contributors.
	teams []string
	// current has no Set if none is live.
	current occupant
	// own is the holder's desired set, or nil.
	own *render.Record
	// contributions are those of the teams that are not Disabled.
	contributions []*zones.Record
	// given has the values that each team asks for, as the provider would store them.
	given map[string][]record.Value
	// remembered is true if the memory knows the givers at this name.
	remembered bool
}

// setAsideSharedSets chooses the shared sets that are planned value by value. Of the others, it leaves only the holder's
// part in the desired zone.
func (p *planner) setAsideSharedSets() {
	names := p.zone.SharedNames()
	if len(names) == 0 {
		return
	}
	narrowed := *p.desired
	narrowed.Records = slices.Clone(narrowed.Records)
	p.desired, p.shared, p.next.Gifts = &narrowed, map[record.Name]*sharedSet{}, map[Gift]bool{}
	remembered := map[record.Name]bool{}
	for gift := range p.in.Memory.Gifts {
		remembered[gift.Name] = true
	}
	for _, name := range names {
		s := p.newSharedSet(name)
		s.remembered = remembered[name]
		s.rememberGivers()
		if obstacle := s.obstacle(); obstacle != "" {
			s.leaveToHolder(obstacle)
		} else if !p.belongsElsewhere(name) {
			p.shared[name] = s
		}
	}
}

func (p *planner) newSharedSet(name record.Name) *sharedSet {
	s := &sharedSet{
		planner: p,
		key:     record.Key{Name: name, Type: record.TXT},
		teams:   slices.Concat([]string{p.zone.Holder(name)}, p.zone.Contributors(name)),
		given:   map[string][]record.Value{},
	}
	s.current.claim = p.registry.claimOn(s.key)
	if live := p.liveSet(s.key); live != nil {
		s.current = occupant{Set: live, claim: p.registry.claimOnLive(live)}
		s.current.ours = p.registry.owns(live, s.current.claim)
	}
	s.own = findRecord(p.desired, s.key)
	switch {
	case s.own == nil:
	case s.own.Shares != nil:
		s.own, s.contributions = s.own.Shares.Own, s.own.Shares.Contributions
	default:
		own := *s.own // the desired records may yet be moved
		s.own = &own
	}
	for _, team := range s.teams {
		s.given[team] = s.declaredIn(p.zone, team)
	}
	if s.own != nil {
		s.given[s.holder()] = s.stored(s.own.Set).ExactValues()
	}
	return s
}

func (s *sharedSet) holder() string { return s.teams[0] }

// stored returns one team's set as the provider would store it. Where the provider cuts text as it likes, a value that is
// live keeps the strings that it has there.
func (s *sharedSet) stored(set *record.Set) *record.Set {
	stored := s.in.Limits.AsStored(set, nil)
	if s.in.Limits.KeepsBoundaries {
		return stored
	}
	values, live := stored.ExactValues(), valuesOf(s.current.Set)
	for i, value := range values {
		if at := slices.IndexFunc(live, func(other record.Value) bool { return other.Text == value.Text }); at >= 0 {
			values[i] = live[at]
		}
	}
	return stored.WithValues(values)
}

// isServed reports whether the team's values are among the desired sets. They are not at a provider that is passed over.
func (s *sharedSet) isServed(team string) bool {
	if team == s.holder() {
		return s.own != nil
	}
	return slices.ContainsFunc(s.contributions, func(rec *zones.Record) bool { return rec.Team == team })
}

// obstacle says why contributors cannot write the set, in words that follow its name, or "".
func (s *sharedSet) obstacle() string {
	text, live := &record.Set{Name: s.key.Name, Type: record.TXT}, s.liveAt(s.key.Name)
	first, _ := searchRecords(s.desired, record.Key{Name: s.key.Name})
	for _, want := range s.desired.Records[first:] {
		if want.Name != s.key.Name {
			break
		}
		if s.excludes(s.in.Limits.AsStored(want.Set, live), text) {
			return "cannot stand beside the " + string(want.Type) + " that " + s.holder() + " has there"
		}
	}
	for _, set := range live {
		if s.current.Set == nil && s.excludes(set, text) {
			return "cannot stand beside the " + string(set.Type) + " that is live there"
		}
	}
	if s.current.Set != nil && !s.current.ours || s.current.owner != "" && s.current.owner != s.in.Owner {
		return "is not Zonegate's yet; " + s.holder() + ", which holds the name, must declare it first so that it is adopted"
	}
	return ""
}

// liveAt returns the live sets of one name.
func (p *planner) liveAt(name record.Name) []*record.Set {
	start, _ := slices.BinarySearchFunc(p.live, name, func(set *record.Set, name record.Name) int { return cmp.Compare(set.Name, name) })
	end := start
	for end < len(p.live) && p.live[end].Name == name {
		end++
	}
	return p.live[start:end]
}

// leaveToHolder refuses the contributions that are not live. Those that are live join the holder's set, if it has one, so
// that adopting the set does not drop them. So do the live values that a team with an error may be giving.
func (s *sharedSet) leaveToHolder(obstacle string) {
	live := valuesOf(s.current.Set)
	isMissing := func(value record.Value) bool { return !hasValue(live, value) }
	for _, rec := range s.contributions {
		if s.own == nil || slices.ContainsFunc(s.stored(&rec.Set).ExactValues(), isMissing) {
			s.refuse(asDesired(rec), record.CodeConflict, "%s at %s %s", s.key, s.plan.Provider, obstacle)
		}
	}
	i, desired := searchRecords(s.desired, s.key)
	if !desired {
		return
	}
	if s.own == nil {
		s.desired.Records = slices.Delete(s.desired.Records, i, i+1)
		return
	}
	// A set that the holder may not overwrite stays a conflict. Completed from the live one, it would pass for equal and be adopted.
	overwrites := s.conflict(s.own, s.current, nil) == ""
	kept := slices.DeleteFunc(live, func(value record.Value) bool {
		stays := len(s.giversOf(value)) > 0 || s.own.Partial || overwrites && s.mustWait(s.holder(), value, s.teams)
		return !stays
	})
	s.desired.Records[i] = *s.own
	s.desired.Records[i].Set = s.own.WithValues(slices.Concat(s.own.ExactValues(), kept))
}

func asDesired(rec *zones.Record) *render.Record {
	return &render.Record{Set: &rec.Set, Team: rec.Team, At: rec.At}
}

// withoutSharedSet takes a set that is planned value by value out of the desired and the live sets of its name.
func (p *planner) withoutSharedSet(name record.Name, wanted []render.Record, live []*record.Set) ([]render.Record, []*record.Set) {
	if p.shared[name] == nil {
		return wanted, live
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(want render.Record) bool { return want.Type == record.TXT }),
		slices.DeleteFunc(slices.Clone(live), func(set *record.Set) bool { return set.Type == record.TXT })
}

// planSharedSets adds the changes of the sets that were set aside.
func (p *planner) planSharedSets() {
	if len(p.shared) == 0 {
		return
	}
	for _, name := range p.zone.SharedNames() {
		if s := p.shared[name]; s != nil {
			s.planShares()
		}
	}
	slices.SortStableFunc(p.plan.Changes, func(a, b Change) int { return a.Key.Compare(b.Key) })
}

func (s *sharedSet) planShares() {
	if s.current.Set != nil {
		s.owned[s.holder()] = append(s.owned[s.holder()], s.current.Set)
	}
	common := share{live: s.current.Set, base: s.current.Set, mark: s.current.mark}
	if common.live == nil {
		common.base = s.stored(&record.Set{Name: s.key.Name, Type: record.TXT, TTL: max(zones.DefaultTTL, s.in.Limits.MinTTL)})
		common.acquire = s.registry.acquire(common.base, nil, s.current.claim)
	}
	// A value that several teams give is added by the first that need not wait. If all must, each may release it.
	teams := slices.Concat(s.teamsIn(zones.FullSync), s.teamsIn(zones.DryRun))
	var changes []Change
	// due is the set after the changes that need no approval, and final is the set after all.
	due, final := common.live, common.live
	for _, team := range teams {
		change := s.changeOf(team, common, due)
		after := change.share.applyTo(final)
		if change.share.isEmpty() {
			continue
		}
		if after != nil && !s.checkLimits(&render.Record{Set: after, Team: team, At: change.At}) {
			s.refused[s.key.Name] = true
			continue
		}
		changes, final = append(changes, change), after
		if s.zone.Members[team].Strategy == zones.FullSync {
			due = after
		}
	}
	if len(changes) > 0 && final == nil && !s.decideDeletion(s.holder(), s.current, nil) {
		return
	}
	s.addChanges(changes)
	s.showAsPlanned(final)
}

func (s *sharedSet) teamsIn(strategy zones.Strategy) []string {
	return s.teamsWith(func(team string) bool { return s.zone.Members[team].Strategy == strategy })
}

// changeOf returns a team's change with its share, which may be empty. planned is the set that it starts from.
func (s *sharedSet) changeOf(team string, part share, planned *record.Set) Change {
	change := Change{Target: s.plan.Target, Key: s.key, Team: team, share: &part}
	for _, value := range s.given[team] {
		if s.isServed(team) && !hasValue(valuesOf(planned), value) && !hasValue(part.add, value) {
			part.add = append(part.add, value)
		}
	}
	for _, value := range valuesOf(part.live) {
		if len(s.giversOf(value)) == 0 && s.removes(team, value) {
			part.remove = append(part.remove, value)
		}
	}
	for _, rec := range s.contributions {
		if rec.Team == team {
			s.warnOfLostBoundaries(asDesired(rec))
			change.At = cmp.Or(change.At, rec.At)
		}
	}
	if team == s.holder() && s.own != nil {
		s.warnOfLostBoundaries(s.own)
		change.At, change.From, change.Object = s.own.At, s.own.From, s.own.Object
		if own := s.stored(s.own.Set); !sameServing(own, part.base) {
			part.serving = own
		}
	}
	return change
}

// removes reports whether it falls to the team to remove a value that nobody asks for, and it may do so now.
func (s *sharedSet) removes(team string, value record.Value) bool {
	givers := s.formerGiversOf(value)
	// A holder's set that follows a source is written before Git has answered, when a newer commit may have given the value.
	if s.in.Unverified && team == s.holder() && s.own != nil && s.own.From != "" && !slices.Equal(givers, s.teams[:1]) {
		return false
	}
	mayWantIt := givers
	if len(givers) == 0 {
		givers, mayWantIt = s.teams[:1], s.teams
	}
	return s.mostCautious(givers) == team && !s.mustWait(team, value, mayWantIt)
}

// mustWait reports whether a team cannot remove a value yet, as a team that cannot be heard may want it. It then warns of that.
func (s *sharedSet) mustWait(team string, value record.Value, mayWantIt []string) bool {
	// No contributor can have given a policy, and the holder's old one would void its new one.
	if zones.IsMailPolicy(value) && slices.ContainsFunc(s.given[s.holder()], zones.IsMailPolicy) {
		return false
	}
	unreadable := s.teamsWith(func(team string) bool { return s.zone.Members[team].Partial })
	unsure := s.teamsWith(func(team string) bool {
		return slices.Contains(mayWantIt, team) && s.isUnsure(team) || s.mayHaveMisfiled(team, value)
	})
	waitsFor := slices.Concat(unreadable, unsure)
	if len(waitsFor) > 0 {
		s.report(&render.Record{Set: s.current.Set, Team: team}, record.Warnf(record.CodeSourceUnknown, record.Position{},
			"the value %.60q stays in %s at %s, as %s may still want it, until that team's problems are mended", value.Text, s.key, s.plan.Provider, waitsFor[0]))
	}
	return len(waitsFor) > 0
}

// isUnsure reports whether a team may want more in the set than it is known to, because of an error or an unknown source.
func (s *sharedSet) isUnsure(team string) bool {
	switch {
	case team != s.holder():
		// A disputed set may be declared by one of the team's files that was renamed, or under the wrong zone.
		return s.zone.FaultyContribution(team, s.key.Name) || s.zone.Disputes(s.key) && len(s.given[team]) == 0
	case s.own != nil:
		return s.own.Partial
	}
	return s.desired.Keeps(team, s.key) || s.zone.Disputes(s.key)
}

// mayHaveMisfiled reports whether a value that a team gave now stands in a refused record, as after one of the team's files was
// renamed. A holder has only one record here, so one that is in place says all that the holder wants.
func (s *sharedSet) mayHaveMisfiled(team string, value record.Value) bool {
	return (team != s.holder() || s.own == nil) && slices.Contains(s.formerGiversOf(value), team) && s.zone.RefusesText(s.key.Name, value)
}

// addChanges gives each change the sets that people are shown. Those that need no approval follow one another, and a
// held one is shown as it would be after them. Additions come first, so that the set is not deleted on the way.
func (s *sharedSet) addChanges(changes []Change) {
	isHeld := func(c Change) bool { return s.zone.Members[c.Team].Strategy == zones.DryRun }
	rank := func(c Change) int {
		switch {
		case isHeld(c):
			return 2
		case len(c.share.add) == 0:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return rank(a) - rank(b) })
	set := s.current.Set
	for _, change := range changes {
		change.Action, change.Before, change.After = Update, set, change.share.applyTo(set)
		switch {
		case change.Before == nil:
			change.Action, change.mark = Create, change.share.acquire
		case change.After == nil:
			change.Action, change.mark.Before = Delete, change.share.mark
		}
		if !isHeld(change) {
			set = change.After
		}
		s.plan.Changes = append(s.plan.Changes, change)
	}
}

// showAsPlanned gives the desired set the live TTL if the holder declares none, so that the status does not call it different.
func (s *sharedSet) showAsPlanned(final *record.Set) {
	if want := findRecord(s.desired, s.key); want != nil && s.own == nil && final != nil {
		want.Set = final.WithValues(want.ExactValues())
	}
}

// undoesLater reports whether a share would undo what a commit after the one in force says. later has the tip first.
func (p *planner) undoesLater(change *Change, later []*render.Desired) bool {
	has := func(other *render.Desired, value record.Value) bool {
		return hasValue(valuesOf(p.storedForm(other, change)), value)
	}
	if len(later) == 0 {
		return false
	}
	tip, part := later[0], change.share
	tipIsSure := !tip.Zone.Partial(change.Team) && !tip.Zone.FaultyContribution(change.Team, change.Name) && !tip.Zone.Faulty[change.Name] &&
		tip.Zone.Members[change.Team].Strategy != zones.Disabled
	for _, value := range part.remove {
		if !tipIsSure || slices.ContainsFunc(later, func(other *render.Desired) bool { return has(other, value) }) {
			return true
		}
	}
	if tipIsSure && slices.ContainsFunc(part.add, func(value record.Value) bool { return !has(tip, value) }) {
		return true
	}
	atTip := p.storedForm(tip, change)
	return part.serving != nil && part.live != nil && atTip != nil && sameServing(atTip, part.live)
}
