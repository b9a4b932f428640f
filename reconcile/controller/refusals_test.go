package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	manyZones = 60
	// fewCalls is the most calls a minute that a refused credential may cost.
	fewCalls = 12
)

// account is the provider p with many zones, and a credential whose rights can change.
type account struct {
	*world
	zones []record.Name

	mu                sync.Mutex
	mayRead, mayWrite func(record.Name) bool
	refused           int
}

func everywhere(record.Name) bool { return true }
func nowhere(record.Name) bool    { return false }

// inAccount runs a test in which team a has www in each of the first zones. The others exist only at the provider.
func inAccount(t *testing.T, inForce int, test func(a *account)) {
	inWorld(t, func(w *world) {
		w.stop()
		a := &account{world: w, mayRead: everywhere, mayWrite: everywhere}
		for i := range manyZones {
			a.zones = append(a.zones, record.Name(fmt.Sprintf("z%03d.com", i)))
		}
		w.p.memory = providertest.NewMemory(provider.Limits{}, a.zones...)
		w.p.memory.BeforeRead = func(zone record.Name) error { return a.check(&a.mayRead, zone) }
		w.p.memory.BeforeWrite = func(zone record.Name, _ []provider.Edit) error { return a.check(&a.mayWrite, zone) }
		w.accept(w.propose(estateOf(a.zones[:inForce], everywhereAt("192.0.2.1")).with(files{"b": ""}), false))
		w.restart()
		test(a)
	})
}

func everywhereAt(value string) func(record.Name) string {
	return func(record.Name) string { return "{name: www, type: A, value: " + value + "}" }
}

func estateOf(zones []record.Name, records func(record.Name) string) files {
	var listed, grants, blocks []string
	for _, zone := range zones {
		listed, grants = append(listed, string(zone)+": {providers: p}"), append(grants, string(zone))
		blocks = append(blocks, fmt.Sprintf("%s: {records: [%s]}", zone, records(zone)))
	}
	return files{
		"_policy": "zones: {" + strings.Join(listed, ", ") + "}\nteams: {a: {names: [" + strings.Join(grants, ", ") + "]}}\n",
		"a":       "zones: {" + strings.Join(blocks, ", ") + "}\n",
	}
}

func (a *account) check(may *func(record.Name) bool, zone record.Name) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if (*may)(zone) {
		return nil
	}
	a.refused++
	return fmt.Errorf("%w: HTTP 403", provider.ErrAuth)
}

func (a *account) grant(read, write func(record.Name) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.mayRead, a.mayWrite = read, write
}

func (a *account) refusals() int { a.mu.Lock(); defer a.mu.Unlock(); return a.refused }
func (a *account) calls() int    { return a.p.reads.count() + a.p.writes.count() }

// wantFew lets the time pass, and expects the count to rise by no more than fewCalls a minute, but to rise.
func (a *account) wantFew(count func() int, minutes int) {
	a.Helper()
	before := count()
	a.wait(time.Duration(minutes) * time.Minute)
	if made := count() - before; made == 0 || made > fewCalls*minutes {
		a.Errorf("%d calls in %d minutes", made, minutes)
	}
}

func (a *account) wantRefusedZones(want int) {
	a.Helper()
	zones := map[record.Name]bool{}
	for _, problem := range a.controller.Status().Problems {
		if problem.Code == record.CodeProviderAuth {
			zones[problem.Zone] = true
		}
	}
	if len(zones) != want {
		a.Errorf("%d zones show provider-auth, want %d", len(zones), want)
	}
}

func (a *account) wantZonesAt(address string, want int) {
	a.Helper()
	found := 0
	for _, zone := range a.zones {
		if slices.ContainsFunc(a.p.memory.Sets(zone), func(set record.Set) bool { return slices.Contains(set.Values, address) }) {
			found++
		}
	}
	if found != want {
		a.Errorf("%d zones have %s, want %d", found, address, want)
	}
}

func TestRefusedCredentialCostsFewCalls(t *testing.T) {
	for name, mayRead := range map[string]func(record.Name) bool{"altogether": nowhere, "for writes": everywhere} {
		t.Run(name, func(t *testing.T) {
			inAccount(t, manyZones, func(a *account) {
				a.grant(mayRead, nowhere)
				a.land(estateOf(a.zones, everywhereAt("192.0.2.2")))
				a.wait(time.Minute)
				a.wantFew(a.calls, 15)
				a.wantRefusedZones(manyZones)
				a.wantZonesAt("192.0.2.1", manyZones)

				a.grant(everywhere, everywhere)
				a.wait(time.Minute)
				a.wantRefusedZones(0)
				a.wantZonesAt("192.0.2.2", manyZones)
			})
		})
	}
}

func TestExpiredCredentialIsNotTriedInEveryZone(t *testing.T) {
	for name, expire := range map[string]func(*account){
		"at the start":  func(a *account) { a.stop(); a.grant(nowhere, nowhere); a.restart() },
		"while running": func(a *account) { a.grant(nowhere, nowhere); a.wait(5 * time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			inAccount(t, manyZones, func(a *account) {
				expire(a)
				a.wantRefusedZones(manyZones)
				if refused := a.refusals(); refused > manyZones/3 {
					a.Errorf("%d of %d zones were tried", refused, manyZones)
				}
				a.wantFew(a.calls, 3)
				a.grant(everywhere, everywhere)
				a.wait(time.Minute)
				a.wantRefusedZones(0)
			})
		})
	}
}

func TestWronglyPresumedRefusalEnds(t *testing.T) {
	const working = 10
	for name, test := range map[string]func(*account){
		"by itself": func(a *account) { a.restart(); a.wait(3 * time.Minute) },
		"when an address moves": func(a *account) {
			a.restart()
			a.moveWAN("198.51.100.2")
			a.wantZonesAt("198.51.100.2", 1)
		},
		"and is not made in a single run": func(a *account) { a.controller = a.newController(); a.controller.Once(a.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			inAccount(t, manyZones, func(a *account) {
				a.land(estateOf(a.zones, func(zone record.Name) string {
					if zone == a.zones[manyZones-1] {
						return "{name: www, type: A, from: wan}"
					}
					return everywhereAt("192.0.2.1")(zone)
				}))
				a.land(files{"b": "zones: {}"}) // so that the start has no merge to apply
				a.stop()
				some := func(zone record.Name) bool { return zone >= a.zones[manyZones-working] }
				a.grant(some, some)
				test(a)
				a.wantRefusedZones(manyZones - working)
			})
		})
	}
}

func TestRefusedZonesDelayNoOthers(t *testing.T) {
	const working = 10
	inAccount(t, manyZones, func(a *account) {
		some := func(zone record.Name) bool { return zone >= a.zones[manyZones-working] }
		a.grant(some, some)
		a.wait(6 * time.Minute)
		a.wantFew(a.refusals, 10)
		a.wantRefusedZones(manyZones - working)

		a.land(estateOf(a.zones, everywhereAt("192.0.2.2")))
		a.wantZonesAt("192.0.2.2", working)

		// Even after a start, a deletion waits for no listing of the team's refused zones. Drift is mended at the next resync.
		a.restart()
		last := a.zones[manyZones-1]
		a.land(estateOf(a.zones, func(zone record.Name) string {
			if zone == last {
				return ""
			}
			return everywhereAt("192.0.2.2")(zone)
		}))
		a.wantZonesAt("192.0.2.2", working-1)
		drifted := a.zones[manyZones-2]
		a.p.memory.Delete(drifted, record.Key{Name: "www." + drifted, Type: record.A})
		a.wait(5 * time.Minute)
		a.wantZonesAt("192.0.2.2", working-1)

		// The credential expires, and the next has the same rights.
		a.grant(nowhere, nowhere)
		a.wait(10 * time.Minute)
		a.wantRefusedZones(manyZones)
		a.grant(some, some)
		a.wait(time.Minute + time.Second)
		a.wantRefusedZones(manyZones - working)
		a.wait(time.Minute)
		a.wantFew(a.refusals, 10)
	})
}

func TestEachRefusedZoneHasItsTurn(t *testing.T) {
	const inForce = 20
	inAccount(t, inForce, func(a *account) {
		a.grant(nowhere, nowhere)
		a.wait(10 * time.Minute)
		one := func(zone record.Name) bool { return zone == a.zones[7] }
		a.grant(one, one)
		a.wait(inForce * time.Minute / 2)
		a.wantRefusedZones(inForce - 1)
	})
}

func TestRefusedZoneWithABusySourceHasItsTurn(t *testing.T) {
	const inForce = 8
	inAccount(t, inForce, func(a *account) {
		busy := func(zone record.Name) bool { return zone == a.zones[3] }
		a.land(estateOf(a.zones[:inForce], func(zone record.Name) string {
			if busy(zone) {
				return "{name: www, type: A, from: wan}"
			}
			return everywhereAt("192.0.2.1")(zone)
		}))
		a.grant(func(zone record.Name) bool { return !busy(zone) }, everywhere)
		a.wait(6 * time.Minute) // so that it is not the one that was refused last
		a.grant(nowhere, nowhere)
		a.wait(10 * time.Minute)
		a.grant(busy, busy)
		a.keepBusy()
		a.wantRefusedZones(inForce - 1)
	})
}

func TestCredentialThatMayReadAgainListsEveryZone(t *testing.T) {
	inAccount(t, manyZones, func(a *account) {
		a.grant(nowhere, nowhere)
		a.land(estateOf(a.zones, everywhereAt("192.0.2.2")))
		a.wait(10 * time.Minute)
		a.grant(everywhere, nowhere)
		before := a.p.writes.count()
		a.wait(time.Minute)
		if tried := a.p.writes.count() - before; tried < manyZones {
			a.Errorf("%d zones were read and then written", tried)
		}
		a.wait(time.Minute)
		a.wantFew(a.calls, 10)
	})
}

func TestMovingAddressCostsNoReadOfRefusedZones(t *testing.T) {
	inAccount(t, manyZones, func(a *account) {
		a.land(estateOf(a.zones, func(record.Name) string { return "{name: www, type: A, from: wan}" }))
		a.wantZonesAt("198.51.100.1", manyZones)
		a.grant(nowhere, nowhere)
		a.wait(6 * time.Minute)
		a.sources.setWAN("198.51.100.2")
		a.wantFew(a.calls, 5)
		a.wantRefusedZones(manyZones)
		a.grant(everywhere, everywhere)
		a.wait(time.Minute)
		a.wantZonesAt("198.51.100.2", manyZones)
	})
}

func TestTeamLimitOutlastsARefusedCredential(t *testing.T) {
	inAccount(t, manyZones, func(a *account) {
		a.grant(nowhere, nowhere)
		a.land(files{"a": "zones: {}"})
		a.wait(10 * time.Minute)
		a.grant(everywhere, everywhere)
		a.wait(10 * time.Minute)
		a.wantZonesAt("192.0.2.1", manyZones)
		if held := a.controller.Status().Teams[0].Held; held != manyZones {
			a.Errorf("%d deletions are held", held)
		}
	})
}

func TestPullRequestWithManyRefusedZones(t *testing.T) {
	inAccount(t, 1, func(a *account) {
		a.grant(func(zone record.Name) bool { return zone == a.zones[0] }, everywhere)
		number := a.review(estateOf(a.zones, everywhereAt("192.0.2.1")))
		a.wantFew(a.refusals, 4)
		if comment := last(a.written(number)); !strings.Contains(comment, "credential refused") {
			a.Errorf("the comment does not show the refusal:\n%.2000s", comment)
		}
		a.grant(everywhere, everywhere)
		// A plan reads its zones at the same time, so those that it reads before the probe has answered need the next plan.
		a.wait(2*time.Minute + time.Second)
		if comment := last(a.written(number)); strings.Contains(comment, "credential refused") {
			a.Errorf("the comment still shows the refusal:\n%.2000s", comment)
		}
	})
}
