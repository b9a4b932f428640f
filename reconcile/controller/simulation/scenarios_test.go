package simulation

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile/internal/partialtest"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/providertest"
	"github.com/zonegate/zonegate/report/metrics"
	"github.com/zonegate/zonegate/zones/record"
)

// A scenario is a short schedule, written out, for a fault that only a rare seed finds. The same rules judge it.

// scenario has one provider, without transactions. team-a discovers, and has four records in the first zone. team-b has none.
type scenario struct {
	*world
	target  *target
	records []*host
}

var scenarios = map[string]func(s scenario){
	"new sets do not dilute deletions that wait for the cluster": func(s scenario) {
		s.setCondition(clusterAPI, down)
		s.mergeNow(s.replaceAll())
		s.setCondition(clusterAPI, up)
		s.wantHeld(4)
	},
	"new sets do not dilute the deletions of a mended file": func(s scenario) {
		s.mergeNow(func(e *estate) { e.teams["team-a"] = team{discovers: true, broken: true} })
		s.wantVerdict(s.mergeNow(both(mend, s.replaceAll())), gitsync.Pending)
		s.wantHeld(4)
	},
	"new sets do not dilute deletions that an old state takes for lost objects": func(s scenario) {
		s.store.backups = []backup{s.store.backUp()}
		unknown := s.declareNew(6)
		s.setCondition(gitHost, down)
		s.restart(true, true, restored)
		s.wait(notice)
		s.land(remove(unknown))
		s.setCondition(gitHost, up)
		s.declareNew(6)
		s.wantHeld(6)
	},
	"sets that an old state lacks do not dilute the deletions of a mended file": func(s scenario) {
		s.store.backups = []backup{s.store.backUp()}
		s.mergeNow(s.replaceAll())
		s.stop(true)
		s.land(func(e *estate) { e.teams["team-a"] = team{discovers: true, broken: true} })
		s.resume(true, restored)
		s.wait(notice)
		s.mergeNow(mend)
		s.wantHeld(4)
	},
	"discovered sets do not dilute a hold whose state is lost": func(s scenario) {
		s.mergeNow(remove(s.records))
		for range 6 {
			s.newObject("a", s.target.zone, false)
		}
		s.cluster.publish()
		s.wait(notice)
		s.restart(true, true, lost)
		s.wantHeld(4)
	},
	"a hold that could not be saved is made again": func(s scenario) {
		s.setCondition(stateStore, down)
		s.mergeNow(s.replaceAll())
		s.mergeNow(s.addRecords())
		s.restart(true, true, kept)
		s.wait(notice)
		s.calmDown()
		s.wantHeld(4)
	},
	"a hold of two merges outlasts its state": func(s scenario) {
		s.setCondition("p", down)
		s.mergeNow(remove(s.records[:2]))
		s.mergeNow(remove(s.records[2:]))
		s.calmDown()
		s.restart(true, true, lost)
		s.wantHeld(4)
	},
	"with no state, a result covers the whole of a rebase merge": func(s scenario) {
		s.stop(false)
		p := s.propose(remove(s.records), false)
		s.accept(p, rebaseDraft)
		s.resume(true, lost)
		s.wantVerdict(p, gitsync.Pending)
	},
	"a new pod does not go back to a merge of the same second": func(s scenario) {
		s.land(s.addRecords())
		s.mergeNow(s.changeAll())
		s.unwind(1, false)
		s.restart(false, true, kept)
		s.wait(time.Minute)
		if s.process.newestInForce() != s.merges[2] {
			s.violate("the dropped merge is no longer in force")
		}
	},
	"an old state does not bring a record back while the cluster is down": func(s scenario) {
		s.store.backups = []backup{s.store.backUp()}
		s.mergeNow(remove(s.records[:1]))
		s.setCondition(forgeAPI, down)
		s.setCondition(clusterAPI, down)
		s.restart(true, true, restored)
		s.wait(time.Minute)
	},
	"an old state does not undo a change of source while the cluster is down": func(s scenario) {
		s.mergeNow(declare(map[*host]declaration{s.records[0]: {datum: s.newAddress()}}))
		s.store.backups = []backup{s.store.backUp()}
		s.mergeNow(declare(map[*host]declaration{s.records[0]: {from: fromEdge}}))
		s.setCondition(forgeAPI, down)
		s.setCondition(clusterAPI, down)
		s.restart(true, true, restored)
		s.wait(time.Minute)
	},
	"an old state does not let a direct push delete": func(s scenario) {
		s.store.backups = []backup{s.store.backUp()}
		added := s.newHost("r", "b", s.target.zone)
		s.mergeNow(declare(map[*host]declaration{added: {datum: s.newAddress()}}))
		s.push(both(remove([]*host{added}), s.changeAll()))
		s.setCondition(forgeAPI, down)
		s.restart(true, true, restored)
		s.wait(time.Minute)
		if !s.target.owns(added) {
			s.violate("%s is deleted", added)
		}
	},
	"an old state does not replace a result": func(s scenario) {
		s.store.backups = []backup{s.store.backUp()}
		p := s.mergeNow(s.changeAll())
		told := p.comment
		s.setCondition(forgeAPI, down)
		s.restart(true, true, restored)
		s.wait(notice)
		s.calmDown()
		if p.comment != told {
			s.violate("the result was\n%s\nand is now\n%s", told, p.comment)
		}
	},
	"an id in a file that cannot be read approves nothing": func(s scenario) {
		s.mergeNow(func(e *estate) { e.holders[spare] = "team-a"; delete(e.holders, "a") })
		s.mergeNow(func(e *estate) { e.teams["team-a"] = team{broken: true} })
		approval := s.heldNow()[0]
		approval.file = "team-a"
		other := declare(map[*host]declaration{s.newHost("r", "b", s.target.zone): {datum: s.newAddress()}})
		s.wantVerdict(s.mergeNow(both(addApprovals(approval), other)), gitsync.Success)
		s.wantHeld(4)
	},
	"an approval that matches during an outdated pass waits for the next": func(s scenario) {
		s.mergeNow(both(remove(s.records), func(e *estate) { e.teams["team-a"] = team{} }))
		approval := s.heldNow()[0]
		approval.file, s.target.dns.latency = "", 1500*time.Millisecond
		slowWrite := declare(map[*host]declaration{s.newHost("r", "b", s.target.zone): {datum: s.newAddress()}})
		p := s.mergeNow(both(addApprovals(approval), slowWrite))
		s.mergeNow(func(e *estate) { delete(e.teams, "team-a"); delete(e.holders, "a") })
		s.wantVerdict(p, gitsync.Success)
	},
	"an approval is no success while its provider is down": func(s scenario) {
		s.mergeNow(remove(s.records))
		approvals := s.heldNow()
		s.setCondition("p", down)
		s.restart(false, false, kept)
		p := s.mergeNow(addApprovals(approvals...))
		s.wantVerdict(p, "")
		s.calmDown()
		s.wantVerdict(p, gitsync.Success)
	},
	"an approval is no success while the cluster is down": func(s scenario) {
		s.mergeNow(remove(s.records))
		approvals := s.heldNow()
		s.setCondition(clusterAPI, down)
		s.wait(notice)
		s.wantVerdict(s.mergeNow(addApprovals(approvals...)), gitsync.Pending)
	},
	"an approval that a restart cut short is no success": func(s scenario) {
		s.mergeNow(remove(s.records))
		s.target.dns.latency = 1500 * time.Millisecond
		approval := s.heldNow()[0]
		approval.file = ""
		p := s.mergeNow(addApprovals(approval))
		s.restart(true, true, kept)
		s.wantVerdict(p, gitsync.Pending)
	},
	"a merge is no success if a later one breaks its file first": func(s scenario) {
		s.setCondition("p", down)
		p := s.mergeNow(s.changeAll())
		s.mergeNow(func(e *estate) { e.teams["team-a"] = team{broken: true} })
		s.calmDown()
		s.wantVerdict(p, gitsync.Pending)
	},
	"a merge is no success if its names pass to a team whose file is broken": func(s scenario) {
		s.setCondition("p", down)
		p := s.mergeNow(s.changeAll())
		s.mergeNow(func(e *estate) { e.holders[spare], e.holders["a"] = "team-a", "team-b"; dropRecords(e, "a") })
		s.mergeNow(func(e *estate) { e.teams["team-b"] = team{broken: true} })
		s.restart(false, true, kept)
		s.calmDown()
		s.wantVerdict(p, gitsync.Pending)
	},
	"moving objects do not put off the resync": func(s scenario) {
		s.newObject("a", s.target.zone, false)
		s.cluster.publish()
		s.probeResync()
		if s.counts["probe: resync"] == 0 {
			s.violate("the probe found nothing to do")
		}
	},
	"a whole listing that lags behind a read by name does not hide a new set": func(s scenario) {
		s.target.dns.lag, s.target.dns.obliging = 10*time.Second, true
		s.target.dns.prompt = partialtest.Names
		added := s.newHost("r", "b", s.target.zone)
		s.mergeNow(declare(map[*host]declaration{added: {datum: s.newAddress()}}))
		s.mergeNow(remove([]*host{added, s.records[0]}))
		s.wait(time.Minute)
		if s.target.live(added).exists() {
			s.violate("%s is left", added)
		}
	},
	"a held set that the read-back finds changed gets its new plan id": func(s scenario) {
		s.target.dns.latency = time.Second
		s.mergeNow(s.replaceAll())
		s.target.meddle(s.records[0], s.newAddress(), nobody)
		s.probeUnmatched()
	},
	"a listing that lags does not cost a set its mark": func(s scenario) {
		s.target.dns.latency, s.target.dns.lag = 1500*time.Millisecond, 2*time.Second
		added := s.newHost("r", "b", s.target.zone)
		s.mergeNow(declare(map[*host]declaration{added: {datum: s.newAddress()}}))
		s.mergeNow(remove([]*host{added}))
		s.wait(time.Minute)
	},
	"a new grant's deletions are those of the team above it": func(s scenario) {
		s.mergeNow(func(e *estate) { e.holders[apex] = "team-a"; delete(e.holders, "a") })
		s.mergeNow(func(e *estate) { e.holders["a"] = "team-b"; dropRecords(e, "a") })
		s.wantHeld(4)
		s.wantShownUnder(s.records[0], "team-a")
	},
	"a grant that comes back keeps its team": func(s scenario) {
		s.mergeNow(func(e *estate) { e.holders[spare], e.holders["a"] = "team-a", "team-b"; dropRecords(e, "a") })
		s.mergeNow(func(e *estate) { e.holders["a"] = "team-a" })
		s.wantHeld(4)
		s.wantShownUnder(s.records[0], "team-a")
	},
	"a set of a grant's new holder is not shown under the former": func(s scenario) {
		s.mergeNow(func(e *estate) { e.holders[spare], e.holders["a"] = "team-a", "team-b"; dropRecords(e, "a") })
		records := map[*host]declaration{}
		for range 3 {
			records[s.newHost("r", "a", s.target.zone)] = declaration{datum: s.newAddress()}
		}
		s.mergeNow(declare(records))
		added := s.tip.estate.hosts(anyHost)
		s.mergeNow(remove(added))
		s.wantHeld(7)
		s.wantShownUnder(added[0], "team-b")
	},
}

func TestScenarios(t *testing.T) {
	for name, steps := range scenarios {
		t.Run(name, func(t *testing.T) { play(t, []*zone{plainZone("z0.com")}, steps) })
	}
}

func TestTeamLimitWaitsForAZoneWhoseFirstReadsFail(t *testing.T) {
	other := plainZone("z1.com")
	play(t, []*zone{plainZone("z0.com"), other}, func(s scenario) {
		records := map[*host]declaration{}
		for range 4 {
			records[s.newHost("r", "a", other)] = declaration{datum: s.newAddress()}
		}
		s.mergeNow(both(declare(records), func(e *estate) { e.teams["team-a"] = team{maxDeletes: 3} }))
		twoOfEachZone := s.tip.estate.hosts(anyHost)[2:6]
		s.mergeNow(remove(twoOfEachZone))
		s.mergeNow(declare(map[*host]declaration{s.newHost("r", "b", other): {datum: s.newAddress()}}))
		s.wantHeld(4)
		s.targets[1].refusesReads = 2
		s.restart(true, true, lost)
		s.wantHeld(4)
	})
}

func TestApprovalIsNoSuccessWhileItsDeletionsAwaitTheCount(t *testing.T) {
	play(t, []*zone{plainZone("z0.com"), plainZone("z1.com")}, func(s scenario) {
		s.mergeNow(both(remove(s.records), func(e *estate) { e.teams["team-a"] = team{} }))
		approval := s.heldNow()[0]
		s.stop(false)
		// The id comes to match nothing, and the two sets that are left are judged afresh.
		for _, h := range s.records[2:] {
			s.target.meddle(h, absent, nobody)
		}
		p := s.propose(addApprovals(approval), false)
		s.accept(p, squash)
		s.targets[1].refusesReads = 1
		s.resume(false, kept)
		s.wantVerdict(p, gitsync.Success)
	})
}

func TestExclusiveZoneKeepsTheTeamOfANameThatNobodyHoldsForAWhile(t *testing.T) {
	z := plainZone("z0.com")
	z.exclusive = true
	play(t, []*zone{z}, func(s scenario) {
		s.mergeNow(func(e *estate) { e.holders[spare] = "team-a"; e.teams["team-a"] = team{} })
		s.mergeNow(func(e *estate) { dropRecords(e, "a"); delete(e.holders, "a") })
		s.wait(time.Minute)
		s.mergeNow(func(e *estate) { e.holders["a"] = "team-b" })
		s.wantHeld(4)
		s.wantShownUnder(s.records[0], "team-a")
	})
}

// play runs the steps once for each way in which a provider can be read.
func play(t *testing.T, zones []*zone, steps func(scenario)) {
	for _, cheapest := range partialtest.Cheapest {
		synctest.Test(t, func(t *testing.T) {
			s := newScenario(zones, cheapest)
			s.whileRunning(func() { steps(s) })
			if s.violation != "" {
				t.Fatalf("%s\nwith a %s: %s", s.traceText(), cheapest, s.violation)
			}
		})
	}
}

func plainZone(name record.Name) *zone {
	return &zone{name: name, providers: []string{"p"}, maxDeletes: 10}
}

func newScenario(zones []*zone, cheapest partialtest.Request) scenario {
	w := emptyWorld(1, map[string]int{}, metrics.New())
	w.deleteAfter, w.zones, w.labels = 30*time.Second, zones, []string{"a", "b"}
	w.dns["p"] = &dns{world: w, name: "p", targets: map[record.Name]*target{}, memory: providertest.NewMemory(provider.Limits{})}
	w.dns["p"].offer(cheapest)
	for _, z := range zones {
		w.addTargets(z, shape{})
	}
	s := scenario{world: w, target: w.targets[0]}
	for range 4 {
		s.records = append(s.records, w.newHost("r", "a", zones[0]))
	}
	w.mergeFirst(both(s.changeAll(), func(e *estate) {
		e.teams = map[string]team{"team-a": {discovers: true}, "team-b": {}}
		e.holders = map[string]string{"a": "team-a", "b": "team-b"}
	}))
	return s
}

// changeAll gives each of the four records a new address.
func (s scenario) changeAll() edit {
	records := map[*host]declaration{}
	for _, h := range s.records {
		records[h] = declaration{datum: s.newAddress()}
	}
	return declare(records)
}

// declareNew merges n new records of team-a.
func (s scenario) declareNew(n int) (hosts []*host) {
	records := map[*host]declaration{}
	for range n {
		h := s.newHost("r", "a", s.target.zone)
		hosts, records[h] = append(hosts, h), declaration{datum: s.newAddress()}
	}
	s.mergeNow(declare(records))
	return hosts
}

func (s scenario) mergeNow(change edit) *pull {
	p := s.propose(change, false)
	s.accept(p, squash)
	s.notify()
	return p
}

func (s scenario) wantHeld(want int) {
	s.wait(2 * s.deleteAfter)
	if changes := s.process.status.Changes; len(changes) != want {
		s.violate("%d changes are held, want %d", len(changes), want)
	}
}

func (s scenario) wantShownUnder(h *host, team string) {
	for _, change := range s.process.status.Changes {
		if change.Name == h.name && change.Team != team {
			s.violate("%s is shown under %s, want %s", h, change.Team, team)
		}
	}
}

func (s scenario) wantVerdict(p *pull, want gitsync.Verdict) {
	s.wait(15 * time.Second)
	if got := s.verdicts[p.end.Hash]; got.Verdict != want {
		s.violate("#%d has the result %v, want %q: %s", p.Number, got, want, strings.TrimSpace(p.comment))
	}
}
