// Package reconcile compares desired and live record sets, and applies the difference. Planning is
// pure: the same function makes a pull request's plan and the one that is applied.
package reconcile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/externaldns"
	"github.com/zonegate/zonegate/zones/record"
)

// Input is all that a plan depends on.
type Input struct {
	// Owner names this installation in ownership marks.
	Owner   string
	Desired *render.Desired
	// Live is the whole zone, as the provider's Read listed it.
	Live   []record.Set
	Limits provider.Limits
	// Lingers, if set, is asked about each set that discovery could have published and no longer
	// does. While it says true, the set is not deleted.
	Lingers func(record.Key) bool
	// Guarded, if set, says whether the last plan of this target held the set's deletion by the guard.
	// Without it, the sets created beside held deletions dilute their share, and the next plan lets them go.
	Guarded func(record.Key) bool
}

// Plan is what it takes to make one target as desired. It is never modified once returned.
type Plan struct {
	Target
	// Changes are sorted by name and type.
	Changes []Change
	// Problems are those of rendering, planning and applying; the zone's files have their own.
	Problems []record.Problem
	// Records counts each team's desired sets.
	Records map[string]int
	// Waiting lists the objects that have no address yet.
	Waiting []zones.ObjectRef
	// Lingering lists the sets that Input.Lingers kept.
	Lingering []record.Key
	// Unread is true if the live zone is not known, so that having no changes says nothing.
	Unread bool
	// Outdated is true if the files have changed since it was made.
	Outdated bool

	// strays are ownership marks to remove. They are never shown as changes.
	strays []*record.Set
	// retirements remove external-dns's markers, last of all.
	retirements []retirement
}

// NewPlan compares a desired zone with the live one.
func NewPlan(in Input) *Plan {
	p := newPlanner(in)
	var live []*record.Set
	p.registry, live = newRegistry(in.Owner, p.zone.Setting, in.Live, &in.Limits)
	for wanted, rest := in.Desired.Records, live; len(wanted) > 0 || len(rest) > 0; {
		var name record.Name
		if len(rest) == 0 || len(wanted) > 0 && wanted[0].Name < rest[0].Name {
			name = wanted[0].Name
		} else {
			name = rest[0].Name
		}
		w, l := 0, 0
		for w < len(wanted) && wanted[w].Name == name {
			w++
		}
		for l < len(rest) && rest[l].Name == name {
			l++
		}
		p.planName(name, wanted[:w], rest[:l])
		wanted, rest = wanted[w:], rest[l:]
	}
	p.showTakeOvers()
	p.takeOver()
	p.hold()
	p.reportUnsure()
	p.plan.strays = p.registry.strays(live, p.plan.Changes)
	return p.plan
}

// UnreadPlan is the plan of a zone that could not be read: no changes, the provider's error, and
// whatever its limits would refuse.
func UnreadPlan(desired *render.Desired, limits provider.Limits, err error) *Plan {
	p := newPlanner(Input{Desired: desired, Limits: limits})
	for _, want := range desired.Records {
		want.Set = limits.AsStored(want.Set, nil)
		p.withinLimits(&want)
	}
	p.plan.Unread = true
	p.plan.Problems = append(p.plan.Problems, p.plan.failure("read", err))
	return p.plan
}

// failure describes a provider's error that concerns the whole zone.
func (t Target) failure(verb string, err error) record.Problem {
	problem := record.Errorf(codeOf(err), record.Position{}, "cannot %s %s: %v", verb, t, err)
	problem.Zone, problem.Provider = t.Zone, t.Provider
	return problem
}

func codeOf(err error) record.Code {
	switch {
	case errors.Is(err, provider.ErrAuth):
		return record.CodeProviderAuth
	case errors.Is(err, provider.ErrRefused):
		return record.CodeProviderLimit
	case errors.Is(err, provider.ErrStale):
		return record.CodeConflict
	}
	return record.CodeProviderUnavailable
}

type planner struct {
	Input
	zone     *zones.Zone
	registry *registry
	plan     *Plan
	// owned counts each team's live sets, for the deletion guard.
	owned map[string]int
	// unsure lists each team's sets that would be deleted if all its files and sources were known.
	unsure map[string][]string
	// refused holds the names at which a desired set cannot be written.
	refused map[record.Name]bool
	// quiet holds the adoptions that need no edit.
	quiet []Change
}

func newPlanner(in Input) *planner {
	plan := &Plan{
		Target:   Target{in.Desired.Zone.Name, in.Desired.Provider},
		Problems: slices.Clone(in.Desired.Problems),
		Records:  map[string]int{},
		Waiting:  in.Desired.Waiting,
	}
	for i := range in.Desired.Records {
		plan.Records[in.Desired.Records[i].Team]++
	}
	return &planner{Input: in, zone: in.Desired.Zone, plan: plan, owned: map[string]int{}, unsure: map[string][]string{}, refused: map[record.Name]bool{}}
}

// occupant is a live set at the name being planned.
type occupant struct {
	*record.Set
	claim
	ours bool
	// leaving is true if it is ours, unwanted, and nothing keeps it.
	leaving bool
}

// planName plans all the types at one name together, as a CNAME depends on its neighbours.
func (p *planner) planName(name record.Name, wanted []render.Record, live []*record.Set) {
	team := p.zone.Holder(name)
	if p.zone.Members[team].Strategy == zones.Disabled {
		return
	}
	occupants := make([]occupant, 0, 4)
	for _, set := range live {
		o := occupant{Set: set, claim: p.registry.claimOnLive(set)}
		if o.ours = p.registry.owns(set, o.claim); o.ours {
			p.owned[team]++
			unwanted := !slices.ContainsFunc(wanted, func(r render.Record) bool { return r.Type == set.Type })
			o.leaving = unwanted && p.mayDelete(team, set.Key(), wanted)
		}
		occupants = append(occupants, o)
	}
	first, blocked := len(p.plan.Changes), false
	for _, want := range wanted {
		want.Set = p.Limits.AsStored(want.Set, live)
		if !p.withinLimits(&want) || !p.planSet(&want, occupants) {
			blocked = true
		}
	}
	if blocked {
		// What is here may be what the refused record was to replace, so all of it stays.
		p.refused[name] = true
		p.dropCreationsNeedingRoom(first, occupants)
		return
	}
	for _, o := range occupants {
		if o.leaving {
			p.plan.Changes = append(p.plan.Changes, Change{
				Target: p.plan.Target, Key: o.Key(), Team: team, Action: Delete, Before: o.Set, mark: provider.Edit{Before: o.mark},
			})
		}
	}
	slices.SortFunc(p.plan.Changes[first:], func(a, b Change) int { return a.Key.Compare(b.Key) })
}

func (p *planner) dropCreationsNeedingRoom(first int, occupants []occupant) {
	kept := slices.DeleteFunc(p.plan.Changes[first:], func(c Change) bool {
		return c.Action == Create && slices.ContainsFunc(occupants, func(o occupant) bool { return o.Type.Clashes(c.Type) })
	})
	p.plan.Changes = p.plan.Changes[:first+len(kept)]
}

func (p *planner) mayDelete(team string, key record.Key, wanted []render.Record) bool {
	replaced := slices.ContainsFunc(wanted, func(r render.Record) bool {
		return r.Type.Clashes(key.Type) || r.Type.IsAddress() && key.Type.IsAddress()
	})
	switch {
	case p.Desired.Keeps(team, key):
		if p.Desired.Unsure(team, key) {
			p.unsure[team] = append(p.unsure[team], key.String())
		}
		return false
	case len(wanted) == 0 && p.zone.Disputed[key.Name], !replaced && p.zone.Disputes(key):
		return false
	case !replaced && p.Lingers != nil && p.Desired.Discoverable(team, key) && p.Lingers(key):
		p.plan.Lingering = append(p.plan.Lingering, key)
		return false
	}
	return true
}

func (p *planner) withinLimits(want *render.Record) bool {
	err := p.Limits.Check(p.zone.Name, want.Set)
	if err != nil {
		p.refuse(want, record.CodeProviderLimit, "%s: the provider %s %v", want.Key(), p.plan.Provider, err)
	}
	return err == nil
}

// planSet adds the change, if any, that one desired set needs. It reports false for a conflict.
func (p *planner) planSet(want *render.Record, occupants []occupant) bool {
	var current occupant
	for _, o := range occupants {
		if o.Type == want.Type {
			current = o
		}
	}
	// In an exclusive zone our own sets have no mark, so a guess may have fallen on one of them.
	if (current.ours || current.guessedFrom != "" && p.zone.Ownership == zones.Exclusive) && current.Same(want.Set) {
		return true
	}
	if current.Set == nil {
		current.claim = p.registry.claimOn(want.Key())
	}
	if reason := p.conflict(want, current, occupants); reason != "" {
		p.refuse(want, record.CodeConflict, "%s at %s %s", want.Key(), p.plan.Provider, reason)
		return false
	}
	action := Update
	if current.Set == nil {
		action = Create
	} else if current.Same(want.Set) {
		action = Adopt
	}
	change := Change{
		Target: p.plan.Target, Key: want.Key(), Team: want.Team, Action: action, Before: current.Set, After: want.Set,
		At: want.At, From: want.From, Object: want.Object, mark: p.registry.acquire(want.Key(), current.claim),
	}
	if current.guessedFrom != "" {
		problem := change.Errorf(record.CodeConflict, "%s is taken over, but the marker %s stays: %s", want.Key(), current.guessedFrom, endGuessing)
		problem.Severity = record.Warning
		p.plan.Problems = append(p.plan.Problems, problem)
	}
	if action == Adopt && change.mark == (provider.Edit{}) {
		p.quiet = append(p.quiet, change)
	} else {
		p.plan.Changes = append(p.plan.Changes, change)
	}
	return true
}

const endGuessing = "under externalDNS in the policy give external-dns's prefix, suffix or wildcard word, or guess: false if it has none"

// conflict says why a desired set may not be written, in words that follow its name, or "".
func (p *planner) conflict(want *render.Record, current occupant, occupants []occupant) string {
	switch {
	case p.registry.foreign(current.claim) && current.guessedFrom != "":
		return fmt.Sprintf("seems to be managed by %.80s, by the marker %s; %s, and to take it over list that owner under takeOverFrom",
			current.owner, current.guessedFrom, endGuessing)
	case p.registry.foreign(current.claim):
		return fmt.Sprintf("is managed by %.80s; remove it there, or list that owner under takeOverFrom in the policy", current.owner)
	case current.Set == nil:
	case current.Opaque:
		return "exists in a form that Zonegate cannot manage; remove it at the provider first"
	case current.external && p.strandedBy(want.Set) != nil:
		return fmt.Sprintf("holds the marker by which %.80s claims %s; declare that too, or remove it at the provider", current.owner, p.strandedBy(want.Set).Key())
	case current.doubtful && !want.Adopt && !current.Same(want.Set):
		return fmt.Sprintf("already exists with other content (%s, %.120q), and the marker of %.80s may be another record's; to overwrite it, give its record adopt: true",
			current.Serving(), strings.Join(current.Values, ", "), current.owner)
	case current.external && !want.Adopt && overwritesOthers(current, want.Set):
		return fmt.Sprintf("holds a marker of %.80s beside other values that differ; to overwrite them, give its record adopt: true", current.owner)
	case !current.ours && current.owner == "" && !want.Adopt && !current.Same(want.Set):
		return fmt.Sprintf("already exists with other content (%s, %.120q) and is not Zonegate's; to overwrite it, give its record adopt: true",
			current.Serving(), strings.Join(current.Values, ", "))
	default:
		return ""
	}
	for _, o := range occupants {
		switch {
		case o.leaving || !o.Type.Clashes(want.Type):
		case o.ours:
			return fmt.Sprintf("cannot stand beside the %s there, which is kept until the team's other problems are mended", o.Type)
		case o.guessedFrom != "":
			return fmt.Sprintf("cannot stand beside the %s there, which seems to be managed by %.80s, by the marker %s; %s", o.Type, o.owner, o.guessedFrom, endGuessing)
		case slices.Contains(p.zone.TakeOverFrom, o.owner):
			return fmt.Sprintf("cannot stand beside the %s there, which is managed by %.80s; declare that %[1]s first so that it is taken over, then change it", o.Type, o.owner)
		case o.owner != "":
			return fmt.Sprintf("cannot stand beside the %s there, which is managed by %.80s", o.Type, o.owner)
		default:
			return fmt.Sprintf("cannot stand beside the %s there, which is not Zonegate's; remove that at the provider, or declare it first so that it is adopted", o.Type)
		}
	}
	return ""
}

// overwritesOthers reports whether a set holds, beside a marker, values that the desired set lacks.
func overwritesOthers(current occupant, want *record.Set) bool {
	if _, isMarker := externaldns.Owner(current.Set); !isMarker {
		return false
	}
	rest := externaldns.Without(current.Set, current.owner)
	return rest != nil && !slices.Equal(rest.Values, want.Values)
}

func (p *planner) refuse(want *render.Record, code record.Code, format string, args ...any) {
	problem := record.Errorf(code, want.At, format, args...)
	problem.Team, problem.Zone, problem.Provider, problem.Name = want.Team, p.plan.Zone, p.plan.Provider, want.Name
	if want.Object != nil {
		problem.Object = want.Object.Ref.String()
	}
	p.plan.Problems = append(p.plan.Problems, problem)
}

// reportUnsure says which deletions wait, so that a removed record does not just fail to go.
func (p *planner) reportUnsure() {
	const maxListed = 3
	for _, team := range slices.Sorted(maps.Keys(p.unsure)) {
		keys := p.unsure[team]
		listed := strings.Join(keys[:min(len(keys), maxListed)], ", ")
		if len(keys) > maxListed {
			listed += fmt.Sprintf(" and %d more", len(keys)-maxListed)
		}
		cause := "its discovery rules can be run"
		if p.zone.Partial(team) {
			cause = "the files can be read whole"
		}
		problem := record.Warnf(record.CodeSourceUnknown, record.Position{}, "%s may still want these, so they are not deleted until %s: %s", team, cause, listed)
		problem.Team, problem.Zone, problem.Provider = team, p.plan.Zone, p.plan.Provider
		p.plan.Problems = append(p.plan.Problems, problem)
	}
}
