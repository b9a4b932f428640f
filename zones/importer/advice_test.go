package importer_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/reconcile"
	"github.com/zonegate/zonegate/render"
	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/importer"
	"github.com/zonegate/zonegate/zones/record"
)

func deletions(estate *zones.Estate, live []record.Set) []record.Key {
	desired := render.Zone(estate.Zones["example.test"], "local", render.Sources{})
	var keys []record.Key
	for _, change := range reconcile.NewPlan(reconcile.Input{Owner: "prod", Desired: desired, Live: live}).Changes {
		if change.Before != nil && change.After == nil {
			keys = append(keys, change.Before.Key())
		}
	}
	return keys
}

func noteWith(result *importer.Result, words string) string {
	for _, note := range result.Notes {
		if strings.Contains(note.Message, words) {
			return note.Message
		}
	}
	return ""
}

func TestFollowingTheAdviceDeletesNothingAndKeepsAllManaged(t *testing.T) {
	policy := func(ignore string) string {
		return "zones: {example.test: {providers: [local], ownership: exclusive, ignore: " + ignore + "}}\nteams: {ops: {names: [example.test]}}"
	}
	exclusive := loaded(t, policy("[]")).Policy
	saved := 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 3))
		sets := randomSource(random)
		live := slices.DeleteFunc(liveSets(sets), func(set record.Set) bool { return set.Key().Reserved("example.test") })
		// What the file could not say is still served, as ordinary addresses.
		for i, set := range live {
			if set.Type == record.A && set.Opaque {
				live[i] = record.LiveSet(string(set.Name), record.A, 60, []string{"192.0.2.9"}, "example.test")
			}
		}
		zone := readAsOctoDNS(t, sets, random)
		if seed%2 == 0 {
			// An imported ALIAS would replace those addresses, as it should.
			if zone = readAsBIND(t, sets, random); slices.ContainsFunc(zone.Entries, func(e importer.Entry) bool { return e.Type == record.ALIAS }) {
				continue
			}
		}
		fresh, estate := arranged(t, zone)
		if gone := deletions(estate, live); len(gone) > 0 {
			t.Fatalf("seed %d: the written policy deletes %v:\n%s", seed, gone, fresh.Policy)
		}

		result, err := importer.Arrange([]*importer.Zone{zone}, importer.Options{Policy: exclusive})
		if err != nil {
			t.Fatal(err)
		}
		before := loaded(t, policy("[]"), result.Files...)
		after := before
		if _, entries, advised := strings.Cut(noteWith(result, "is exclusive"), `"ignore": `); advised {
			after = loaded(t, policy(entries), result.Files...) // this fails if an imported set is ignored
		}
		if gone := deletions(after, live); len(gone) > 0 {
			t.Fatalf("seed %d: after the advice %v, the plan deletes %v\n%s", seed, result.Notes, gone, result.Files[0].Data)
		}
		saved += len(deletions(before, live))
	}
	if saved < 50 {
		t.Errorf("the advice saved only %d sets, so the sources test too little", saved)
	}
}

func TestAdviceOnThePolicy(t *testing.T) {
	for _, c := range []struct{ policy, added, note string }{
		{"zones: {example.test: {providers: [local]}}\nteams: {web: {names: [example.test]}}", "", "is granted to web"},
		{"zones: {example.test: {providers: [local], ownership: exclusive}}\nteams: {}", "- example.test", "make the zone shared"},
		{"zones: {test: {providers: [local]}}\nteams: {ops: {names: [test]}}", "example.test: {providers: [local]}", "out of the zone test"},
	} {
		options := importer.Options{Team: "ops", Provider: "local", Policy: loaded(t, c.policy).Policy}
		result, err := importer.Arrange([]*importer.Zone{{Name: "example.test"}}, options)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(result.Policy, c.added) || c.added == "" && result.Policy != "" || noteWith(result, c.note) == "" {
			t.Errorf("%s\ngives %q and %v", c.policy, result.Policy, result.Notes)
		}
	}
}
