package reconcile

import (
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// FuzzMark plans a zone that holds one unwanted set, and any TXT where its mark would be.
func FuzzMark(f *testing.F) {
	const ours = "v=zonegate1 owner=prod name=www.e.com type=A"
	for _, text := range []string{
		ours, ours + " later=field", ours + "AAA", ours + "\n" + ours + " x", " " + ours, "", strings.ToUpper(ours),
		strings.Replace(ours, "prod", "production", 1), strings.Replace(ours, "gate1", "gate10", 1), strings.Replace(ours, "www", "ww", 1),
		"heritage=external-dns,external-dns/owner=prod",
	} {
		f.Add("www", text)
	}
	f.Add("*.Bücher", ours)
	f.Add("@", "v=zonegate1 owner=prod name=e.com type=A")
	zone := zones.Load("z", []zones.File{
		{Path: "z/_policy.yaml", Data: []byte("zones: {e.com: {providers: p}}\nteams: {a: {names: e.com}}")},
		{Path: "z/a.yaml", Data: []byte("zones: {}")},
	}, nil).Zones["e.com"]
	desired := render.Zone(zone, "p", render.Sources{})

	f.Fuzz(func(t *testing.T, label, text string) {
		name, err := record.ParseNameIn(label, zone.Name)
		if err != nil || name.Within(zone.MarkDomain()) {
			return
		}
		set := record.NewSet(name, record.A, 300, "192.0.2.1")
		at := markName(set.Key(), zone.MarkDomain())
		if parsed, err := record.ParseName(string(at)); err != nil || parsed != at {
			t.Fatalf("the mark's name %q is not canonical: %v", at, err)
		}
		plan := func(mark record.Set) *Plan {
			return NewPlan(Input{Owner: "prod", Desired: desired, Live: []record.Set{set, mark}})
		}

		own := record.NewSet(at, record.TXT, markTTL, markText("prod", set.Key()))
		if owner, key, ok := parseMark(&own); !ok || owner != "prod" || key != set.Key() {
			t.Errorf("%q reads back as %q, %v, %v", own.Values, owner, key, ok)
		}
		if changes := plan(own).Changes; len(changes) != 1 || changes[0].Action != Delete {
			t.Errorf("our own mark gives %v, want one deletion", changes)
		}

		// Later versions may add fields, so a mark is ours if it is one value that has all of ours.
		mark := record.NewSet(at, record.TXT, markTTL, strings.Split(text, "\n")...)
		fields := strings.Split(mark.Values[0], " ")
		isOurs := len(mark.Values) == 1 && fields[0] == "v=zonegate1" && slices.Contains(fields, "owner=prod") &&
			slices.Contains(fields, "name="+string(name)) && slices.Contains(fields, "type=A")
		if got := plan(mark); !isOurs && got.Writes() {
			t.Errorf("%q is not our mark of %s, yet the plan has %v and sweeps %v", text, name, got.Changes, got.unusedMarks)
		}
		if mark.Name = "elsewhere." + zone.MarkDomain(); plan(mark).Writes() {
			t.Errorf("%q counts as a mark at %s", text, mark.Name)
		}
	})
}
