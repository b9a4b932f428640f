package notify

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/report/internal/spell"
	"github.com/zonegate/zonegate/zones/record"
)

// A condition is something that lasts, such as a team's held changes. Its members are the plan id, the failed sets or
// the pins that it is about. It is news when it begins, and again when it gains a member. It ends only when its team's
// zones are all known and show it no more, since a new process, or one whose provider is down, sees too little to say so.
//
// For example, team-a's deletions are held, and that is told. The leader changes. Until the new one has read the zone it sees
// nothing held, and keeps the saved condition. It then finds the same plan id, and says nothing.

const (
	// maxMembers bounds what is saved of one condition. Beyond it, only a growing number of members is news.
	maxMembers = 8
	// driftQuiet is how long the same foreign change must stay away to be news again. Another writer may redo it before each resync.
	driftQuiet = time.Hour
)

// Observation is the controller's state at one moment.
type Observation struct {
	Summary reconcile.Summary
	// InForce is false while no commit is in force, so that the teams are not known.
	InForce bool
	// Unsure has the teams with a zone that has not been planned from a listing and the commit in force.
	Unsure map[string]bool
	WAN    render.WAN
	// Pins has the pins that hold, by team.
	Pins map[string][]reconcile.Pin
	// Repaired lists the changes that have undone drift since the last observation.
	Repaired []reconcile.Change
	Now      time.Time
}

// Told is what has been announced. It is saved with the controller's state, so its JSON must stay readable.
type Told struct {
	Conditions []Condition `json:"conditions,omitempty"`
	IPv4       netip.Addr  `json:"ipv4,omitzero"`
	IPv6       netip.Addr  `json:"ipv6,omitzero"`
}

// Condition is one kind of lasting state of one team.
type Condition struct {
	Kind Kind   `json:"kind"`
	Team string `json:"team,omitempty"`
	// Count is the number of its members. Members has their digests, unless there are more than maxMembers.
	Count   int      `json:"count,omitempty"`
	Members []string `json:"members,omitempty"`
}

func newCondition(kind Kind, team string, members ...string) Condition {
	c := Condition{Kind: kind, Team: team, Count: len(members)}
	if len(members) <= maxMembers {
		for _, member := range members {
			sum := sha256.Sum256([]byte(member))
			c.Members = append(c.Members, hex.EncodeToString(sum[:4]))
		}
	}
	return c
}

func (c Condition) compare(other Condition) int {
	return cmp.Or(cmp.Compare(c.Kind, other.Kind), cmp.Compare(c.Team, other.Team))
}

// adds reports whether the condition has a member that an earlier one lacked.
func (c Condition) adds(earlier Condition) bool {
	if c.Count > maxMembers || earlier.Count > maxMembers {
		return c.Count > earlier.Count
	}
	return slices.ContainsFunc(c.Members, func(member string) bool { return !slices.Contains(earlier.Members, member) })
}

// become compares a condition that was told with how it is now. It returns what to save, and whether that is news. partial
// says that some of the team's zones are not known. Members may then be missing from now, so none is forgotten.
func (c Condition) become(now Condition, partial bool) (next Condition, isNews bool) {
	switch {
	case !partial:
		return now, now.adds(c)
	case now.Kind == Held || !now.adds(c):
		return c, false // a plan id covers all of a team's zones, so it differs for as long as one is not known
	}
	now.Members = slices.Compact(slices.Sorted(slices.Values(slices.Concat(now.Members, c.Members))))
	now.Count = max(now.Count, len(now.Members))
	if now.Count > maxMembers {
		now.Members = nil
	}
	return now, true
}

// Tracker turns observations into events. The zero Tracker has told nothing. It is not safe for concurrent use.
type Tracker struct {
	// Told is replaced by each observation, and never modified.
	Told Told
	// drifts says when each foreign change was last undone, by the fingerprint of its repair.
	drifts map[string]time.Time
}

// Observe returns what is news, and notes it as told.
func (t *Tracker) Observe(o Observation) []Event {
	conditions, events := t.followConditions(o)
	if moves := slices.Concat(move(t.Told.IPv4, o.WAN.V4), move(t.Told.IPv6, o.WAN.V6)); len(moves) > 0 {
		events = append(events, Event{Kind: WAN, Text: "the WAN address changed " + strings.Join(moves, ", and ")})
	}
	t.Told = Told{Conditions: conditions, IPv4: cmp.Or(o.WAN.V4, t.Told.IPv4), IPv6: cmp.Or(o.WAN.V6, t.Told.IPv6)}
	return append(events, t.followDrift(o)...)
}

// move describes a change of address, if there is one. The first address ever seen is no change.
func move(before, after netip.Addr) []string {
	if !before.IsValid() || !after.IsValid() || before == after {
		return nil
	}
	return []string{fmt.Sprintf("from %s to %s", literal(before.String()), literal(after.String()))}
}

func (t *Tracker) followConditions(o Observation) (conditions []Condition, events []Event) {
	told := slices.Clone(t.Told.Conditions)
	for _, now := range presentConditions(o) {
		next, isNews := now.Condition, true
		if i := slices.IndexFunc(told, func(c Condition) bool { return c.compare(now.Condition) == 0 }); i >= 0 {
			next, isNews = told[i].become(now.Condition, o.Unsure[now.Team])
			told = slices.Delete(told, i, i+1)
		}
		conditions = append(conditions, next)
		if isNews {
			events = append(events, Event{Kind: now.Kind, Team: now.Team, Text: now.text})
		}
	}
	for _, absent := range told {
		exists := slices.ContainsFunc(o.Summary.Teams, func(team reconcile.TeamStatus) bool { return team.Name == absent.Team })
		switch {
		case !o.InForce || o.Unsure[absent.Team]:
			conditions = append(conditions, absent)
		case absent.Kind == Degraded && absent.Team == "":
			events = append(events, Event{Kind: Recovered, Text: "a commit is in force"})
		case absent.Kind == Degraded && exists:
			events = append(events, Event{Kind: Recovered, Team: absent.Team, Text: "is no longer Degraded"})
		}
	}
	slices.SortFunc(conditions, Condition.compare)
	return conditions, events
}

// present is a condition with the words for it.
type present struct {
	Condition
	text string
}

func presentConditions(o Observation) []present {
	var all []present
	add := func(condition Condition, format string, args ...any) {
		all = append(all, present{Condition: condition, text: fmt.Sprintf(format, args...)})
	}
	if !o.InForce && record.HasErrors(o.Summary.Problems) {
		add(newCondition(Degraded, ""), "no commit is in force, so nothing is applied: %s", literal(o.Summary.Problems[0].Message))
	}
	failed := setsByTeam(o.Summary.Changes, func(change *reconcile.Change) bool { return change.Outcome == reconcile.Failed })
	for _, team := range o.Summary.Teams {
		cause := ""
		if team.Health == reconcile.Degraded && len(team.Reasons) > 0 {
			cause = ": " + literal(team.Reasons[0])
		}
		if team.Health == reconcile.Degraded {
			add(newCondition(Degraded, team.Name), "is Degraded%s", cause)
		}
		if sets := failed[team.Name]; len(sets) > 0 {
			add(newCondition(Failed, team.Name, sets...), "has %s that could not be written (%s)%s", spell.Count(len(sets), "set"), list(sets), cause)
		}
		if team.Held > 0 {
			add(newCondition(Held, team.Name, team.PlanID), "has %s held; to apply, put %s in %s",
				spell.Count(team.Held, "change"), literal("approve: ["+team.PlanID+"]"), literal(team.ApproveIn))
		}
	}
	for _, team := range slices.Sorted(maps.Keys(o.Pins)) {
		var pins []string
		for _, pin := range o.Pins[team] {
			pins = append(pins, string(pin.Name)+" "+pin.String())
		}
		pins = slices.Compact(slices.Sorted(slices.Values(pins))) // each provider has a copy
		add(newCondition(Pinned, team, pins...), "has %s pinned: %s", spell.Count(len(pins), "name"), list(pins))
	}
	return all
}

func (t *Tracker) followDrift(o Observation) []Event {
	maps.DeleteFunc(t.drifts, func(_ string, at time.Time) bool { return o.Now.Sub(at) > driftQuiet })
	repaired := setsByTeam(o.Repaired, func(change *reconcile.Change) bool { return t.drifts[change.Fingerprint()].IsZero() })
	if t.drifts == nil {
		t.drifts = map[string]time.Time{}
	}
	for i := range o.Repaired {
		t.drifts[o.Repaired[i].Fingerprint()] = o.Now
	}
	var events []Event
	for _, team := range slices.Sorted(maps.Keys(repaired)) {
		sets := repaired[team]
		text := fmt.Sprintf("had %s changed by someone else, now restored: %s", spell.Count(len(sets), "set"), list(sets))
		events = append(events, Event{Kind: Drift, Team: team, Text: text})
	}
	return events
}

// setsByTeam names the sets of the chosen changes, sorted. A set counts once, at however many providers it is.
func setsByTeam(changes []reconcile.Change, chosen func(*reconcile.Change) bool) map[string][]string {
	sets := map[string][]string{}
	for i := range changes {
		if change := &changes[i]; chosen(change) {
			sets[change.Team] = append(sets[change.Team], change.Key.String())
		}
	}
	for team, names := range sets {
		slices.Sort(names)
		sets[team] = slices.Compact(names)
	}
	return sets
}
