package controller_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zonegate/zonegate/gitsync"
	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/zones/record"
)

// This simulation pins, retypes and unpins the names of a zone that is shared at one provider and exclusive at another, and
// freezes it, among merges, WAN moves, hand edits, approvals, failed writes, Git outages and restarts. It checks each write of the
// controller's: none is at a pinned name, and during a freeze each updates the record that follows the WAN, or was approved in
// the policy. It also checks that a pull request fails if it would be frozen, that a green result is live, and that once pins
// and the freeze have ended, with no commit, the zone is as declared and no pin is left.

var outageHosts = []string{"h0", "h1", "h2", "home"}

type outageRun struct {
	*world
	random *rand.Rand
	// declared has each host's answer as "TYPE value". That of home is the WAN's.
	declared        map[string]string
	teamID, adminID string
	values          int
	gitDown         bool
	// unverified is true if the controller has started since Git went down.
	unverified bool
	trace      []string

	// mu guards what the providers' hooks use.
	mu          sync.Mutex
	pinnedUntil map[string]time.Time
	unpinnedAt  map[string]time.Time
	frozenUntil time.Time
	// released holds the hosts whose frozen changes the policy has approved.
	released map[string]bool
	byHand   bool
	breaches []string
}

func TestSimulationOfPinsAndTheFreeze(t *testing.T) {
	reads := countPartialReads(t)
	for seed := *firstSeed; seed < *firstSeed+uint64(*schedules/12) && !t.Failed(); seed++ {
		inWorld(t, func(w *world) {
			r := &outageRun{
				world: w, random: rand.New(rand.NewPCG(seed, 0)), trace: []string{fmt.Sprint("seed ", seed)},
				declared:    map[string]string{"h0": "A 192.0.2.1", "home": "A 198.51.100.1"},
				pinnedUntil: map[string]time.Time{}, unpinnedAt: map[string]time.Time{}, released: map[string]bool{},
			}
			w.q.memory.Put("a.com")
			reads.offer(w, seed)
			r.restart()
			r.land(r.files())
			w.p.memory.BeforeWrite, w.q.memory.BeforeWrite = r.checkWrite, r.checkWrite
			for range 30 {
				r.step()
				r.wait([]time.Duration{time.Second, 20 * time.Second, 3 * time.Minute}[r.random.IntN(3)])
				r.checkBreaches()
			}
			r.checkEnd()
		})
	}
}

func (r *outageRun) files() files {
	records := []string{"{name: home, from: wan}"}
	for _, host := range outageHosts[:3] {
		if typ, value, ok := strings.Cut(r.declared[host], " "); ok {
			records = append(records, fmt.Sprintf("{name: %s, type: %s, value: %s}", host, typ, value))
		}
	}
	// The fixed records keep the deletions below half, so that the guard holds none.
	for i := range 6 {
		records = append(records, fmt.Sprintf("{name: fixed%d, type: TXT, value: x}", i))
	}
	policy := fmt.Sprintf("approve: [%s]\nzones: {a.com: {providers: [p, q], ownership: {p: shared, q: exclusive}}, b.com: {providers: q}}\n"+
		"teams: {a: {names: a.com}, b: {names: b.com}}\n", r.adminID)
	if !r.frozenUntil.IsZero() {
		policy += fmt.Sprintf("freeze: {until: %s, reason: sale}\n", r.frozenUntil.UTC().Format(time.RFC3339))
	}
	return files{"_policy": policy, "a": fmt.Sprintf("approve: [%s]\nzones: {a.com: {records: [%s]}}\n", r.teamID, strings.Join(records, ", "))}
}

func (r *outageRun) update(do func()) { r.mu.Lock(); defer r.mu.Unlock(); do() }

func (r *outageRun) note(format string, args ...any) {
	r.trace = append(r.trace, time.Now().UTC().Format("15:04:05 ")+fmt.Sprintf(format, args...))
}

func (r *outageRun) providers() map[string]*dns { return map[string]*dns{"p": r.p, "q": r.q} }

func (r *outageRun) step() {
	host := outageHosts[r.random.IntN(len(outageHosts))]
	switch n := r.random.IntN(24); {
	case n < 5:
		r.pin(host)
	case n < 6:
		r.unpin(host)
	case n < 8:
		r.moveWAN()
	case n < 10:
		r.note("restart")
		r.restart()
		r.unverified = r.gitDown
	case n < 11:
		r.note("writes fail for a minute")
		r.p.writes.set(down)
		r.wait(time.Minute)
		r.p.writes.set(up)
	case n < 13:
		r.setGitDown(!r.gitDown)
	case n < 14:
		r.editByHand(host)
	case r.gitDown:
	case n < 16:
		r.freeze()
	case n < 19:
		r.approve(n == 16)
	case host != "home":
		r.mergeChange(host)
	}
}

func (r *outageRun) setGitDown(isDown bool) {
	r.note("Git is down: %v", isDown)
	r.gitDown, r.unverified = isDown, false
	r.git.set(map[bool]condition{true: down, false: up}[isDown])
	r.notify()
}

// newAnswer returns an A or a CNAME that has not been used.
func (r *outageRun) newAnswer() string {
	r.values++
	if r.random.IntN(3) == 0 {
		return fmt.Sprintf("CNAME t%d.example.net.", r.values)
	}
	return fmt.Sprint("A 203.0.113.", r.values)
}

func answerSet(host, answer string) *record.Set {
	typ, value, _ := strings.Cut(answer, " ")
	return new(record.NewSet(record.Name(host+".a.com"), record.Type(typ), 300, value))
}

// answerAt returns "" for a host with no set.
func answerAt(at *dns, host string) string {
	var answers []string
	for _, set := range at.memory.Sets("a.com") {
		if set.Name.Relative("a.com") == host {
			answers = append(answers, string(set.Type)+" "+strings.Join(set.Values, ","))
		}
	}
	return strings.Join(answers, " and ")
}

// asOperator runs a command of the operator's at each provider.
func (r *outageRun) asOperator(command func(reconcile.Target, provider.Provider, []record.Set) error) {
	r.update(func() { r.byHand = true })
	defer r.update(func() { r.byHand = false })
	for name, at := range r.providers() {
		if err := command(reconcile.Target{Zone: "a.com", Provider: name}, at.memory, at.memory.Sets("a.com")); err != nil {
			r.fail("at %s: %v", name, err)
		}
	}
}

func (r *outageRun) pin(host string) {
	pin := reconcile.Pin{Name: record.Name(host + ".a.com"), Reason: "outage"}
	pin.Until = time.Now().Add(time.Duration(1+r.random.IntN(12)) * time.Minute).Truncate(time.Second)
	var value *record.Set
	if r.random.IntN(4) > 0 {
		value = answerSet(host, r.newAnswer())
	}
	r.note("pin %s %s to %v", host, pin, value)
	r.update(func() { r.pinnedUntil[host] = pin.Until })
	r.asOperator(func(target reconcile.Target, p provider.Provider, live []record.Set) error {
		_, err := reconcile.PinRequest{Target: target, Pin: pin, Value: value, Owner: "prod"}.Write(r.Context(), p, live)
		return err
	})
}

func (r *outageRun) unpin(host string) {
	r.note("unpin %s", host)
	r.update(func() { delete(r.pinnedUntil, host) })
	r.unpinnedAt[host] = time.Now()
	r.asOperator(func(target reconcile.Target, p provider.Provider, live []record.Set) error {
		_, err := reconcile.Unpin(r.Context(), p, target, record.Name(host+".a.com"), live)
		return err
	})
}

func (r *outageRun) editByHand(host string) {
	if strings.HasPrefix(answerAt(r.p, host), "A ") {
		r.note("edit %s by hand", host)
		r.p.memory.Put("a.com", *answerSet(host, "A 192.0.2.99"))
	}
}

// moveWAN checks that the address follows, whatever else is frozen or down.
func (r *outageRun) moveWAN() {
	r.values++
	address := fmt.Sprint("198.51.100.", r.values+1)
	r.note("the WAN moves to %s", address)
	mustFollow := !time.Now().Before(r.pinnedUntil["home"]) && strings.HasPrefix(answerAt(r.q, "home"), "A ")
	r.declared["home"] = "A " + address
	r.sources.setWAN(address)
	r.wait(6 * time.Minute)
	if mustFollow && answerAt(r.q, "home") != r.declared["home"] {
		r.fail("home has not followed the WAN")
	}
}

func (r *outageRun) frozenFor(d time.Duration) bool { return time.Now().Add(d).Before(r.frozenUntil) }

func (r *outageRun) freeze() {
	if r.frozenFor(0) {
		return
	}
	until := time.Now().Add(time.Duration(3+r.random.IntN(20)) * time.Minute).Truncate(time.Second)
	r.note("freeze until %s", until.UTC())
	r.update(func() { r.frozenUntil, r.released, r.adminID = until, map[string]bool{}, "" })
	r.accept(r.propose(r.files(), false))
	r.notify()
}

// approve lists the current plan id in the policy, which releases what is frozen, or in the team's file, which must not.
func (r *outageRun) approve(byAdmin bool) {
	r.wait(6 * time.Minute)
	id := r.controller.Status().Teams[0].PlanID
	if id == "" || !r.frozenFor(time.Minute) {
		return
	}
	r.note("approve %s; by an admin: %v", id, byAdmin)
	if !byAdmin {
		r.teamID = fmt.Sprintf("%q", id)
		r.land(r.files())
		return
	}
	r.adminID = fmt.Sprintf("%q", id)
	held := r.undone()
	r.update(func() { maps.Copy(r.released, held) })
	r.land(r.files())
	r.update(func() { clear(r.released) })
}

// undone returns the hosts that are not as declared, and not pinned.
func (r *outageRun) undone() map[string]bool {
	hosts := map[string]bool{}
	for _, host := range outageHosts {
		if !time.Now().Before(r.pinnedUntil[host]) && !r.isLive(host) {
			hosts[host] = true
		}
	}
	return hosts
}

func (r *outageRun) isLive(host string) bool {
	return answerAt(r.p, host) == r.declared[host] && answerAt(r.q, host) == r.declared[host]
}

func (r *outageRun) verdictOn(commit gitsync.Hash) (verdict gitsync.Verdict) {
	r.locked(func() { verdict = last(r.statuses[commit]).Verdict })
	return verdict
}

func (r *outageRun) mergeChange(host string) {
	answer := r.newAnswer()
	if r.declared[host] != "" && r.random.IntN(3) == 0 {
		answer = ""
	}
	r.note("merge %s as %q", host, answer)
	r.declared[host] = answer
	number := r.review(r.files())
	// A plan uses the last listing, which shows a removed pin until the next resync.
	seemsPinned := time.Since(r.pinnedUntil[host]) <= time.Minute || time.Since(r.unpinnedAt[host]) <= 6*time.Minute
	mustFail := answer != "" && r.frozenFor(time.Second) && !seemsPinned
	if verdict := r.verdictOn(r.head(number)); mustFail && verdict != gitsync.Failure {
		r.fail("the check of a frozen change is %q:\n%s", verdict, last(r.written(number)))
	}
	r.merge(number)
	var tip gitsync.Hash
	r.locked(func() { tip = r.tip })
	if r.verdictOn(tip) == gitsync.Success && !r.isLive(host) {
		r.fail("the result is green, and %s is not live:\n%s", host, last(r.written(number)))
	}
}

func (r *outageRun) checkWrite(zone record.Name, edits []provider.Edit) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, edit := range edits {
		host := edit.Key().Name.Relative(zone)
		if edit.Key().Name.Within("_zonegate." + zone) {
			_, named, _ := strings.Cut(cmp.Or(edit.Before, edit.After).Values[0], " name=")
			host, _, _ = strings.Cut(named, ".")
		}
		followsWAN := host == "home" && (edit.Before != nil && edit.After != nil || strings.HasPrefix(string(edit.Key().Name), "pin-"))
		switch now := time.Now(); {
		case r.byHand:
		case now.Before(r.pinnedUntil[host]):
			r.breaches = append(r.breaches, fmt.Sprintf("%s: %s is written while %s is pinned", now.UTC(), edit.Key(), host))
		case now.Before(r.frozenUntil) && !followsWAN && !r.released[host]:
			r.breaches = append(r.breaches, fmt.Sprintf("%s: %s is written for %s during the freeze", now.UTC(), edit.Key(), host))
		}
	}
	return nil
}

func (r *outageRun) checkBreaches() {
	var breaches []string
	r.update(func() { breaches = slices.Clone(r.breaches) })
	if len(breaches) > 0 {
		r.fail("%s", strings.Join(breaches, "\n"))
	}
}

// checkEnd lets every pin and the freeze run out. Git is mended only if the controller has never heard from it.
func (r *outageRun) checkEnd() {
	if r.unverified {
		r.setGitDown(false)
	}
	r.wait(90 * time.Minute)
	r.checkBreaches()
	if undone := r.undone(); len(undone) > 0 {
		r.fail("in the end, %v are not as in %v", undone, r.declared)
	}
	for name, at := range r.providers() {
		if slices.ContainsFunc(at.memory.Sets("a.com"), func(set record.Set) bool { return strings.HasPrefix(string(set.Name), "pin-") }) {
			r.fail("a pin is left at %s", name)
		}
	}
}

func (r *outageRun) fail(format string, args ...any) {
	r.Helper()
	var live []string
	for _, host := range outageHosts {
		live = append(live, fmt.Sprintf("%s: %q, %q", host, answerAt(r.p, host), answerAt(r.q, host)))
	}
	r.Fatalf("%s\n%s\nlive: %v\n%v", strings.Join(r.trace, "\n"), fmt.Sprintf(format, args...), live, r.controller.Status().Problems)
}
