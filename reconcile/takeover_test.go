package reconcile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/externaldns"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	heritage = "heritage=external-dns,external-dns/owner=default,external-dns/resource=ingress/a/x"
	listed   = "takeOverFrom: 'external-dns:default'"
)

func (w *world) markers() (names []string) {
	for _, s := range w.Sets(zone) {
		if _, ok := externaldns.Owner(&s); ok {
			names = append(names, s.Name.Relative(zone))
		}
	}
	return names
}

func joined(options ...string) string {
	return strings.Join(slices.DeleteFunc(options, func(o string) bool { return o == "" }), ", ")
}

func TestExternalDNSIsLeftAloneUntilListed(t *testing.T) {
	for _, c := range []struct{ host, naming, markers string }{
		{"x", "", "a-x"}, {"x", "", "x"}, {"x", "", "a-x x"}, {"*.x", "", "a-*.x"},
		{"x", "prefix: p-", "p-a-x p-x"}, {"x", "prefix: P.", "p.a-x p.x"}, {"x", "suffix: -s", "a-x-s x-s"},
		{"x", "prefix: '%{record_type}-p.'", "-p.x a-p.x"}, {"@", "prefix: '%{record_type}.'", "a"},
		{"*.x", "prefix: txt, wildcard: any", "txta-any.x"}, {"x", "prefix: txt", "txtx"},
	} {
		for _, ownership := range []string{"", exclusive} {
			t.Run(fmt.Sprint(c, ownership), func(t *testing.T) {
				naming, declared := "externalDNS: {"+c.naming+"}", file(c.host+" A 192.0.2.1")
				w := newWorld(t, ownership, provider.Limits{})
				w.Put(zone, set(c.host, "A", "192.0.2.1"))
				for name := range strings.FieldsSeq(c.markers) {
					w.Put(zone, set(name, "TXT", heritage))
				}
				// Protected also before the policy gives the naming, and from any other owner's take-over.
				for _, options := range []string{"", naming, joined(naming, "takeOverFrom: 'external-dns:other'")} {
					w.files["_policy"] = policy(joined(ownership, options))
					w.want(w.sync(file()), "")
					// Under a guess, an exclusive zone accepts an equal declaration; see TestDoubtfulMarkersOnlyProtect.
					refused := w.sync(file(c.host + " A 192.0.2.9"))
					if ownership == "" || options != "" {
						w.want(w.sync(declared), "conflict")
					}
					if w.want(refused, "conflict"); !strings.Contains(fmt.Sprint(refused.Problems), "external-dns:default") || len(w.Writes()) > 0 {
						t.Fatalf("%v, %d writes", refused.Problems, len(w.Writes()))
					}
				}
				w.files["_policy"] = policy(joined(ownership, naming, listed))
				w.want(w.sync(file()), "")
				w.want(w.sync("strategy: DryRun\n"+declared), "adopt "+c.host+" A dry-run")
				if len(w.Writes()) > 0 {
					t.Fatal("wrote before the record was declared and released")
				}
				w.want(w.sync(declared), "adopt "+c.host+" A")
				if w.wantSettled(); len(w.markers()) > 0 {
					t.Errorf("markers are left: %v", w.markers())
				}
				w.files["_policy"] = policy(ownership)
				w.want(w.sync(file()), "delete "+c.host+" A")
			})
		}
	}
}

func TestMarkersGoOnlyAfterTheirRecordsAreOurs(t *testing.T) {
	w := newWorld(t, listed, provider.Limits{})
	w.Put(zone, set("x", "A", "192.0.2.1"), set("x", "AAAA", "fd21::1"), set("a-x", "TXT", heritage), set("aaaa-x", "TXT", heritage),
		record.NewSet("x.e.com", record.TXT, 300, heritage, "v=spf1 -all"))
	w.BeforeWrite = func(_ record.Name, edits []provider.Edit) error {
		if edits[0].Before == nil {
			return provider.ErrRefused
		}
		return nil
	}
	if w.sync(file(xA)); len(w.markers()) != 3 {
		t.Fatalf("a marker went although our mark was refused: %v", w.markers())
	}
	w.BeforeWrite = nil
	w.want(w.sync(file(xA)), "adopt x A")
	if got := fmt.Sprint(w.markers()); got != "[aaaa-x]" || !strings.Contains(fmt.Sprint(w.Sets(zone)), "[v=spf1 -all]") {
		t.Errorf("the undeclared AAAA's marker and the other text must stay: %v", w.Sets(zone))
	}
}

func TestTakeOverNeverExposesAnUndeclaredSet(t *testing.T) {
	w := newWorld(t, joined(exclusive, listed), provider.Limits{})
	w.Put(zone, set("x", "A", "192.0.2.1"), set("x", "MX", "10 m.net."), set("x", "TXT", heritage))
	w.want(w.sync(file(xA)), "")
	if w.wantSettled(); len(w.Writes()) > 0 {
		t.Errorf("without its marker the MX would be deleted: %v", w.Writes())
	}
}

func TestTakeOverUnderAnUnknownNamingKeepsTheMarker(t *testing.T) {
	w := newWorld(t, listed, provider.Limits{})
	w.Put(zone, set("x", "A", "192.0.2.1"), set("p-a-x", "TXT", heritage))
	if w.want(w.sync(file(xA)), "adopt x A; conflict"); len(w.markers()) != 1 {
		t.Fatal("a marker was removed on a guess")
	}
	w.files["_policy"] = policy(joined(listed, "externalDNS: {prefix: p-}"))
	if w.want(w.sync(file(xA)), ""); len(w.markers()) != 0 {
		t.Error("the marker stays although the naming is known")
	}
}

func TestDoubtfulMarkersOnlyProtect(t *testing.T) {
	const other, noGuess = "192.0.2.9", "externalDNS: {guess: false}"
	marker := func(name string) record.Set { return set(name, "TXT", heritage) }
	a := func(name string) record.Set { return set(name, "A", "192.0.2.1") }
	stale, team := []record.Set{a("*"), marker("a-gone")}, []record.Set{a("team"), a("a-team"), marker("a-team")}
	for name, c := range map[string]struct {
		options        string
		live           []record.Set
		declared, want string
	}{
		"type token is no host": {exclusive, []record.Set{a("*"), a("a"), marker("a-wildcard")}, file("a A " + other), "update a A"},
		"named type":            {exclusive, []record.Set{set("www", "MX", "10 m.net."), marker("txt-mx-www")}, file(), ""},
		"every candidate":       {exclusive, []record.Set{a("*"), a("x"), a("x-s"), a("y"), marker("p-a-x-s")}, file(), "delete y A"},
		"guess, differing":      {listed, stale, file("* A " + other), "conflict"},
		"guess, adopted":        {listed, stale, file("* A " + other + " adopt: true"), "update * A; conflict"},
		"ambiguous":             {listed, team, file("team A " + other), "conflict"},
		"ambiguous, adopted":    {listed, team, file("team A " + other + " adopt: true"), "update team A"},
		"our own":               {exclusive, stale, file("* A 192.0.2.1"), ""},
		"not overwritten":       {exclusive, stale, file("* A " + other), "conflict"},
		"naming given":          {joined(exclusive, "externalDNS: {prefix: p-}"), stale, file("* A " + other), "update * A"},
		"guessing off":          {joined(exclusive, noGuess), stale, file("* A " + other), "update * A"},
		"marker overwritten":    {joined(exclusive, listed), []record.Set{a("www"), marker("www")}, file("www TXT hello adopt: true"), "conflict"},
		"marker declared":       {joined(exclusive, listed), []record.Set{a("x"), marker("a-x")}, file(xA, "a-x TXT "+heritage), ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.options, provider.Limits{})
			w.Put(zone, c.live...)
			w.want(w.sync(c.declared), c.want)
			if w.wantSettled(); len(w.markers()) != 1 {
				t.Errorf("the marker is gone: %v", w.Sets(zone))
			}
		})
	}
}

func TestTakeOverOfAnotherTypeGivesTheWayOut(t *testing.T) {
	w := newWorld(t, listed, provider.Limits{})
	w.Put(zone, set("x", "CNAME", "lb.net."), set("cname-x", "TXT", heritage))
	if problems := fmt.Sprint(w.sync(file(xA)).Problems); !strings.Contains(problems, "declare that CNAME first") {
		t.Error(problems)
	}
	w.want(w.sync(file("x CNAME lb.net")), "adopt x CNAME")
	w.want(w.sync(file(xA)), "create x A; delete x CNAME")
}

func TestDeclaringANameDoesNotEndAGuess(t *testing.T) {
	// With the suffix -s, the marker is that of x. With no suffix, it would be that of x-s.
	w := newWorld(t, joined(exclusive, listed), provider.Limits{})
	w.Put(zone, set("x", "A", "192.0.2.1"), set("a-x-s", "TXT", heritage))
	for range 2 {
		w.want(w.sync(file("x-s A 192.0.2.2")), "conflict")
	}
	w.files["_policy"] = policy(joined(exclusive, listed, "externalDNS: {suffix: -s}"))
	w.want(w.sync(file()), "")
}
