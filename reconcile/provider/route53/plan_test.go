package route53_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider/route53"
	"github.com/zonegate/zonegate/reconcile/provider/route53/route53test"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
)

// plan plans the zone for one team whose records are given as "name type value".
func (f *fixture) plan(t *testing.T, ownership string, records ...string) *reconcile.Plan {
	t.Helper()
	var items []string
	for _, text := range records {
		fields := strings.SplitN(text, " ", 3)
		items = append(items, fmt.Sprintf("{name: %q, type: %s, value: %q}", fields[0], fields[1], fields[2]))
	}
	estate := zones.Load("z", []zones.File{
		{Path: "z/_policy.yaml", Data: []byte("zones: {example.com: {providers: p, ownership: " + ownership + "}}\nteams: {a: {names: example.com}}")},
		{Path: "z/a.yaml", Data: []byte("zones: {example.com: {records: [" + strings.Join(items, ", ") + "]}}")},
	}, nil)
	live := f.read(t)
	return reconcile.NewPlan(reconcile.Input{Owner: "prod", Desired: render.Zone(estate.Zones[zone], "p", render.Sources{}), Live: live, Limits: f.p.Limits()})
}

// sync applies the records, and insists that all of it is made and that nothing is left to do.
func (f *fixture) sync(t *testing.T, ownership string, records ...string) {
	t.Helper()
	applied := reconcile.Apply(t.Context(), f.p, f.plan(t, ownership, records...), nil).Plan
	if next := f.plan(t, ownership, records...); len(applied.Problems) > 0 || len(next.Changes) > 0 {
		t.Fatalf("%d changes are left, after %.2000s", len(next.Changes), fmt.Sprint(applied.Problems))
	}
}

// expectPlan compares a plan's changes, and then its problems' severities and codes.
func expectPlan(t *testing.T, plan *reconcile.Plan, want string) {
	t.Helper()
	var got []string
	for _, change := range plan.Changes {
		got = append(got, fmt.Sprintf("%s %s %s", change.Action, change.Name.Relative(zone), change.Type))
	}
	for _, problem := range plan.Problems {
		got = append(got, fmt.Sprintf("%s %s", problem.Severity, problem.Code))
	}
	if got := strings.Join(got, "; "); got != want {
		t.Errorf("got %q, want %q: %v", got, want, plan.Problems)
	}
}

func TestASetThatComesBetweenTwoPagesIsNotDeleted(t *testing.T) {
	f := start(t, route53test.NewSet("old."+zone+".", "A", 300, "192.0.2.1"), route53test.NewSet("www."+zone+".", "A", 300, "192.0.2.1"))
	f.SetPageSize(3)
	// The marker sorts before the second page begins, as every mark does, and the set after that.
	create := sync.OnceFunc(func() {
		f.Put(f.id, route53test.NewSet("x."+zone+".", "A", 300, "192.0.2.2"),
			route53test.NewSet("a-x."+zone+".", "TXT", 300, `"heritage=external-dns,external-dns/owner=default"`))
	})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("name") {
			create()
		}
		f.ServeHTTP(w, r)
	}))
	defer front.Close()
	f.URL = front.URL
	f.p = f.connect(t, route53.Options{})

	plan := f.plan(t, "exclusive", "www A 192.0.2.1")
	expectPlan(t, plan, "delete old A; delete x A")
	expectPlan(t, reconcile.Apply(t.Context(), f.p, plan, nil).Plan, "delete old A; delete x A; warning conflict")
	var names []string
	for _, set := range f.read(t) {
		names = append(names, set.Name.Relative(zone))
	}
	if got := strings.Join(names, " "); got != "a-x www x" {
		t.Errorf("the zone has %s", got)
	}
}
