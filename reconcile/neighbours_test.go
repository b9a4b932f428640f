package reconcile_test

import (
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

var (
	digest = "1 13 2 " + strings.Repeat("ab", 32)

	declaredNS = `{name: kid, type: NS, value: ns.example.net}`
	declaredDS = `{name: kid, type: DS, value: ` + digest + `}`
)

func records(items ...string) string {
	return "zones: {e.com: {records: [" + strings.Join(items, ", ") + "]}}\n"
}

func TestSignerNeedsItsDelegation(t *testing.T) {
	liveNS, liveDS := set("kid", record.NS, "ns.example.net."), set("kid", record.DS, digest)
	for name, test := range map[string]struct {
		foreign       []record.Set
		before, after string
		want          string
	}{
		"alone":                   {after: records(declaredDS), want: "invalid"},
		"with its NS":             {after: records(declaredDS, declaredNS), want: "create kid DS; create kid NS"},
		"beside a foreign NS":     {foreign: []record.Set{liveNS}, after: records(declaredDS), want: "create kid DS"},
		"its NS is refused":       {after: records(declaredDS, `{name: kid, type: NS, value: ns.example.net, ttl: 1}`), want: "provider-limit"},
		"already live alone":      {foreign: []record.Set{liveDS}, after: records(declaredDS), want: "adopt kid DS; invalid"},
		"the NS is removed":       {before: records(declaredDS, declaredNS), after: records(declaredDS), want: "invalid"},
		"a DS in place of the NS": {before: records(declaredNS), after: records(declaredDS), want: "invalid"},
		"both are removed":        {before: records(declaredDS, declaredNS), after: records(), want: "delete kid DS; delete kid NS"},
		"a foreign DS stays":      {foreign: []record.Set{liveDS}, before: records(declaredNS), after: records(), want: "conflict"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", provider.Limits{MinTTL: 60})
			w.Put(zone, test.foreign...)
			if test.before != "" {
				w.sync(test.before)
			}
			plan := w.sync(test.after)
			w.want(plan, test.want)
			if isError := len(plan.Changes) == 0; record.HasErrors(plan.Problems) != isError {
				t.Errorf("want an error: %t, got %v", isError, plan.Problems)
			}
		})
	}
}

func TestSignerIsNeverLiveWithoutItsDelegation(t *testing.T) {
	w := newWorld(t, "", provider.Limits{})
	w.AfterWrite = func(record.Name, []provider.Edit) error {
		types := map[record.Type]bool{}
		for _, live := range w.Sets(zone) {
			types[live.Type] = true
		}
		if types[record.DS] && !types[record.NS] {
			t.Errorf("a DS is live without its NS: %v", w.Sets(zone))
		}
		return nil
	}
	signed := records(declaredDS, declaredNS)
	for _, other := range []string{records(), file("kid CNAME example.net"), file("kid A 192.0.2.1"), file("kid TXT a")} {
		for _, text := range []string{other, signed, other} {
			if plan := w.sync(text); len(plan.Problems) > 0 {
				t.Fatalf("%s: %v", text, plan.Problems)
			}
			w.wantSettled()
		}
	}
}

func TestProxiedCNAMEWithoutAProxy(t *testing.T) {
	const (
		alias = `{name: shop, type: CNAME, value: example.net, proxied: true}`
		text  = `{name: shop, type: TXT, value: a}`
	)
	for name, test := range map[string]struct{ before, after, want string }{
		"both are new":     {before: records(), after: records(alias, text), want: "provider-limit; provider-limit"},
		"the CNAME is new": {before: file("shop TXT old", "shop A 192.0.2.1"), after: records(alias, text), want: "update shop TXT; provider-limit"},
		"the TXT is new":   {before: records(alias), after: records(alias, text), want: "provider-limit"},
		"a change of type": {before: records(text), after: records(alias), want: "create shop CNAME; delete shop TXT"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", provider.Limits{})
			w.sync(test.before)
			w.want(w.sync(test.after), test.want)
			w.wantSettled()
		})
	}
}

func TestWarningOfLostBoundaries(t *testing.T) {
	for keeps, want := range map[bool]string{true: "create t TXT", false: "create t TXT; provider-limit"} {
		w := newWorld(t, "", provider.Limits{Types: record.Types(), KeepsBoundaries: keeps})
		plan := w.sync(records(`{name: t, type: TXT, value: '"a" "b"'}`))
		w.want(plan, want)
		if after := plan.Changes[0].After; after.BoundariesCount() != keeps || record.HasErrors(plan.Problems) {
			t.Errorf("keeps boundaries: %t; got %q and %v", keeps, after.ShownValues(), plan.Problems)
		}
		w.wantSettled()
	}
}

func TestSetGoesBeforeTheOneThatTheProviderRefusesBesideIt(t *testing.T) {
	w := newWorld(t, "", provider.Limits{Excludes: func(a, b record.Type) bool { return a == record.NS && b == record.DNAME }})
	w.BeforeWrite = func(_ record.Name, edits []provider.Edit) error {
		for _, live := range w.Sets(zone) {
			if edits[0].Before == nil && live.Name == edits[0].After.Name {
				return provider.ErrRefused
			}
		}
		return nil
	}
	w.sync(records(declaredNS))
	w.want(w.sync(records(`{name: kid, type: DNAME, value: example.net}`)), "create kid DNAME; delete kid NS")
	w.want(w.sync(records(declaredNS)), "delete kid DNAME; create kid NS")
}
