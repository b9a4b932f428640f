package reconcile_test

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// stepper is a world that plans with Step, and keeps its memory and a clock.
type stepper struct {
	*world
	in reconcile.StepInput
	// loaded holds the files of the last step. While they stay the same, so does the zone, as in the controller.
	loaded map[string]string
}

func newStepper(t *testing.T) *stepper {
	return &stepper{
		world: newWorld(t, "", provider.Limits{}),
		in:    reconcile.StepInput{Owner: "prod", Provider: "p", Now: time.Unix(1e9, 0)},
	}
}

func (s *stepper) step() *reconcile.Plan {
	if !maps.Equal(s.files, s.loaded) {
		s.in.Zone, s.loaded = s.estate().Zones[zone], maps.Clone(s.files)
	}
	s.in.Live, s.in.Limits = s.Sets(zone), s.Limits()
	plan, memory := reconcile.Step(s.in)
	s.in.Memory = memory
	return plan
}

// declare applies team a's file.
func (s *stepper) declare(text string) *reconcile.Plan {
	s.files["a"] = text
	return s.apply(s.step())
}

// discover applies the Ingresses h<from> to h<to-1> under a name.
func (s *stepper) discover(under string, from, to int) *reconcile.Plan {
	var objects []*render.Object
	for i := from; i < to; i++ {
		objects = append(objects, &render.Object{
			Ref:   zones.ObjectRef{Kind: zones.Ingress, Namespace: "a", Name: fmt.Sprint("h", i)},
			Hosts: []string{fmt.Sprintf("h%d.%s", i, under)},
			IPs:   []netip.Addr{netip.MustParseAddr("192.0.2.80")},
		})
	}
	s.in.Sources.Cluster = render.Cluster{zones.Ingress: {Namespaces: map[string][]*render.Object{"a": objects}}}
	return s.apply(s.step())
}

func addresses(names ...string) string {
	var records []string
	for _, name := range names {
		records = append(records, name+" A 192.0.2.1")
	}
	return file(records...)
}

func deletions(plan *reconcile.Plan) (free, held int) {
	for _, change := range plan.Changes {
		switch {
		case change.Action != reconcile.Delete:
		case change.Hold == "":
			free++
		default:
			held++
		}
	}
	return free, held
}

func (s *stepper) wantDeletions(plan *reconcile.Plan, wantFree, wantHeld int) {
	s.Helper()
	if free, held := deletions(plan); free != wantFree || held != wantHeld {
		s.Errorf("%d deletions go and %d are held, want %d and %d", free, held, wantFree, wantHeld)
	}
}

const discovering = "zones: {e.com: {ephemeral: [preview], discover: [{kind: Ingress}]}}"

func TestObjectsThatGoOneByOne(t *testing.T) {
	for name, tt := range map[string]struct {
		under                string
		deleteAfter, between time.Duration
		wantDeleted          int
	}{
		"within their grace period":  {zone, 2 * time.Minute, time.Second, 0},
		"with no grace period":       {zone, 0, time.Second, 10},
		"slowly":                     {zone, 0, 10 * time.Minute, 60},
		"under an ephemeral name":    {"preview." + zone, 2 * time.Minute, time.Second, 60},
		"beside an ephemeral name":   {"xpreview." + zone, 2 * time.Minute, time.Second, 0},
		"one a minute, for one hour": {zone, 2 * time.Minute, time.Minute, 8},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStepper(t)
			s.in.DeleteAfter, s.files["a"] = tt.deleteAfter, discovering
			s.discover(tt.under, 0, 70)
			deleted := 0
			for i := 1; i <= 300; i++ {
				s.in.Now = s.in.Now.Add(tt.between)
				free, _ := deletions(s.discover(tt.under, min(i, 60), 70))
				deleted += free
			}
			s.in.Now = s.in.Now.Add(24 * time.Hour)
			s.wantDeletions(s.step(), 0, 60-tt.wantDeleted)
			if deleted != tt.wantDeleted {
				t.Errorf("%d sets were deleted, want %d", deleted, tt.wantDeleted)
			}
		})
	}
}

func TestSetsCreatedDuringAGracePeriodDoNotLowerTheShare(t *testing.T) {
	for name, tt := range map[string]struct {
		under string
		// The team has the Ingresses 0 to 7. Each pair gives those that it has a few seconds later.
		then               [][2]int
		wantFree, wantHeld int
	}{
		"new objects come with the loss": {under: zone, then: [][2]int{{5, 20}}, wantHeld: 5},
		"new objects come after it":      {under: zone, then: [][2]int{{5, 8}, {5, 20}}, wantHeld: 5},
		"the objects go one by one":      {under: zone, then: [][2]int{{2, 8}, {4, 8}, {5, 8}, {5, 20}}, wantHeld: 5},
		"one comes back":                 {under: zone, then: [][2]int{{6, 20}, {5, 20}}, wantHeld: 5},
		"all but two come back":          {under: zone, then: [][2]int{{6, 20}, {2, 20}}, wantFree: 2},
		"only half go":                   {under: zone, then: [][2]int{{4, 20}}, wantFree: 4},
		"they are ephemeral":             {under: "preview." + zone, then: [][2]int{{5, 20}}, wantFree: 5},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStepper(t)
			s.in.DeleteAfter, s.files["a"] = time.Minute, discovering
			s.discover(tt.under, 0, 8)
			for _, objects := range tt.then {
				s.in.Now = s.in.Now.Add(time.Second)
				s.wantDeletions(s.discover(tt.under, objects[0], objects[1]), 0, 0)
			}
			s.in.Now = s.in.Now.Add(time.Minute)
			s.wantDeletions(s.step(), tt.wantFree, tt.wantHeld)
		})
	}
}

func TestSetsThatCameWhileAFileWasBrokenDoNotLowerTheShare(t *testing.T) {
	const broken = "zones: ["
	for name, tt := range map[string]struct {
		// The files come one after another. a/x is a second file of team a's, and the last step mends it.
		steps              []map[string]string
		wantFree, wantHeld int
	}{
		"they come as it breaks": {
			steps:    []map[string]string{{"a": addresses("k", "l", "m", "n"), "a/x": broken}},
			wantHeld: 3,
		},
		"they come one merge at a time": {
			steps:    []map[string]string{{"a/x": broken}, {"a": addresses("k", "l")}, {"a": addresses("k", "l", "m", "n")}},
			wantHeld: 3,
		},
		"they came before": {
			steps:    []map[string]string{{"a": addresses("k", "l", "m", "n", "x", "y", "z")}, {"a": addresses("k", "l", "m", "n"), "a/x": broken}},
			wantFree: 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStepper(t)
			s.declare(addresses("x", "y", "z"))
			for _, files := range tt.steps {
				maps.Copy(s.files, files)
				s.wantDeletions(s.apply(s.step()), 0, 0)
				s.step()
			}
			delete(s.files, "a/x")
			s.wantDeletions(s.step(), tt.wantFree, tt.wantHeld)
		})
	}
}

func TestRemovedSetWhoseTypeWasYetToChangeIsNotTakenForDiscovered(t *testing.T) {
	s := newStepper(t)
	s.in.DeleteAfter, s.files["a"] = time.Minute, discovering
	s.discover(zone, 0, 0)
	withRecord := func(text string) string {
		return "zones: {e.com: {discover: [{kind: Ingress}], records: [" + text + "]}}"
	}
	s.declare(withRecord("{name: w, type: A, value: 192.0.2.1}"))
	s.files["a"] = withRecord("{name: w, type: CNAME, value: example.net.}")
	s.step()
	s.wantDeletions(s.declare(discovering), 1, 0)
}

func TestDeletionsOfTwoMergesAreNotAddedUp(t *testing.T) {
	s := newStepper(t)
	names := strings.Split("a c d e f g h i j k l m n o p q r s t u v w x y z", " ")
	s.declare(addresses(names...))
	s.wantDeletions(s.declare(addresses(names[8:]...)), 8, 0)
	s.wantDeletions(s.declare(addresses(names[16:]...)), 8, 0)
}

func TestLastHeldDeletionsAreJudgedAfresh(t *testing.T) {
	s := newStepper(t)
	s.declare(addresses("w", "x", "y", "z"))
	s.wantDeletions(s.declare(addresses()), 0, 4)
	s.wantDeletions(s.declare(addresses("k", "l", "m", "n", "w")), 0, 3)
	s.wantDeletions(s.declare(addresses("k", "l", "m", "n", "w", "x")), 2, 0)
}

func TestTeamLimitCountsOtherTargets(t *testing.T) {
	// emptied returns the step after a team has removed two sets that are named by prefix.
	emptied := func(prefix string, readErr error, elsewhere ...reconcile.Tally) (*stepper, *reconcile.Plan) {
		s := newStepper(t)
		s.files["_policy"] = strings.Replace(policy(""), "namespaces: a", "maxDeletes: 3", 1)
		s.declare(addresses(prefix+"1", prefix+"2"))
		s.files["a"], s.in.ReadErr, s.in.Elsewhere = addresses(), readErr, elsewhere
		return s, s.step()
	}
	s, first := emptied("x", nil)
	s.wantDeletions(first, 2, 0)
	_, same := emptied("x", nil, first.Tally)
	s.wantDeletions(same, 2, 0)
	_, other := emptied("y", nil, first.Tally)
	s.wantDeletions(other, 0, 2)

	_, unread := emptied("x", errors.New("down"))
	_, besideUnread := emptied("y", nil, unread.Tally)
	s.wantDeletions(besideUnread, 0, 2)

	_, alone := emptied("y", nil)
	for _, plan := range reconcile.GuardAcrossZones([]*reconcile.Plan{first, alone}, s.in.Now) {
		s.wantDeletions(plan, 0, 2)
	}
}

// With the memory lost, held deletions of declared sets look like objects that have just gone.
func TestTeamLimitCountsWhatMayHaveBeenHeld(t *testing.T) {
	limited := strings.Replace(policy(""), "namespaces: a", "namespaces: a, maxDeletes: 4", 1)
	lost := newStepper(t)
	lost.files["_policy"] = limited
	lost.declare(addresses("x", "y", "z"))
	lost.files["a"], lost.in.DeleteAfter, lost.in.Memory = discovering, time.Minute, reconcile.Memory{Loss: reconcile.AllLost}
	leftovers := lost.discover(zone, 0, 0)
	lost.wantDeletions(leftovers, 0, 0)

	other := newStepper(t)
	other.files["_policy"] = limited
	other.declare(addresses("k", "l"))
	other.files["a"], other.in.Elsewhere = addresses(), []reconcile.Tally{leftovers.Tally}
	other.wantDeletions(other.step(), 0, 2)
}

func TestSetsOfARetiredTeam(t *testing.T) {
	s := newStepper(t)
	s.files["b"] = addresses("x.b", "y.b", "z.b")
	s.declare(addresses("k", "l", "m", "n", "o", "p"))
	delete(s.files, "b")
	s.files["_policy"] = strings.Replace(policy(""), ", b: {names: b.e.com}", "", 1)
	for range 2 {
		plan := s.step()
		s.wantDeletions(plan, 0, 3)
		if ids := reconcile.PlanIDs(plan.Changes); len(ids) != 1 || ids["b"] == "" {
			t.Errorf("the plan ids are %v, want one for b", ids)
		}
	}
}

func TestGuardWithoutItsMemory(t *testing.T) {
	kept := []string{"k", "l", "m", "n"}
	for name, tt := range map[string]struct {
		previous, live     []string
		loss               reconcile.Loss
		wantFree, wantHeld int
	}{
		"the newest commit replaced them":    {[]string{"x", "y", "z"}, []string{"x", "y", "z"}, reconcile.AllLost, 0, 3},
		"the newest commit removed a few":    {append([]string{"x", "y", "z"}, kept...), []string{"x", "y", "z"}, reconcile.AllLost, 3, 0},
		"an older commit left them":          {kept, []string{"x", "y", "z"}, reconcile.AllLost, 0, 3},
		"too few to have been held":          {kept, []string{"x", "y"}, reconcile.AllLost, 2, 0},
		"few, but holds are known to be cut": {kept, []string{"x", "y"}, reconcile.HoldsLost, 0, 2},
		"the state is older than DNS":        {[]string{"x", "y", "z"}, []string{"x", "y", "z"}, reconcile.NoLoss, 0, 3},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStepper(t)
			s.declare(addresses(append(tt.live, kept...)...))
			s.files["a"] = addresses(tt.previous...)
			s.in.Memory = reconcile.Memory{Zone: s.estate().Zones[zone], Loss: tt.loss}
			s.wantDeletions(s.declare(addresses(kept...)), tt.wantFree, tt.wantHeld)
			s.wantDeletions(s.step(), 0, tt.wantHeld)
		})
	}
}

func TestDeletionsWaitUntilTheMemoryIsRead(t *testing.T) {
	s := newStepper(t)
	s.declare(addresses("k", "l", "m", "x"))
	s.in.Memory.Incomplete = true
	s.wantDeletions(s.declare(addresses("k", "l", "m")), 0, 1)
	s.in.Memory.Incomplete = false
	s.wantDeletions(s.step(), 1, 0)
}

func TestNothingIsUndoneTowardsThePast(t *testing.T) {
	s := newStepper(t)
	later := func(text string) *zones.Zone {
		s.files["a"] = text
		return s.estate().Zones[zone]
	}
	s.declare(file("api A 192.0.2.1", "between A 192.0.2.2", "drifted A 192.0.2.9", "retyped CNAME x.example.net", "www A 192.0.2.3"))
	s.in.Later = []*zones.Zone{
		later(file("api A 192.0.2.1", "between A 192.0.2.3", "drifted A 192.0.2.3", "new A 192.0.2.3", "retyped CNAME x.example.net", "www A 192.0.2.3")),
		later(file("between A 192.0.2.2")),
	}
	s.files["a"] = file("between A 192.0.2.1", "drifted A 192.0.2.1", "gone A 192.0.2.1", "retyped A 192.0.2.1", "www A 192.0.2.1")
	s.want(s.step(), "update drifted A; "+string(record.CodeSuperseded))
}

func TestUnverifiedCommitOnlyFollowsSources(t *testing.T) {
	s := newStepper(t)
	s.declare(file("home A 192.0.2.9", "old A 192.0.2.9", "www A 192.0.2.9"))
	s.in.Unverified, s.in.Sources.WAN.V4 = true, netip.MustParseAddr("198.51.100.1")
	s.files["a"] = "zones: {e.com: {records: [{name: home, from: wan}, {name: www, type: A, value: 192.0.2.1}, {name: new, type: A, value: 192.0.2.1}]}}"
	s.want(s.step(), "update home A; "+string(record.CodeSuperseded))
}

func TestUnverifiedCommitDeletesOnlyWhatASourceReplaces(t *testing.T) {
	for newer, want := range map[string]string{
		"home CNAME host.example.net": "create home A; delete home CNAME",
		"home AAAA 2001:db8::1":       "create home A; delete home AAAA",
		"home TXT newer":              string(record.CodeSuperseded),
	} {
		s := newStepper(t)
		s.declare(file(newer))
		s.in.Unverified, s.in.Memory, s.in.Sources.WAN.V4 = true, reconcile.Memory{}, netip.MustParseAddr("198.51.100.1")
		s.files["a"] = "zones: {e.com: {records: [{name: home, from: wan}]}}"
		s.want(s.step(), want)
	}
}

func TestUnverifiedCommitKeepsNewerContributions(t *testing.T) {
	s := newStepper(t)
	publish := func(text string) {
		object := &render.Object{
			Ref:       zones.ObjectRef{Kind: zones.DNSEndpoint, Namespace: "a", Name: "e"},
			Endpoints: []render.Endpoint{{Name: zone, Type: "TXT", Targets: []string{text}}},
		}
		s.in.Sources.Cluster = render.Cluster{zones.DNSEndpoint: {Namespaces: map[string][]*render.Object{"a": {object}}}}
		s.apply(s.step())
	}
	s.files["_policy"] = strings.Replace(policy(""), "names: b.e.com", "names: b.e.com, addTXT: e.com", 1)
	s.files["a"] = "zones: {e.com: {discover: {kind: DNSEndpoint}}}"
	publish("one")
	old := s.in.Memory
	s.files["b"] = file("@ TXT vendor")
	publish("one")

	delete(s.files, "b")
	s.in.Unverified, s.in.Memory = true, old
	publish("two")
	s.wantText(zone, "300 [two vendor]")
	s.in.Unverified = false
	publish("two")
	s.wantText(zone, "300 [two]")
}

func TestSendFollowsItsFilter(t *testing.T) {
	s := newStepper(t)
	s.in.Sources.WAN.V4 = netip.MustParseAddr("198.51.100.1")
	s.declare(file("a A 192.0.2.9", "c A 192.0.2.9", "z A 192.0.2.9"))
	s.files["a"] = "zones: {e.com: {records: [{name: a, type: A, value: 192.0.2.1}, {name: c, type: A, value: 192.0.2.1}, {name: z, from: wan}]}}"
	batches := 0
	sent := reconcile.Send(t.Context(), s.Memory, s.step(), reconcile.SendOptions{Filter: func() reconcile.Filter {
		batches++
		return func([]*reconcile.Change) bool { return batches <= 2 }
	}})
	var got []string
	for _, change := range sent.Confirm(nil, provider.ErrUnavailable).Changes {
		got = append(got, fmt.Sprint(change.Name.Relative(zone), " ", change.Outcome, " ", change.Unconfirmed))
	}
	if got, want := strings.Join(got, "; "), "a applied true; c  false; z applied true"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
