package providertest

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	shared       = "shared"
	exclusive    = "exclusive"
	ignoredLabel = "legacy"
	baseTTL      = 600
)

// trial is one case in one ownership mode.
type trial struct {
	*testing.T
	Harness
	limits    provider.Limits
	ownership string
	// foreign contains the sets that every pass must leave as they are.
	foreign map[record.Key]record.Set
	// snapshots contains the zone as it was at each check of the partial reads, oldest first.
	snapshots []snapshot
}

func (t *trial) set(label string, typ record.Type, texts ...string) record.Set {
	t.Helper()
	name, err := record.ParseNameIn(label, t.Zone)
	if err != nil {
		t.Fatal(err)
	}
	values := make([]record.Value, len(texts))
	for i, text := range texts {
		values[i], err = record.ParseExactValue(typ, text, t.Zone)
		if err != nil {
			t.Fatal(err)
		}
	}
	return record.NewExactSet(name, typ, max(baseTTL, t.limits.MinTTL), values...)
}

// filler returns a set whose type does not matter to the case: a TXT, or an address if the provider has none.
func (t *trial) filler(label, text string) record.Set {
	if t.limits.LacksMarks() {
		return t.set(label, record.A, "192.0.2.50")
	}
	return t.set(label, record.TXT, text)
}

func (t *trial) needsText() {
	if t.limits.LacksMarks() {
		t.Skip("the provider has no TXT")
	}
}

// takes reports whether the provider's limits allow a set, and logs the reason if not.
func (t *trial) takes(set record.Set) bool {
	err := t.limits.Check(t.Zone, &set)
	if err != nil {
		t.Logf("leaving out %s: the provider %v", set.Key(), err)
	}
	return err == nil
}

func (t *trial) putForeign(set record.Set) {
	t.Helper()
	put := t.PutForeign
	if put == nil {
		put = func(set record.Set) error {
			return t.Provider.Write(t.Context(), t.Zone, []provider.Edit{{After: &set}})
		}
	}
	if err := put(set); err != nil {
		t.Fatalf("creating the foreign %s: %v", set.Key(), err)
	}
	t.foreign[set.Key()] = *t.limits.AsStored(&set, nil)
}

// converge declares the sets, and expects one pass to make them live and the next to find nothing to do.
func (t *trial) converge(want ...record.Set) {
	t.Helper()
	version := t.version()
	first := &watched{Provider: t.Provider, t: t.T}
	if problems := t.pass(first, want); record.HasErrors(problems) {
		t.Fatalf("the pass failed: %v", problems)
	}
	t.expectLive(want)
	if first.writes > 0 && version != "" && t.version() == version {
		t.Errorf("the zone changed but its version is still %q", version)
	}
	second := &watched{Provider: t.Provider, t: t.T}
	plan := t.plan(want)
	reconcile.Apply(t.Context(), second, plan, nil)
	if len(plan.Changes) > 0 || second.writes > 0 || record.HasErrors(plan.Problems) {
		t.Fatalf("the next plan has %d changes, %d writes and the problems %v", len(plan.Changes), second.writes, plan.Problems)
	}
	if t.Check != nil {
		t.Check(t.T)
	}
}

// removeAll takes the sets away half at a time, which is as fast as the delete guard allows.
func (t *trial) removeAll(sets []record.Set) {
	t.Helper()
	for len(sets) > 2 {
		sets = sets[len(sets)/2:]
		t.converge(sets...)
	}
	t.converge()
}

func (t *trial) version() string {
	t.Helper()
	versioner, ok := t.Provider.(provider.Versioner)
	if !ok {
		return ""
	}
	version, err := versioner.Version(t.Context(), t.Zone)
	if err != nil {
		t.Fatalf("Version: %v", err)
	}
	return version
}

// expectLive compares the whole zone with our sets, their marks and the foreign sets.
func (t *trial) expectLive(ours []record.Set) {
	t.Helper()
	want := byKey(ours)
	for key, set := range want {
		want[key] = *t.limits.AsStored(&set, nil)
	}
	maps.Copy(want, t.foreign)
	marks, wantMarks := 0, 0
	for _, set := range ours {
		if t.ownership == shared || set.Type.AddedLater() || t.limits.NeedsMark != nil && t.limits.NeedsMark(t.Zone, new(want[set.Key()])) {
			wantMarks++
		}
	}
	for _, live := range t.read(t.T) {
		set, ok := want[live.Key()]
		delete(want, live.Key())
		switch {
		case !ok && live.Name.Below("_zonegate."+t.Zone):
			marks++
		case !ok:
			t.Errorf("%s is live and should not be", live.Key())
		case !set.Same(&live):
			t.Errorf("%s is %d %q (opaque: %t), want %d %q", live.Key(), live.TTL, live.ShownValues(), live.Opaque, set.TTL, set.ShownValues())
		}
	}
	for key := range want {
		t.Errorf("%s is missing", key)
	}
	if marks != wantMarks {
		t.Errorf("the zone has %d ownership marks, want %d", marks, wantMarks)
	}
	if t.Failed() {
		t.FailNow()
	}
}

// pass plans and applies once, and returns the problems of both steps.
func (t *trial) pass(p provider.Provider, want []record.Set) []record.Problem {
	t.Helper()
	if len(t.snapshots) == 0 {
		t.expectPartialReads()
	}
	problems := reconcile.Apply(t.Context(), p, t.plan(want), nil).Problems
	t.expectPartialReads()
	return problems
}

func (t *trial) plan(want []record.Set) *reconcile.Plan {
	t.Helper()
	policy := fmt.Sprintf(`zones:
  %[1]q: {providers: [tested], ownership: %[2]s, ignore: ["%[3]s.%[1]s"], maxDeletes: 100}
teams:
  suite: {names: [%[1]q]}
`, t.Zone, t.ownership, ignoredLabel)
	var records []string // each names the provider, so that an overlay skips none
	for _, set := range want {
		var values []string
		for _, text := range set.ZoneText() {
			values = append(values, fmt.Sprintf("%q", text))
		}
		records = append(records, fmt.Sprintf("{name: %q, type: %s, ttl: %d, values: [%s], providers: [tested]}",
			set.Name.Relative(t.Zone), set.Type, set.TTL, strings.Join(values, ", ")))
	}
	team := fmt.Sprintf("zones:\n  %q:\n    records: [%s]\n", t.Zone, strings.Join(records, ",\n      "))
	estate := zones.Load("zones", []zones.File{
		{Path: "zones/_policy.yaml", Data: []byte(policy)}, {Path: "zones/suite.yaml", Data: []byte(team)},
	}, nil)
	if record.HasErrors(estate.Problems()) {
		t.Fatalf("the suite's files do not load: %v", estate.Problems())
	}
	desired := render.Zone(estate.Zones[t.Zone], "tested", render.Sources{})
	return reconcile.NewPlan(reconcile.Input{Owner: "conformance", Desired: desired, Live: t.read(t.T), Limits: t.limits})
}

// watched counts writes and checks their size. From write number failAt on, if that is not 0, the
// provider is out of reach; made says whether that one write still arrives.
type watched struct {
	provider.Provider
	t              *testing.T
	writes, failAt int
	made           bool
}

var errCut = fmt.Errorf("%w: cut off by the test", provider.ErrUnavailable)

func (w *watched) cut() bool { return w.failAt > 0 && w.writes >= w.failAt }

func (w *watched) Read(ctx context.Context, zone record.Name) ([]record.Set, error) {
	if w.cut() {
		return nil, errCut
	}
	return w.Provider.Read(ctx, zone)
}

func (w *watched) Write(ctx context.Context, zone record.Name, edits []provider.Edit) error {
	if err := checkBudget(w.Limits().Batch, edits); err != nil {
		w.t.Errorf("a write is too large: %v", err)
	}
	w.writes++
	if !w.cut() {
		return w.Provider.Write(ctx, zone, edits)
	}
	if w.made && w.writes == w.failAt {
		if err := w.Provider.Write(ctx, zone, edits); err != nil {
			w.t.Errorf("Write: %v", err)
		}
	}
	return errCut
}
