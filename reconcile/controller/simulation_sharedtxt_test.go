package controller_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// In this simulation the holder a and the contributors b and c share the TXT at a.com, at a shared and at an exclusive
// provider. They give and withdraw values, break their files, try what is forbidden, change their strategies and approve
// their plans, while the controller restarts, with or without its state. After each step it checks that each value came
// and went only by the will of a team that gives or gave it, and that no team was held up by another.

const sharedPolicy = `zones: {a.com: {providers: [p, q], ownership: {p: shared, q: exclusive}}, b.com: {providers: q}}
teams: {a: {names: a.com}, b: {names: b.com, addTXT: a.com}, c: {names: [], addTXT: a.com}}`

var sharers = []string{"a", "b", "c"}

// A sharer's values begin with its name, but for "common", which any may give, and the holder's SPF policy.
type sharer struct {
	values   map[string]bool
	policy   string
	ttl      uint32
	strategy zones.Strategy
	fault    string
	approve  string
}

func (s *sharer) given() []string {
	values := slices.Sorted(maps.Keys(s.values))
	if s.policy != "" {
		values = append(values, s.policy)
	}
	return values
}

func (s *sharer) file() string {
	head := fmt.Sprintf("strategy: %s\napprove: [%s]\n", s.strategy, s.approve)
	values, extra := s.given(), ""
	switch s.fault {
	case "unreadable":
		return head + "zones: ["
	case "misspelt":
		values, extra = append(values, "forbidden"), "tll: 1"
	case "adopt":
		values, extra = append(values, "forbidden"), "adopt: true"
	case "policy":
		values = append(values, `"V=S" "PF1 forbidden"`)
	}
	if len(values) == 0 {
		return head + "zones: {}"
	}
	return head + fmt.Sprintf("zones: {a.com: {records: [{name: '@', type: TXT, ttl: %d, values: ['%s'], %s}]}}", s.ttl, strings.Join(values, "', '"), extra)
}

type sharedRun struct {
	*world
	random *rand.Rand
	teams  map[string]*sharer
	// approver is the team that has approved its plan in this step, and forgot is true once the state was lost.
	approver string
	forgot   bool
	trace    []string
}

func TestSimulationOfSharedTXT(t *testing.T) {
	reads := countPartialReads(t)
	for seed := *firstSeed; seed < *firstSeed+uint64(*schedules/16) && !t.Failed(); seed++ {
		inWorld(t, func(w *world) {
			r := &sharedRun{world: w, random: rand.New(rand.NewPCG(seed, 0)), teams: map[string]*sharer{}, trace: []string{fmt.Sprint("seed ", seed)}}
			for _, team := range sharers {
				r.teams[team] = &sharer{values: map[string]bool{}, ttl: 60, strategy: zones.FullSync}
			}
			w.q.memory.Put("a.com")
			reads.offer(w, seed)
			r.restart()
			r.push()
			for range 30 {
				before := []*record.Set{r.live(r.p), r.live(r.q)}
				r.step()
				r.checkStep(before[0], r.live(r.p))
				r.checkStep(before[1], r.live(r.q))
			}
			r.checkEnd()
		})
	}
}

func (r *sharedRun) push() {
	edit := files{"_policy": sharedPolicy}
	for name, team := range r.teams {
		edit[name] = fmt.Sprintf("# %d\n%s", len(r.trace), team.file())
	}
	r.merge(r.propose(edit, false))
	r.wait(5 * time.Second)
}

func (r *sharedRun) step() {
	r.approver = ""
	for _, team := range r.teams {
		team.approve = ""
	}
	switch n := r.random.IntN(20); {
	case n < 2:
		r.trace = append(r.trace, "restart")
		r.restart()
	case n < 3 && r.random.IntN(3) == 0:
		r.trace, r.forgot = append(r.trace, "lose the state"), true
		r.stop()
		r.store.data, r.stop = nil, func() {}
		r.restart()
	case n < 6:
		r.approveOne()
	default:
		for range 1 + r.random.IntN(3) {
			r.edit(sharers[r.random.IntN(3)])
		}
	}
	r.push()
}

func (r *sharedRun) approveOne() {
	r.push() // an id that is still listed from the last step is spent
	for _, status := range r.controller.Status().Teams {
		if team := r.teams[status.Name]; status.PlanID != "" && r.approver == "" && r.random.IntN(3) > 0 {
			r.approver, team.approve = status.Name, fmt.Sprintf("%q", status.PlanID)
			r.trace = append(r.trace, status.Name+" approves")
		}
	}
}

func (r *sharedRun) edit(name string) {
	team := r.teams[name]
	switch n := r.random.IntN(12); {
	case n < 2:
		team.strategy = []zones.Strategy{zones.FullSync, zones.FullSync, zones.DryRun, zones.DryRun, zones.Disabled}[r.random.IntN(5)]
	case n < 5 && team.fault != "":
		team.fault = ""
	case n < 3 && name == "a":
		team.fault = []string{"unreadable", "misspelt"}[r.random.IntN(2)]
	case n < 3:
		team.fault = []string{"unreadable", "misspelt", "adopt", "policy"}[r.random.IntN(4)]
	case n < 4:
		team.ttl += 60
	case n < 7 && name == "a":
		team.policy = []string{"", "v=spf1 -all", "v=spf1 mx -all"}[r.random.IntN(3)]
	case team.fault == "":
		value := []string{name + "1", name + "2", "common"}[r.random.IntN(3)]
		team.values[value] = !team.values[value]
		maps.DeleteFunc(team.values, func(_ string, given bool) bool { return !given })
	}
	r.trace = append(r.trace, fmt.Sprintf("%s: %+v", name, *team))
}

// live returns an empty set for an absent one.
func (r *sharedRun) live(provider *dns) *record.Set {
	for _, set := range provider.memory.Sets("a.com") {
		if set.Key() == (record.Key{Name: "a.com", Type: record.TXT}) {
			return &set
		}
	}
	return &record.Set{}
}

func (r *sharedRun) fail(format string, args ...any) {
	r.Helper()
	r.Fatalf("%s\n%s\nlive: %v and %v\n%v", strings.Join(r.trace, "\n"), fmt.Sprintf(format, args...), r.live(r.p), r.live(r.q), r.controller.Status().Problems)
}

func (r *sharedRun) mayWrite(name string) bool {
	return r.teams[name].strategy == zones.FullSync || r.approver == name
}

func (r *sharedRun) anyTeam(test func(name string, team *sharer) bool) bool {
	return slices.ContainsFunc(sharers, func(name string) bool { return test(name, r.teams[name]) })
}

func isPolicy(value string) bool { return strings.HasPrefix(value, "v=spf1") }

// giverOf returns "" for the value that any team may give.
func giverOf(value string) string {
	switch {
	case isPolicy(value):
		return "a"
	case value == "common":
		return ""
	}
	return value[:1]
}

func (r *sharedRun) checkStep(before, after *record.Set) {
	holder := r.teams["a"]
	unreadable := r.anyTeam(func(_ string, team *sharer) bool { return team.fault == "unreadable" })
	faulty := r.anyTeam(func(_ string, team *sharer) bool { return team.fault != "" })
	for _, value := range slices.Concat(before.Values, after.Values) {
		was, is, giver := slices.Contains(before.Values, value), slices.Contains(after.Values, value), giverOf(value)
		wanted := r.anyTeam(func(_ string, team *sharer) bool { return team.fault == "" && slices.Contains(team.given(), value) })
		allowed := r.anyTeam(func(name string, team *sharer) bool {
			return team.fault == "" && r.mayWrite(name) && slices.Contains(team.given(), value)
		})
		replaced := isPolicy(value) && holder.fault == "" && holder.policy != ""
		switch {
		case !was && !allowed:
			r.fail("%q was added, and no team may do that", value)
		case !is && (wanted || unreadable && !replaced):
			r.fail("%q was removed while it is wanted, or may be", value)
		case !is && giver != "" && (r.teams[giver].fault != "" || !r.mayWrite(giver) && !r.forgot):
			r.fail("%q was removed against the will of %s", value, giver)
		case !is && giver != "" && !r.mayWrite(giver) && r.approver == "":
			r.fail("%q was removed with no approval", value)
		case is && !wanted && giver != "" && r.mayWrite(giver) && (!faulty && !r.forgot || replaced):
			r.fail("%q was withdrawn and is still there", value)
		}
	}
	for name, team := range r.teams {
		for _, value := range team.given() {
			if team.fault == "" && r.mayWrite(name) && !slices.Contains(after.Values, value) {
				r.fail("%q of %s is missing", value, name)
			}
		}
	}
	holderSetsTTL := holder.fault == "" && r.mayWrite("a") && len(holder.given()) > 0
	switch {
	case holderSetsTTL && after.TTL != holder.ttl:
		r.fail("the TTL is not the holder's")
	case !holderSetsTTL && len(after.Values) > 0 && after.TTL != before.TTL && after.TTL != zones.DefaultTTL:
		r.fail("the TTL has changed without the holder")
	}
}

// checkEnd mends every file. The set must then be the union, and go with its mark when all have withdrawn.
func (r *sharedRun) checkEnd() {
	var union []string
	for _, team := range r.teams {
		team.fault, team.strategy, team.approve = "", zones.FullSync, ""
		union = append(union, team.given()...)
	}
	r.trace = append(r.trace, "mend all")
	r.push()
	slices.Sort(union)
	union = slices.Compact(union)
	if !slices.Equal(r.live(r.p).Values, union) || !slices.Equal(r.live(r.q).Values, union) {
		r.fail("in the end, want %v", union)
	}
	for _, team := range r.teams {
		team.values, team.policy = nil, ""
	}
	r.trace = append(r.trace, "withdraw all")
	r.push()
	for _, set := range slices.Concat(r.p.memory.Sets("a.com"), r.q.memory.Sets("a.com")) {
		if set.Type == record.TXT {
			r.fail("%v is left", set)
		}
	}
}

// One merge changes the values of two teams, and its result must not hide the one that is held behind the one that is made.
func TestResultOfSharedTXTNamesEachTeam(t *testing.T) {
	inWorld(t, func(w *world) {
		w.q.memory.Put("a.com")
		give := func(value string, strategy zones.Strategy) string {
			return (&sharer{values: map[string]bool{value: true}, ttl: 60, strategy: strategy}).file()
		}
		w.land(files{"_policy": sharedPolicy})
		texts := w.written(w.land(files{"b": give("of-b", zones.FullSync), "c": give("of-c", zones.DryRun)}))
		if result := texts[len(texts)-1]; len(texts) < 2 || !strings.Contains(result, "of-b") || !strings.Contains(result, "of-c") {
			t.Errorf("got %s", result)
		}
	})
}
