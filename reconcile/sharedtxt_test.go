package reconcile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/zones/record"
)

// eachSharingWorld lets team b add to the TXT at the apex and at www.
func eachSharingWorld(t *testing.T, test func(w *world)) {
	eachProvider(t, func(w *world) {
		w.files["_policy"] = strings.Replace(policy(""), "names: b.e.com", "names: b.e.com, addTXT: [e.com, www.e.com]", 1)
		test(w)
	})
}

func (w *world) wantText(name record.Name, want string) {
	w.Helper()
	got := ""
	for _, set := range w.Sets(zone) {
		if set.Name == name && set.Type == record.TXT {
			got = fmt.Sprint(set.TTL, set.Values)
		}
	}
	if got != want {
		w.Errorf("%s has %q, want %q", name, got, want)
	}
}

func TestSharedTXTIsOneWriteAndAChangeForEachTeam(t *testing.T) {
	eachSharingWorld(t, func(w *world) {
		w.files["b"] = file("@ TXT vendor ttl: 5", "@ TXT same")
		plan := w.sync(file("@ TXT own ttl: 600"))
		w.want(plan, "create @ TXT; update @ TXT")
		if plan.Changes[0].Team != "a" || plan.Changes[1].Team != "b" || plan.Changes[1].At.File != "z/b.yaml" {
			w.Errorf("got %v", plan.Changes)
		}
		w.wantText(zone, "600 [own same vendor]")
		w.wantSettled()
		w.want(w.sync(file()), "update @ TXT")
		w.wantText(zone, "600 [same vendor]")
	})
}

func TestPlanIDOfAShareIgnoresOtherTeams(t *testing.T) {
	eachSharingWorld(t, func(w *world) {
		w.files["b"] = "strategy: DryRun\n" + file("@ TXT vendor")
		first := reconcile.PlanIDs(w.sync(file("@ TXT one")).Changes)["b"]
		w.wantText(zone, "300 [one]")
		w.files["a"] = "strategy: DryRun\n" + file("@ TXT two")
		approved := func(team, id string) bool { return team == "b" && id == first }
		w.apply(reconcile.ReleaseApproved([]*reconcile.Plan{w.plan()}, approved)[0])
		w.wantText(zone, "300 [one vendor]")
	})
}

func TestOnlyTheHolderAdoptsASharedTXT(t *testing.T) {
	eachSharingWorld(t, func(w *world) {
		w.Put(zone, set("@", record.TXT, "theirs"))
		w.files["b"] = file("@ TXT theirs")
		w.want(w.sync(file("@ A 192.0.2.1")), "create @ A; conflict")
		w.files["b"] = file("@ TXT vendor")
		w.want(w.sync(file()), "delete @ A; conflict")
		w.wantText(zone, "300 [theirs]")
		w.want(w.sync(file("@ TXT theirs")), "adopt @ TXT; conflict")
		w.want(w.apply(w.plan()), "update @ TXT")
		w.wantText(zone, "300 [theirs vendor]")
	})
}

func TestAdoptionKeepsTheValuesOfAContributorThatIsNotHeard(t *testing.T) {
	for _, contribution := range []string{"zones: [", file("@ TXT vendor ttl: never"), "strategy: Disabled\n" + file("@ TXT vendor")} {
		eachSharingWorld(t, func(w *world) {
			w.Put(zone, record.NewSet(zone, record.TXT, 300, "v=spf1 mx -all", "vendor"))
			w.files["b"] = contribution
			w.sync(file("@ TXT v=spf1 adopt: true"))
			w.wantText(zone, "300 [v=spf1 vendor]")
		})
	}
}

func TestUnreadableContributorDoesNotLetTheHolderAdoptOthersValues(t *testing.T) {
	eachSharingWorld(t, func(w *world) {
		w.Put(zone, record.NewSet(zone, record.TXT, 300, "own", "theirs"))
		w.files["b"] = "zones: ["
		w.sync(file("@ TXT own"))
		w.files["b"] = file()
		w.want(w.apply(w.plan()), "conflict")
		w.wantText(zone, "300 [own theirs]")
	})
}

func TestHoldersCNAMEWinsOverContributions(t *testing.T) {
	eachSharingWorld(t, func(w *world) {
		w.files["b"] = file("www TXT vendor")
		w.sync(file())
		w.files["b"] = "zones: ["
		w.want(w.sync(file("www CNAME x.net")), "conflict")
		w.files["b"] = file("www TXT vendor")
		w.want(w.apply(w.plan()), "create www CNAME; delete www TXT")
		if problems := w.estate().Problems(); len(problems) != 1 || problems[0].Team != "b" || problems[0].Code != record.CodeConflict {
			w.Errorf("got %v", problems)
		}
		w.want(w.sync(file()), "delete www CNAME; conflict")
		w.want(w.apply(w.plan()), "create www TXT")
	})
}

func TestWithdrawnGrantRemovesTheValue(t *testing.T) {
	eachSharingWorld(t, func(w *world) {
		w.files["b"] = file("@ TXT vendor")
		w.sync(file("@ TXT own"))
		w.files["_policy"] = policy("")
		w.want(w.apply(w.plan()), "update @ TXT")
		w.wantText(zone, "300 [own]")
	})
}

func TestForbiddenContributionsDoNotHoldTheHolderBack(t *testing.T) {
	for _, text := range []string{
		`type: TXT, value: v=spf1 +all`, `type: TXT, value: " V=SPF1 +all"`, `type: TXT, value: '"v=s" "pf1 +all"'`, `type: TXT, value: '"\118=spf1"'`,
		`type: TXT, value: '"x" "v=spf1"'`, `type: TXT, value: v = dmarc1; p=none`, `type: TXT, value: spf2.0/pra +all`, `type: SPF, value: v=spf1 +all`,
		`type: TXT, value: "heritage=external-dns,external-dns/owner=x"`, `type: TXT, value: x, adopt: true`, `type: CNAME, value: x.net`,
		`type: TXT, value: ` + strings.Repeat("x", 4000),
	} {
		eachSharingWorld(t, func(w *world) {
			w.sync(file("www A 192.0.2.1", "www TXT old"))
			w.files["b"] = "zones: {e.com: {records: [{name: www, " + text + "}]}}"
			if problems := w.estate().Problems(); len(problems) != 1 || problems[0].Code != record.CodeNotGranted {
				w.Errorf("%.60s: got %v", text, problems)
			}
			w.sync(file("www TXT new"))
			// With no memory, the old value may have been the contributor's, and so stays until its record is mended.
			w.wantText("www.e.com", "300 [new old]")
			if slices.ContainsFunc(w.Sets(zone), func(set record.Set) bool { return set.Type == record.A }) {
				w.Errorf("%.60s: the holder's deletion was held back", text)
			}
		})
	}
}

func TestCompareFilesShowsContributions(t *testing.T) {
	eachSharingWorld(t, func(w *world) {
		before := w.estate().Zones[zone]
		w.files["b"] = file("@ TXT vendor")
		changes := reconcile.CompareFiles(before, w.estate().Zones[zone])
		if len(changes) != 1 || changes[0].Team != "b" || !slices.Equal(changes[0].After.Values, []string{"vendor"}) {
			w.Errorf("got %v", changes)
		}
	})
}

func TestRenamedFileLosesNothingAtASharedName(t *testing.T) {
	for rename, want := range map[[2]string]string{
		{"b/two", "stray"}: "300 [one two v=spf1]",
		{"b/two", "a/two"}: "300 [one two v=spf1]",
		// Here the error is the contributor's, which then loses no value at all.
		{"a", "b/three"}: "300 [one two v=spf1 withdrawn]",
	} {
		t.Run(fmt.Sprint(rename), func(t *testing.T) {
			s := newStepper(t)
			s.files["_policy"] = strings.Replace(policy(""), "names: b.e.com", "names: b.e.com, addTXT: e.com", 1)
			s.files["b/one"], s.files["b/two"] = file("@ TXT one", "@ TXT withdrawn"), file("@ TXT two")
			s.declare(file("@ TXT v=spf1", "@ A 192.0.2.1"))

			s.files[rename[1]] = s.files[rename[0]]
			delete(s.files, rename[0])
			s.files["b/one"] = file("@ TXT one")
			for range 2 {
				s.apply(s.step())
				s.wantText(zone, want)
			}
			if !slices.ContainsFunc(s.Sets(zone), func(set record.Set) bool { return set.Type == record.A }) {
				t.Error("the holder's address was deleted")
			}
		})
	}
}

func TestWithdrawnGrantRemovesTheValueBesideAnotherContributor(t *testing.T) {
	s := newStepper(t)
	withOther := strings.Replace(policy(""), "teams: {", "teams: {c: {names: c.e.com, addTXT: e.com}, ", 1)
	s.files["_policy"] = strings.Replace(withOther, "names: b.e.com", "names: b.e.com, addTXT: e.com", 1)
	s.files["b"], s.files["c"] = file("@ TXT vendor"), file("@ TXT other")
	s.declare(file("@ TXT own"))
	s.files["_policy"] = withOther
	s.apply(s.step())
	s.wantText(zone, "300 [other own]")
}
