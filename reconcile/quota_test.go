package reconcile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// eachQuota runs a test, with and without transactions, in a shared zone that refuses to hold more than most records.
// The provider tells of that bound only if told is true. calls counts the writes, refused or not.
func eachQuota(t *testing.T, most int, told bool, test func(w *world, calls *int)) {
	for name, budget := range map[string]int{"singly": 0, "in batches": 100} {
		t.Run(name, func(t *testing.T) {
			limits := provider.Limits{Batch: provider.Batch{Budget: budget}}
			if told {
				limits.Quota = func(record.Name) provider.Quota { return provider.Quota{Max: most} }
			}
			w, calls := newWorld(t, "", limits), 0
			w.BeforeWrite = func(_ record.Name, edits []provider.Edit) error {
				calls++
				size := len(w.Sets(zone))
				for _, edit := range edits {
					size += provider.Quota{}.SizeOf(edit.After) - provider.Quota{}.SizeOf(edit.Before)
					if size > most {
						return provider.ErrZoneFull
					}
				}
				return nil
			}
			test(w, &calls)
		})
	}
}

func countProblems(plan *reconcile.Plan, code record.Code) int {
	return len(slices.DeleteFunc(slices.Clone(plan.Problems), func(p record.Problem) bool { return p.Code != code }))
}

func TestQuotaCountsMarksAndForeignSets(t *testing.T) {
	eachQuota(t, 200, true, func(w *world, _ *int) {
		w.Put(zone, set("theirs", "A", "192.0.2.1"), set("x.old", "A", "192.0.2.1"))
		w.files["a"] = file(numbered("n", 150, "A 192.0.2.1")...)
		plan := w.plan()
		if fit, refused := len(plan.Changes), countProblems(plan, record.CodeProviderLimit); fit != 99 || refused != 51 {
			w.Fatalf("%d sets fit and %d are refused, want 99 and 51", fit, refused)
		}
		if applied := w.apply(plan); len(applied.Problems) != len(plan.Problems) || len(w.Sets(zone)) != 200 {
			w.Errorf("the apply left %d records, with the problems %v", len(w.Sets(zone)), applied.Problems[len(plan.Problems):])
		}
		w.wantSettled()
	})
}

func TestZoneIsSaidToFillBeforeItIsFull(t *testing.T) {
	eachQuota(t, 20, true, func(w *world, _ *int) {
		sets := numbered("n", 8, "A 192.0.2.1")
		if plan := w.sync(file(sets...)); len(plan.Problems) > 0 {
			w.Errorf("at 16 of 20: %v", plan.Problems)
		}
		plan := w.sync(file(append(sets, xA)...))
		w.want(plan, "create x A; zone-filling")
		if problem := plan.Problems[0]; problem.Severity != record.Warning || !strings.Contains(problem.Message, "18 of the 20") {
			w.Errorf("got %v", problem)
		}
	})
}

func TestDeletionsMakeRoomInAFullZone(t *testing.T) {
	eachQuota(t, 4, true, func(w *world, _ *int) {
		w.sync(file("y A 192.0.2.1", "z A 192.0.2.1"))
		w.want(w.sync(file(xA, "y A 192.0.2.2")), "create x A; update y A; delete z A; zone-filling")
		w.wantSettled()
	})
}

func TestHeldDeletionsMakeNoRoom(t *testing.T) {
	eachQuota(t, 6, true, func(w *world, _ *int) {
		w.sync(file("p A 192.0.2.1", "q A 192.0.2.1", "r A 192.0.2.1"))
		w.want(w.sync(file(xA)), "delete p A delete-guard; delete q A delete-guard; delete r A delete-guard; provider-limit")
	})
}

func TestDryRunIsCheckedAgainstTheQuota(t *testing.T) {
	eachQuota(t, 3, true, func(w *world, _ *int) {
		w.want(w.sync("strategy: DryRun\n"+file(xA, "y A 192.0.2.1")), "create x A dry-run; provider-limit")
	})
}

func TestFullZoneStopsCreationsAtOnce(t *testing.T) {
	eachQuota(t, 4, false, func(w *world, calls *int) {
		w.sync(file("y A 192.0.2.1", "z A 192.0.2.1"))
		*calls = 0
		plan := w.sync(file(append(numbered("n", 150, "A 192.0.2.1"), "y A 192.0.2.2", "z A 192.0.2.1")...))
		if refused := countProblems(plan, record.CodeProviderLimit); refused != 150 || *calls != 2 {
			w.Errorf("%d sets were refused in %d calls; want 150, one refusal and one update", refused, *calls)
		}
		if updated := plan.Changes[150]; updated.Outcome != reconcile.Applied {
			w.Errorf("the update needs no room, but is %+v", updated)
		}
	})
}

func TestRefusalOfTheWholeZoneIsNotHalved(t *testing.T) {
	eachQuota(t, 0, false, func(w *world, calls *int) {
		w.BeforeWrite = func(record.Name, []provider.Edit) error {
			*calls++
			return provider.ErrZoneRefused
		}
		plan := w.sync(file(numbered("n", 150, "A 192.0.2.1")...))
		if *calls != 1 || len(plan.Problems) > 2 || plan.Problems[0].Code != record.CodeProviderLimit || plan.Changes[149].Outcome != reconcile.Failed {
			w.Errorf("%d calls, and the problems %v", *calls, plan.Problems)
		}
	})
}

func TestSignerIsNotWrittenIfItsDelegationDoesNotFit(t *testing.T) {
	eachQuota(t, 3, true, func(w *world, _ *int) {
		w.want(w.sync(records(declaredDS, `{name: kid, type: NS, values: [a.example.net, b.example.net, c.example.net]}`)), "provider-limit; provider-limit")
	})
}

// withBoundAliases is a zone of the given quota, in which www is an ALIAS to first. As at Route 53, an ALIAS cannot be
// written before its target.
func withBoundAliases(t *testing.T, most int, others ...string) *world {
	aliasedName := func(_ record.Name, set *record.Set) record.Name {
		if set == nil || set.Type != record.ALIAS {
			return ""
		}
		return record.Name(strings.TrimSuffix(set.Values[0], "."))
	}
	w := newWorld(t, "", provider.Limits{AliasedName: aliasedName, Quota: func(record.Name) provider.Quota { return provider.Quota{Max: most} }})
	w.BeforeWrite = func(_ record.Name, edits []provider.Edit) error {
		target := aliasedName(zone, edits[0].After)
		if target != "" && !slices.ContainsFunc(w.Sets(zone), func(set record.Set) bool { return set.Name == target }) {
			return provider.ErrRefused
		}
		if edits[0].Before == nil && len(w.Sets(zone)) == most {
			return provider.ErrZoneFull
		}
		return nil
	}
	w.sync(file(append(others, "first A 192.0.2.1", "www ALIAS first.e.com")...))
	return w
}

func TestAliasKeepsItsTargetIfTheNewOneDoesNotFit(t *testing.T) {
	w := withBoundAliases(t, 4)
	plan := w.sync(records(`{name: second, type: A, values: [192.0.2.2, 192.0.2.3]}`, `{name: www, type: ALIAS, value: second.e.com}`))
	w.want(plan, "provider-limit; provider-limit; provider-limit; zone-filling")
}

func TestAliasWaitsWithATargetThatWaitsForRoom(t *testing.T) {
	w := withBoundAliases(t, 8, xA, "y A 192.0.2.1")
	w.want(w.sync(file("second A 192.0.2.2", "www ALIAS second.e.com", "y A 192.0.2.1")), "delete first A; create second A; update www ALIAS; delete x A")
	w.wantSettled()
}

func TestAliasWithAnErrorKeepsItsTarget(t *testing.T) {
	w := withBoundAliases(t, 100)
	w.want(w.sync(file("second A 192.0.2.2", "www ALIAS second.e.com ttl: soon")), "create second A; provider-limit")
}
