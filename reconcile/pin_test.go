package reconcile_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

var (
	pinStart = time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)
	pinEnd   = pinStart.Add(time.Hour)
)

func (w *world) planAt(now time.Time) *reconcile.Plan {
	plan, _ := reconcile.Step(reconcile.StepInput{
		Owner: w.input.Owner, Zone: w.estate().Zones[zone], Provider: "p", Limits: w.Limits(), Live: w.Sets(zone), Now: now,
	})
	return plan
}

func (w *world) tryPin(value record.Set) error {
	request := reconcile.PinRequest{
		Target: reconcile.Target{Zone: zone, Provider: "p"}, Pin: reconcile.Pin{Name: value.Name, Until: pinEnd, Reason: `a "bad" day`},
		Value: &value, Owner: "prod",
	}
	_, err := request.Write(w.Context(), w.Memory, w.Sets(zone))
	return err
}

func (w *world) pin(value record.Set) {
	w.Helper()
	if err := w.tryPin(value); err != nil {
		w.Fatal(err)
	}
}

func TestPinIsStoredFirstAndInItsFormat(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.pin(set("www", record.A, "192.0.2.7"))
	first := w.Writes()[0][0].After
	got := string(first.Name) + " " + first.Values[0]
	if want := "pin-nlk3fvjrhn7pv7ge._zonegate.e.com v=zonegate1-pin name=www.e.com until=2027-01-04T09:00:00Z reason=a+%22bad%22+day"; got != want {
		t.Errorf("got %s", got)
	}
	if pins := w.planAt(pinStart).Pins; !slices.Equal(pins, []reconcile.Pin{{Name: "www.e.com", Until: pinEnd, Reason: `a "bad" day`}}) {
		t.Errorf("read back as %v", pins)
	}
}

func TestGitWinsWhenAPinExpires(t *testing.T) {
	for name, test := range map[string]struct {
		value record.Set
		want  string
	}{
		"updated": {value: set("www", record.A, "192.0.2.7"), want: "update www A"},
		"retyped": {value: set("www", record.CNAME, "other.example.net."), want: "create www A; delete www CNAME"},
		"added":   {value: set("www", record.AAAA, "2001:db8::7"), want: "delete www AAAA"},
		"created": {value: set("new", record.A, "192.0.2.7"), want: "delete new A"},
	} {
		for _, ownership := range []string{"shared", "exclusive"} {
			t.Run(name+" "+ownership, func(t *testing.T) {
				w := newWorld(t, "ownership: "+ownership, provider.Limits{})
				w.sync(file("www A 192.0.2.1"))
				before := w.Sets(zone)
				w.pin(test.value)
				plan := w.planAt(pinEnd.Add(-time.Second))
				if w.want(plan, "pinned"); plan.Writes() || !plan.ReplanAt().Equal(pinEnd) {
					t.Errorf("writes: %v, next plan at %v", plan.Writes(), plan.ReplanAt())
				}
				plan = w.apply(w.planAt(pinEnd))
				if w.want(plan, test.want); !plan.Changes[0].PinExpired {
					t.Error("the change does not follow the expiry")
				}
				w.apply(w.planAt(pinEnd))
				if after := w.Sets(zone); !slices.EqualFunc(before, after, func(a, b record.Set) bool { return a.Key() == b.Key() && a.Same(&b) }) {
					t.Errorf("want %v, got %v", before, after)
				}
			})
		}
	}
}

func TestExpiryNeverDeletesWhatReplacedAForeignSet(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.Put(zone, set("theirs", record.A, "192.0.2.9"))
	w.pin(set("theirs", record.CNAME, "other.example.net."))
	w.want(w.apply(w.planAt(pinEnd)), "")
	if sets := w.Sets(zone); len(sets) != 1 || sets[0].Type != record.CNAME {
		t.Errorf("want only the CNAME, got %v", sets)
	}
}

func TestPinInAnExclusiveZoneNeverCostsAForeignNameItsAddress(t *testing.T) {
	const policy = "zones: {e.com: {providers: p, ownership: exclusive, ignore: {name: ignored.a.e.com, types: A}}}\nteams: {a: {names: a.e.com}}"
	limits := provider.Limits{NeedsMark: func(_ record.Name, set *record.Set) bool { return set.Type == record.ALIAS }}
	for _, test := range []struct {
		foreign record.Set
		refused bool
	}{
		{foreign: set("ungranted", record.A, "192.0.2.9")},
		{foreign: set("ignored.a", record.A, "192.0.2.9"), refused: true},
		{foreign: set("site.a", record.ALIAS, "bucket.example.net."), refused: true},
	} {
		w := newWorld(t, "", limits)
		w.files["_policy"] = policy
		w.Put(zone, test.foreign)
		value := record.NewSet(test.foreign.Name, record.CNAME, 300, "other.example.net.")
		request := reconcile.PinRequest{
			Target: reconcile.Target{Zone: zone, Provider: "p"}, Pin: reconcile.Pin{Name: value.Name, Until: pinEnd, Reason: "outage"},
			Value: &value, Owner: "prod", Setting: w.estate().Zones[zone].Setting,
		}
		if _, err := request.Write(t.Context(), w.Memory, w.Sets(zone)); (err != nil) != test.refused {
			t.Errorf("%s: got the error %v", value.Name, err)
		}
		w.apply(w.planAt(pinEnd))
		if sets := w.Sets(zone); len(sets) != 1 || sets[0].Name != value.Name {
			t.Errorf("%s: want just its address, got %v", value.Name, sets)
		}
	}
}

func TestPinHoldsForEveryOwner(t *testing.T) {
	w := newWorld(t, "takeOverFrom: prod", provider.Limits{})
	w.sync(file("www A 192.0.2.1"))
	w.pin(set("www", record.A, "192.0.2.7"))
	w.input.Owner = "staging"
	w.want(w.planAt(pinStart), "pinned")
	w.files["a"] = file()
	if w.planAt(pinEnd).Writes() || !w.planAt(pinEnd.Add(2*time.Hour)).Writes() {
		t.Error("another owner's expired pin is left to it for an hour, and no longer")
	}
}

func TestUnreadablePinHoldsUntilItIsRemoved(t *testing.T) {
	const expired = "v=zonegate1-pin name=www.e.com until=2020-01-01T00:00:00Z"
	for _, values := range [][]string{
		{"garbage"}, {"v=zonegate2-pin name=www.e.com until=2020-01-01T00:00:00Z"}, {"v=zonegate1-pin name=www.e.com until=soon"},
		{expired + " until=2020-01-01T00:00:00Z"}, {strings.Replace(expired, "www", "api", 1)}, {expired, "garbage"},
	} {
		w := newWorld(t, "", provider.Limits{})
		w.sync(file("www A 192.0.2.1"))
		w.Put(zone, record.NewSet(reconcile.PinKey(zone, "www.e.com").Name, record.TXT, 300, values...))
		w.files["a"] = file("api A 192.0.2.1")
		w.want(w.apply(w.planAt(pinEnd)), "create api A; pinned")
		found, err := reconcile.Unpin(t.Context(), w.Memory, reconcile.Target{Zone: zone, Provider: "p"}, "www.e.com", w.Sets(zone))
		if !found || err != nil {
			t.Fatalf("%q: found %v, %v", values, found, err)
		}
		w.want(w.planAt(pinEnd), "delete www A")
	}
}

func TestPinThatCannotSetItsValueWritesNothing(t *testing.T) {
	w := newWorld(t, "", provider.Limits{Types: []record.Type{record.A, record.CNAME, record.TXT}})
	w.sync(file("www A 192.0.2.1", "www TXT hello"))
	writes := len(w.Writes())
	for _, value := range []record.Set{set("www", record.CNAME, "other.example.net."), set("www", record.AAAA, "2001:db8::7")} {
		if err := w.tryPin(value); err == nil || len(w.Writes()) != writes {
			t.Errorf("%s: error %v after %d writes", value.Key(), err, len(w.Writes())-writes)
		}
	}
}

func TestLateApplyLooksForPins(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.sync(file("www A 192.0.2.1"))
	w.files["a"] = file("api A 192.0.2.1")
	plan := w.plan()
	w.Put(zone, record.NewSet(reconcile.PinKey(zone, "www.e.com").Name, record.TXT, 300, "v=zonegate1-pin name=www.e.com until=9999-01-01T00:00:00Z"))
	send := func() *reconcile.Plan {
		sent := reconcile.Send(t.Context(), w.Memory, plan, reconcile.SendOptions{PlannedAt: time.Now().Add(-time.Minute)})
		return sent.Confirm(w.Sets(zone), nil).Plan
	}

	writes := len(w.Writes())
	w.BeforeRead = func(record.Name) error { return provider.ErrUnavailable }
	if result := send(); !record.HasErrors(result.Problems) || len(w.Writes()) != writes {
		t.Errorf("it wrote although the pins are not known: %v", result.Problems)
	}
	w.BeforeRead = nil
	result := send()
	w.want(result, "create api A; delete www A; pinned")
	if result.Changes[0].Outcome != reconcile.Applied || result.Changes[1].Outcome != "" {
		t.Errorf("want only api applied, got %v", result.Changes)
	}
}
