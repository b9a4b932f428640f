package reconcile

import (
	"iter"
	"slices"

	"github.com/zonegate/zonegate/reconcile/internal/byname"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// SetState says how one set at one target stands. The values are a public contract.
type SetState string

// The states of a set; docs/operating.md says what each means.
const (
	SetSynced    SetState = "synced"
	SetPartial   SetState = "partial"
	SetPending   SetState = "pending"
	SetHeld      SetState = "held"
	SetPinned    SetState = "pinned"
	SetFailed    SetState = "failed"
	SetRefused   SetState = "refused"
	SetConflict  SetState = "conflict"
	SetForeign   SetState = "foreign"
	SetLingering SetState = "lingering"
	SetKept      SetState = "kept"
	SetUnknown   SetState = "unknown"
)

// Standing is one set as a plan and a listing have it.
type Standing struct {
	record.Key
	Team  string
	State SetState
	// Live is nil if the listing lacks the set, or if State is SetUnknown.
	Live *record.Set
	// Wanted is the desired set as the provider would store it, or nil if there is none.
	Wanted *record.Set
	// At is the record or rule that asks for it, and From its live source.
	At   record.Position
	From string
	// Change is what the plan still has to do to it, and Problem is what stands in its way. Either may be nil.
	Change  *Change
	Problem *record.Problem
}

// inventory is what a Step compared, kept so that the status shows the very sets that were planned.
type inventory struct {
	zone   *zones.Zone
	wanted byname.List[render.Record]
	// unwanted lists, sorted, our live sets that are not desired, and the foreign ones that are pinned or that a
	// desired set cannot stand beside.
	unwanted []Standing
	// oursBesideRefused holds our desired live sets at the names where some set was refused.
	oursBesideRefused map[record.Key]bool
}

func (p *planner) takeInventory() inventory {
	taken := inventory{zone: p.zone, wanted: recordsByName(p.desired.Records), oursBesideRefused: map[record.Key]bool{}}
	listed := map[record.Key]bool{}
	for team, sets := range p.owned {
		next := 0
		for _, set := range sets {
			key := set.Key()
			// The owned sets mostly follow the desired ones step by step, which saves a search for each.
			at, wanted := next, next < len(p.desired.Records) && p.desired.Records[next].Key() == key
			if !wanted {
				at, wanted = searchRecords(p.desired, key)
			}
			next = at + 1
			switch {
			case !wanted:
				taken.unwanted = append(taken.unwanted, Standing{Key: key, Team: team, State: SetKept})
				listed[key] = true
			case p.refused[key.Name]:
				taken.oursBesideRefused[key] = true
			}
		}
	}
	pinned := map[record.Name]bool{}
	for _, pin := range p.plan.Pins {
		pinned[pin.Name] = true
	}
	for _, set := range p.live {
		key := set.Key()
		matters := pinned[key.Name] || p.refused[key.Name] && p.excludesDesired(set)
		if matters && !listed[key] && !wants(p.desired, key) {
			taken.unwanted = append(taken.unwanted, Standing{Key: key, Team: p.zone.Holder(key.Name), State: SetForeign})
		}
	}
	slices.SortFunc(taken.unwanted, func(a, b Standing) int { return a.Compare(b.Key) })
	return taken
}

// excludesDesired reports whether a live set cannot stand beside some desired set of its name.
func (p *planner) excludesDesired(live *record.Set) bool {
	first, _ := searchRecords(p.desired, record.Key{Name: live.Name})
	for _, want := range p.desired.Records[first:] {
		if want.Name != live.Name {
			break
		}
		if p.excludes(want.Set, live) {
			return true
		}
	}
	return false
}

// listedAt returns the sets of a name in a listing, which is nil if it is not known.
func listedAt(listing *Listing, name record.Name) (sets []*record.Set) {
	if listing == nil {
		return nil
	}
	listed := listing.At(name)
	for i := range listed {
		sets = append(sets, &listed[i])
	}
	return sets
}

func setOfType(sets []*record.Set, typ record.Type) *record.Set {
	if i := slices.IndexFunc(sets, func(set *record.Set) bool { return set.Type == typ }); i >= 0 {
		return sets[i]
	}
	return nil
}

// DesiredSets says how each desired set stands, in order of name and type. The plan must hold only the changes that are
// left to do, and listing is the zone after the others were made, or nil if that is not known.
func (p *Plan) DesiredSets(limits *provider.Limits, listing *Listing) iter.Seq[Standing] {
	return func(yield func(Standing) bool) {
		obstacles := p.obstacles()
		for want := range p.inventory.wanted.All() {
			if !yield(p.standingOf(want, limits, listing, obstacles)) {
				return
			}
		}
	}
}

// DesiredSetsAt is DesiredSets for some sorted names.
func (p *Plan) DesiredSetsAt(names []record.Name, limits *provider.Limits, listing *Listing) (standings []Standing) {
	obstacles := p.obstacles()
	for _, name := range names {
		for _, want := range p.inventory.wanted.At(name) {
			standings = append(standings, p.standingOf(&want, limits, listing, obstacles))
		}
	}
	return standings
}

// CountDesired returns the number of DesiredSets.
func (p *Plan) CountDesired() int { return p.inventory.wanted.Len() }

func (p *Plan) standingOf(want *render.Record, limits *provider.Limits, listing *Listing, obstacles obstacles) Standing {
	live := listedAt(listing, want.Name)
	s := Standing{
		Key: want.Key(), Team: want.Team, At: want.At, From: want.From,
		Live: setOfType(live, want.Type), Wanted: limits.AsStored(want.Set, live), Change: p.changeOf(want.Key()),
	}
	refusal := obstacles.refusalOf(want)
	same := s.Live.Same(s.Wanted)
	switch {
	case listing == nil:
		s.State = SetUnknown
	case obstacles.pins[s.Name] != nil:
		s.State, s.Problem = SetPinned, obstacles.pins[s.Name]
	case s.Change != nil:
		s.State, s.Problem = stateOf(s.Change), obstacles.errorAt(s.Name)
	case refusal != nil && (!same || !p.inventory.oursBesideRefused[s.Key]):
		s.State, s.Problem = SetRefused, refusal
		if refusal.Code == record.CodeConflict {
			s.State = SetConflict
		}
	case !same:
		s.State, s.Problem = SetKept, obstacles.nearest(s.Name, s.Team)
	case want.Partial:
		s.State = SetPartial
	default:
		s.State = SetSynced
	}
	return s
}

// UnwantedSets is DesiredSets for the live sets that are not desired: ours, and the foreign ones in the way of a desired set.
func (p *Plan) UnwantedSets(listing *Listing) []Standing {
	if len(p.inventory.unwanted) == 0 {
		return nil
	}
	obstacles := p.obstacles()
	lingering := map[record.Key]bool{}
	for _, key := range p.Lingering {
		lingering[key] = true
	}
	var standings []Standing
	for _, s := range p.inventory.unwanted {
		s.Live, s.Change = setOfType(listedAt(listing, s.Name), s.Type), p.changeOf(s.Key)
		switch {
		case s.Live == nil:
			continue
		case obstacles.pins[s.Name] != nil:
			s.State, s.Problem = SetPinned, obstacles.pins[s.Name]
		case s.Change != nil:
			s.State, s.Problem = stateOf(s.Change), obstacles.errorAt(s.Name)
		case lingering[s.Key]:
			s.State = SetLingering
		case s.State == SetKept:
			s.Problem = obstacles.nearest(s.Name, s.Team)
			for _, rec := range p.inventory.zone.RecordsAt(s.Name) {
				if rec.From != nil && s.Type.IsAddress() {
					s.At, s.From = rec.At, rec.From.String()
				}
			}
		}
		standings = append(standings, s)
	}
	return standings
}

// changeOf returns the change of a set. Of several, as a shared TXT has, it prefers one that is held or has failed.
func (p *Plan) changeOf(key record.Key) *Change {
	i, found := slices.BinarySearchFunc(p.Changes, key, func(change Change, key record.Key) int { return change.Key.Compare(key) })
	if !found {
		return nil
	}
	for next := i; next < len(p.Changes) && p.Changes[next].Key == key; next++ {
		if stateOf(&p.Changes[next]) != SetPending {
			return &p.Changes[next]
		}
	}
	return &p.Changes[i]
}

func stateOf(change *Change) SetState {
	switch {
	case change.Hold != "":
		return SetHeld
	case change.Outcome == Failed:
		return SetFailed
	}
	return SetPending
}

// obstacles are the problems of a plan and of its zone's files that leave something undone.
type obstacles struct {
	byName map[record.Name][]*record.Problem
	// byTeam has the first of each team's problems that name no set.
	byTeam map[string]*record.Problem
	// pins has the warning of each pinned name.
	pins map[record.Name]*record.Problem
}

func (p *Plan) obstacles() obstacles {
	o := obstacles{byName: map[record.Name][]*record.Problem{}, byTeam: map[string]*record.Problem{}, pins: map[record.Name]*record.Problem{}}
	if p.inventory.zone == nil {
		return o
	}
	for _, problem := range slices.Concat(p.Problems, p.inventory.zone.Problems) {
		switch {
		case problem.Code == record.CodePinned:
			o.pins[problem.Name] = &problem
		case problem.Code == record.CodeFrozen: // the held changes say that themselves
		case problem.Severity != record.Error && !slices.Contains(pendingCodes, problem.Code):
		case problem.Name != "":
			o.byName[problem.Name] = append(o.byName[problem.Name], &problem)
		case o.byTeam[problem.Team] == nil:
			o.byTeam[problem.Team] = &problem
		}
	}
	return o
}

// refusalOf returns the error with which the plan refused a desired set, or nil.
func (o obstacles) refusalOf(want *render.Record) *record.Problem {
	for _, problem := range o.byName[want.Name] {
		if problem.Severity == record.Error && problem.Provider != "" && problem.Position == want.At {
			return problem
		}
	}
	return nil
}

// errorAt returns an error of the name or else of the whole target, or nil.
func (o obstacles) errorAt(name record.Name) *record.Problem {
	for _, problem := range slices.Concat(o.byName[name], []*record.Problem{o.byTeam[""]}) {
		if problem != nil && problem.Severity == record.Error {
			return problem
		}
	}
	return nil
}

// nearest returns a problem of the name or else of its team, or nil.
func (o obstacles) nearest(name record.Name, team string) *record.Problem {
	if problems := o.byName[name]; len(problems) > 0 {
		return problems[0]
	}
	return o.byTeam[team]
}
