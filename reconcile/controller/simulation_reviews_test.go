package controller_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zonegate/zonegate/zones/record"
)

// This simulation merges pull requests that the right people, the wrong people or nobody approved, some of which name their own
// reviewers. It pushes directly, also between an approval and its merge. Meanwhile Git and the forge fail, teams are hidden, and
// new pods start. Half of the schedules delete reviews, and the others lose the state or restore an old one. After each step
// it checks that no address is live that was not approved. At the end, exactly the newest approved ones must be.

// reviewedFiles has the part of each team file. Each file declares one name, and each version of it has an address of its own.
var reviewedFiles = map[string]string{"a": "a", "a/x": "a", "b": "b", "b/x": "b"}

type reviewRun struct {
	*reviewWorld
	random *rand.Rand
	// inForce holds the files as last approved, and allowed all the versions that ever were.
	inForce  files
	allowed  []string
	versions int
	merged   []int
	oldState []byte
	trace    []string
}

func TestSimulationOfReviews(t *testing.T) {
	reads := countPartialReads(t)
	for seed := *firstSeed; seed < *firstSeed+uint64(max(*schedules/8, 1)) && !t.Failed(); seed++ {
		inReviewWorld(t, func(w *reviewWorld) {
			r := &reviewRun{reviewWorld: w, random: rand.New(rand.NewPCG(seed, 0)), trace: []string{fmt.Sprint("seed ", seed)}}
			reads.offer(w.world, seed)
			r.restart()
			r.inForce = r.atTip()
			r.allowed = slices.Collect(maps.Values(r.inForce))
			for range 30 {
				r.step(seed%2 == 0)
				r.wait([]time.Duration{0, 0, time.Second, 40 * time.Second}[r.random.IntN(4)])
				r.checkStep()
			}
			r.mend()
			r.wait(10 * time.Minute)
			if got, want := r.live(), declaredIn(r.inForce); !maps.Equal(got, want) {
				r.fail("in the end, want %v", want)
			}
		})
	}
}

func (r *reviewRun) note(format string, args ...any) {
	r.trace = append(r.trace, fmt.Sprintf(format, args...))
}

func (r *reviewRun) atTip() (tip files) {
	r.locked(func() { tip = r.commits[r.tip].files })
	return tip
}

func (r *reviewRun) step(deletesReviews bool) {
	links := map[string]*link{"git": &r.git, "forge": &r.forge, "reviews": &r.host.reviews, "teams": &r.host.teams}
	switch choice := r.random.IntN(14); {
	case choice < 6:
		r.mergeOne()
	case choice == 6:
		r.pushOne(nil)
	case choice == 7:
		name := slices.Sorted(maps.Keys(links))[r.random.IntN(len(links))]
		links[name].set(down)
		r.note("%s is down", name)
	case choice == 8:
		r.hideTeams(true)
		r.note("teams are hidden")
	case choice < 11:
		r.mend()
	case choice == 11:
		r.note("restart")
		r.stop()
		r.oldState = r.store.data
		r.restart()
	case deletesReviews:
		// A review that goes before anyone could read it is no approval, so the forge answers first. Teams may stay hidden.
		for _, l := range links {
			l.set(up)
		}
		r.wait(time.Minute)
		for _, number := range r.merged {
			r.setApprovers(number)
		}
		r.note("all is up, and the reviews are deleted")
	case choice == 12:
		r.note("the state is lost")
		r.loseState()
	default:
		r.note("the state of the last restart is restored")
		r.stop()
		r.store.data = r.oldState
		r.restart()
	}
}

func (r *reviewRun) mend() {
	for _, l := range []*link{&r.git, &r.forge, &r.host.reviews, &r.host.teams} {
		l.set(up)
	}
	r.hideTeams(false)
	r.note("all is mended")
}

// edit changes one file that except lacks. The policy makes bob a reviewer of team a, or ends that.
func (r *reviewRun) edit(except files) files {
	stems := slices.DeleteFunc(append(slices.Sorted(maps.Keys(reviewedFiles)), "_policy"), func(stem string) bool { return except[stem] != "" })
	stem := stems[r.random.IntN(len(stems))]
	r.versions++
	if stem == "_policy" {
		reviewer := []string{"@o/a", "@bob"}[r.random.IntN(2)]
		return files{stem: fmt.Sprintf("# %d\n%s", r.versions, strings.Replace(reviewedPolicy, "@o/a", reviewer, 1))}
	}
	name := "www"
	if strings.Contains(stem, "/") {
		name = "x"
	}
	return files{stem: strings.Replace(zoneFile(reviewedFiles[stem]+".com", name), "192.0.2.1", fmt.Sprint("192.0.2.", 10+r.versions), 1)}
}

func partOfStem(stem string) string { return strings.Split(stem, "/")[0] }

func (r *reviewRun) pushOne(except files) (part string) {
	edit := r.edit(except)
	r.push(edit)
	r.note("push %q", edit)
	return partOfStem(slices.Collect(maps.Keys(edit))[0])
}

func (r *reviewRun) mergeOne() {
	edit := r.edit(nil)
	if r.random.IntN(2) == 0 {
		edit = edit.with(r.edit(edit))
	}
	approvers := slices.DeleteFunc([]string{"alice", "bob", "root"}, func(string) bool { return r.random.IntN(3) > 0 })
	number := r.propose(edit, false)
	r.setApprovers(number, approvers...)
	if r.random.IntN(2) == 0 {
		r.notify()
	}
	slipped := ""
	if r.random.IntN(6) == 0 {
		slipped = r.pushOne(edit)
	}
	r.accept(number)
	r.merged = append(r.merged, number)
	r.note("merge #%d, approved by %v: %q", number, approvers, edit)

	reviewer := map[string]string{"a": "alice", "b": "bob", "_policy": "root"}
	if !strings.Contains(r.inForce["_policy"], "@o/a") {
		reviewer["a"] = "bob"
	}
	for changed := range edit {
		part := partOfStem(changed)
		if part == slipped || !slices.Contains(approvers, "root") && !slices.Contains(approvers, reviewer[part]) {
			continue
		}
		for stem, text := range r.atTip() {
			if partOfStem(stem) == part {
				r.inForce, r.allowed = r.inForce.with(files{stem: text}), append(r.allowed, text)
			}
		}
	}
	if r.random.IntN(2) == 0 {
		r.controller.Wake()
	}
}

// declaredIn returns the address of each name.
func declaredIn(version files) map[record.Name]string {
	declared := map[record.Name]string{}
	for stem, team := range reviewedFiles {
		var name, address string
		fields := strings.NewReplacer(",", "", "}", " ").Replace(version[stem])
		if n, _ := fmt.Sscanf(fields, "zones: {"+team+".com: {records: [{name: %s type: A value: %s", &name, &address); n == 2 {
			declared[record.Name(name+"."+team+".com")] = address
		}
	}
	return declared
}

func (r *reviewRun) live() map[record.Name]string {
	live := map[record.Name]string{}
	for _, set := range slices.Concat(r.p.memory.Sets("a.com"), r.q.memory.Sets("b.com")) {
		if set.Type == record.A {
			live[set.Name] = set.Values[0]
		}
	}
	return live
}

func (r *reviewRun) checkStep() {
	for name, address := range r.live() {
		if !slices.ContainsFunc(r.allowed, func(text string) bool { return strings.Contains(text, address+"}") }) {
			r.fail("%s has %s, which nobody with the right has approved", name, address)
		}
	}
}

func (r *reviewRun) fail(format string, args ...any) {
	r.Helper()
	r.Fatalf("%s\n%s\nlive: %v\n%v", strings.Join(r.trace, "\n"), fmt.Sprintf(format, args...), r.live(), r.controller.Status().Problems)
}
