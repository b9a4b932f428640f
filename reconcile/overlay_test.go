package reconcile_test

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// newOverlayWorld has a resolver that, like Pi-hole, needs local targets, and takes a wildcard only if asked to.
func newOverlayWorld(t *testing.T, wildcards bool) *world {
	return newWorld(t, "ownership: {p: exclusive}", provider.Limits{
		Types: []record.Type{record.A, record.AAAA, record.CNAME}, Overlay: true, NeedsLocalTarget: true, ListsChildZones: true,
		Rule: func(_ record.Name, set *record.Set) error {
			if set.Name.IsWildcard() && !wildcards {
				return errors.New("has no wildcards")
			}
			return nil
		},
	})
}

func TestOverlaySkipsWhatItCannotServe(t *testing.T) {
	for _, text := range []string{"@ ALIAS lb.example.net", "x TXT hello", "* A 192.0.2.1"} {
		w := newOverlayWorld(t, false)
		w.want(w.sync(file(text)), "")
		w.want(w.sync(file(text+" providers: p")), "provider-limit")
	}
}

func TestOverlayGetsOnlyCNAMEsThatItCanFollow(t *testing.T) {
	w := newOverlayWorld(t, false)
	others := []string{"two CNAME one", "one CNAME nas", "blog CNAME example.net", "via CNAME blog", "l1 CNAME l2", "l2 CNAME l1", "tv CNAME tv.lan providers: p"}
	w.want(w.sync(file(append(others, "nas A 192.0.2.1")...)), "create nas A; create one CNAME; create tv CNAME; create two CNAME")
	w.wantSettled()

	// While the target's source is unknown, or its record has an error, the CNAMEs stay with it.
	w.files["a"] = strings.Replace(file(others...), "[", "[{name: nas, from: wan}, ", 1)
	w.want(w.plan(), "source-unknown")
	w.want(w.sync(file(append(others, "nas A nonsense")...)), "")

	w.files["a"] = file(append(others, "nas ALIAS example.net")...)
	if plan := w.plan(); len(plan.Changes) != 3 || plan.Changes[0].Action != reconcile.Delete {
		t.Errorf("got %v, want the target and both CNAMEs to go", plan.Changes)
	}
}

func TestOverlayLeavesOtherZonesAlone(t *testing.T) {
	w := newOverlayWorld(t, false)
	for _, name := range []string{"sub", "x.sub", "lab", "x.lab", "old", "stray"} {
		if err := w.Write(t.Context(), zone, []provider.Edit{{After: new(set(name, record.A, "192.0.2.9"))}}); err != nil {
			t.Fatal(err)
		}
	}
	delegations := []string{"sub NS ns.sub.e.com", "ns.sub A 192.0.2.53", "lab NS ns.lab.e.com"}
	w.want(w.sync(file(append(delegations, "ns.lab A 192.0.2.53", "www CNAME old")...)), "delete stray A; create www CNAME")
	w.want(w.sync(file(append(delegations, "ns.lab A 192.0.2.53 providers: p", "www CNAME old")...)), "provider-limit")
}

func TestOverlayLosesNothingToARenamedOrFaultyFile(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"renamed": {"renamed": file("lab NS ns.example.net", "nas A 192.0.2.1")},
		"faulty":  {"a/more": file("lab NS ns.example.net ttl: never", "nas A nonsense")},
	} {
		t.Run(name, func(t *testing.T) {
			w := newOverlayWorld(t, false)
			w.Put(zone, set("x.lab", record.A, "192.0.2.9"))
			w.files["a/more"] = file("lab NS ns.example.net", "nas A 192.0.2.1")
			w.want(w.sync(file("files CNAME nas", "x CNAME x.lab.e.com")), "create files CNAME; create nas A; create x CNAME")
			delete(w.files, "a/more")
			maps.Copy(w.files, files)
			w.want(w.plan(), "")
		})
	}
}

func TestOverlayWarnsOfAWildcardOverASkippedName(t *testing.T) {
	w := newOverlayWorld(t, true)
	w.want(w.sync(file("* A 192.0.2.1", "nas A 192.0.2.2", "x TXT hello")), "create * A; create nas A")
	w.want(w.sync(file("* A 192.0.2.1", "nas A 192.0.2.2", "blog CNAME example.net")), "shadowed")
	w.want(w.sync(file("* A 192.0.2.1", "nas A 192.0.2.2", "blog CNAME example.net silence: shadowed")), "")
}

func TestSharedZoneNeedsMarks(t *testing.T) {
	w := newOverlayWorld(t, false)
	w.sync(file("nas A 192.0.2.1"))
	w.files["_policy"] = policy("ownership: shared")
	for _, text := range []string{file(), file("nas A 192.0.2.1"), file("nas A 192.0.2.2 adopt: true"), file("new A 192.0.2.3")} {
		w.files["a"] = text
		w.want(w.plan(), "provider-limit")
		w.wantSettled()
	}
	// A merge's result finds an older error by the name of the record.
	if name := w.plan().Problems[0].Name; name != "new.e.com" {
		t.Errorf("the error is about %q", name)
	}
}

func TestOverlayKeepsWhatIsBelowAFaultyDelegation(t *testing.T) {
	w := newOverlayWorld(t, false)
	for _, name := range []string{"x.lab", "stray"} {
		if err := w.Write(t.Context(), zone, []provider.Edit{{After: new(set(name, record.A, "192.0.2.9"))}}); err != nil {
			t.Fatal(err)
		}
	}
	w.want(w.sync(file("lab NS ns..example.net")), "delete stray A")
}
