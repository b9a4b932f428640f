package reconcile_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const zone = "e.com"

// world is one installation with one zone. Team a holds the apex, and team b holds b.e.com.
type world struct {
	*testing.T
	*providertest.Memory
	input   reconcile.Input
	files   map[string]string
	sources render.Sources
}

func policy(options string) string {
	return "zones: {e.com: {providers: p, ignore: old.e.com, " + options + "}, sub.e.com: {providers: p}}\n" +
		"teams: {a: {names: e.com, namespaces: a}, b: {names: b.e.com}}"
}

func newWorld(t *testing.T, options string, limits provider.Limits) *world {
	return &world{
		T: t, Memory: providertest.NewMemory(limits, zone), input: reconcile.Input{Owner: "prod"},
		files: map[string]string{"_policy": policy(options)},
	}
}

// file spells records given as "name type value [key: value]".
func file(records ...string) string {
	var items []string
	for _, text := range records {
		f := strings.SplitN(text+" ", " ", 4)
		items = append(items, fmt.Sprintf("{name: %q, type: %s, value: %q, %s}", f[0], f[1], f[2], f[3]))
	}
	return "zones: {e.com: {records: [" + strings.Join(items, ", ") + "]}}\n"
}

func set(name string, typ record.Type, value string) record.Set {
	return record.LiveSet(strings.TrimPrefix(name+"."+zone, "@."), typ, 300, []string{value}, zone)
}

func (w *world) estate() *zones.Estate {
	var files []zones.File
	for name := range maps.Keys(w.files) {
		files = append(files, zones.File{Path: "z/" + name + ".yaml", Data: []byte(w.files[name])})
	}
	return zones.Load("z", files, nil)
}

func (w *world) planOf(name record.Name) *reconcile.Plan {
	in := w.input
	in.Desired, in.Live, in.Limits = render.Zone(w.estate().Zones[name], "p", w.sources), w.Sets(name), w.Limits()
	slices.Reverse(in.Live)
	return reconcile.NewPlan(in)
}

func (w *world) plan() *reconcile.Plan { return w.planOf(zone) }

func (w *world) apply(plan *reconcile.Plan) *reconcile.Plan {
	return reconcile.Apply(w.Context(), w.Memory, plan, nil).Plan
}

// sync applies team a's file.
func (w *world) sync(text string) *reconcile.Plan {
	w.files["a"] = text
	return w.apply(w.plan())
}

// want compares a plan's changes, and then its problems' codes.
func (w *world) want(plan *reconcile.Plan, want string) {
	w.Helper()
	var got []string
	for _, c := range plan.Changes {
		text := fmt.Sprintf("%s %s %s %s", c.Action, c.Name.Relative(zone), c.Type, c.Hold)
		if c.Outcome == reconcile.Failed {
			text += "failed"
		}
		got = append(got, strings.TrimSpace(text))
	}
	for _, problem := range plan.Problems {
		got = append(got, string(problem.Code))
	}
	if got := strings.Join(got, "; "); got != want {
		w.Errorf("got %q, want %q: %v", got, want, plan.Problems)
	}
}

func (w *world) wantSettled() {
	w.Helper()
	if plan := w.plan(); plan.Writes() {
		w.Errorf("the next plan still writes: %v", plan.Changes)
	}
}

// eachProvider runs a test with and without transactions.
func eachProvider(t *testing.T, test func(w *world)) {
	for _, budget := range []int{0, 100} {
		t.Run(fmt.Sprint("budget ", budget), func(t *testing.T) { test(newWorld(t, "", provider.Limits{Batch: provider.Batch{Budget: budget}})) })
	}
}
