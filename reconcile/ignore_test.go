package reconcile_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

func (w *world) ignore(options, entries string) {
	w.files["_policy"] = strings.Replace(policy(options), "ignore: old.e.com", "ignore: ["+entries+"]", 1)
}

func (w *world) step(in reconcile.StepInput) (*reconcile.Plan, reconcile.Memory) {
	in.Owner, in.Zone, in.Provider, in.Live = "prod", w.estate().Zones[zone], "p", w.Sets(zone)
	return reconcile.Step(in)
}

func TestIgnoreEntriesInAnExclusiveZone(t *testing.T) {
	for entry, deleted := range map[string]string{
		"x.e.com":                         "delete x.y TXT",
		"{name: x.e.com}":                 "delete below.x A; delete x.y TXT",
		"{name: x.e.com, types: [MX]}":    "delete below.x A; delete x TXT; delete x.y TXT",
		"{label: x}":                      "delete below.x A",
		"{label: X, types: txt}":          "delete below.x A; delete x MX",
		"{name: '*.x.e.com'}, {label: x}": "delete below.x A",
	} {
		t.Run(entry, func(t *testing.T) {
			w := newWorld(t, exclusive, provider.Limits{})
			w.ignore(exclusive, entry)
			kept := []string{"k1 A 192.0.2.1", "k2 A 192.0.2.1", "k3 A 192.0.2.1"}
			w.sync(file(kept...))
			w.Put(zone, set("x", "MX", "1 m.net."), set("x", "TXT", "t"), set("below.x", "A", "192.0.2.1"), set("x.y", "TXT", "t"))
			w.want(w.sync(file(kept...)), deleted)
			w.wantSettled()
		})
	}
}

func TestASetIgnoredByTypeOccupiesItsName(t *testing.T) {
	for _, options := range []string{"", exclusive} {
		w := newWorld(t, options, provider.Limits{})
		w.sync(file("x TXT t", "x A 192.0.2.1"))
		w.ignore(options, "{name: x.e.com, types: TXT}")
		before := w.Sets(zone)
		plan := w.sync(file("x CNAME c.net"))
		w.want(plan, "conflict")
		if !reflect.DeepEqual(w.Sets(zone), before) || !strings.Contains(fmt.Sprint(plan.Problems), "ignore list") {
			t.Errorf("%q: got %v, and the sets %v", options, plan.Problems, w.Sets(zone))
		}
		w.want(w.sync(file("x A 192.0.2.2", "x TXT other")), "update x A")
		w.want(w.sync(file()), "delete x A")
		w.wantSettled()

		// In a shared zone this shows that its mark has stayed too.
		w.ignore(options, "")
		w.want(w.sync(file()), "delete x TXT")
	}
}

func TestAnIgnoredAddressCoversAnAlias(t *testing.T) {
	w := newWorld(t, exclusive, provider.Limits{})
	w.Put(zone, set("@", "ALIAS", "lb.net."), set("x", "ALIAS", "lb.net."), set("y", "ALIAS", "lb.net."))
	w.ignore(exclusive, "{name: e.com, types: CNAME}, {name: x.e.com, types: A}, {name: y.e.com, types: MX}")
	w.want(w.sync(file()), "delete y ALIAS")
}

func TestTakeOverBesideAnIgnoredSet(t *testing.T) {
	for entry, markers := range map[string][]string{"{name: x.e.com, types: MX}": nil, "{name: x.e.com, types: [MX, TXT]}": {"x"}} {
		w := newWorld(t, "", provider.Limits{})
		w.ignore(joined(exclusive, listed), entry)
		w.Put(zone, set("x", "A", "192.0.2.1"), set("x", "MX", "1 m.net."), set("x", "TXT", heritage))
		w.sync(file("x A 192.0.2.1"))
		w.want(w.sync(file("x A 192.0.2.2")), "update x A")
		if !slices.Equal(w.markers(), markers) || len(w.Sets(zone)) != 2+len(markers) {
			t.Errorf("%s: got %v", entry, w.Sets(zone))
		}
	}
}

func TestWhatTheTipIgnoresByTypeIsLeftAlone(t *testing.T) {
	w := newWorld(t, exclusive, provider.Limits{})
	w.Put(zone, set("x", "A", "192.0.2.1"), set("x", "MX", "1 m.net."))
	w.files["a"] = file()
	w.ignore(exclusive, "{label: x, types: MX}")
	tip := w.estate().Zones[zone]
	w.ignore(exclusive, "")
	plan, _ := w.step(reconcile.StepInput{Later: []*zones.Zone{tip}})
	w.want(plan, "delete x A; superseded")
}

func TestHandingOverASetIsNotShownAsItsDeletion(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.files["a"] = file("x TXT t", "x A 192.0.2.1")
	before := w.estate().Zones[zone]
	w.files["a"] = file()
	w.ignore("", "{name: x.e.com, types: TXT}")
	if changes := reconcile.CompareFiles(before, w.estate().Zones[zone]); len(changes) != 1 || changes[0].Type != record.A {
		t.Errorf("got %v, want only the deletion of the A", changes)
	}
}
