package zones_test

import (
	"io/fs"
	"reflect"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

var (
	teamA = file("{name: a, type: A, value: 192.0.2.1}", "{name: www, type: TXT, value: x}", "{name: x.deep, from: service/team-a/x}")
	teamB = file("{name: '*', type: A, value: 192.0.2.2}", "{name: deep, type: NS, value: ns.example.net}", "{name: b.a, type: TXT, value: x}",
		"{name: x.sub, type: A, value: 192.0.2.3}", "{name: www, type: TXT, value: y, providers: lan}")
)

func addExample(f *testing.F, name string) {
	data, err := fs.ReadFile(zones.Examples, name)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(data))
}

func FuzzTeamFile(f *testing.F) {
	addExample(f, "team-a.yaml")
	addExample(f, "team-b.yaml")
	for _, seed := range []string{
		teamA, teamB, "", "zones: {}\n---\nzones: {}", "strategy: DryRun\napprove: [3f9a1c07d2b4]\r\nzones:\r\n  example.com: [",
		file("&r {name: A.example.com., type: MX, values: [10 m, '20 @'], ttl: 1h}", "{<<: *r, name: bücher.a}", "{<<: [*r], name: '*.a'}"),
		file("{name: a, type: DNAME, value: x.net}", "{name: x.a, type: CNAME, value: a}", "{name: old.a, from: wan}", "{name: x._zonegate, type: TXT, value: x}"),
		file("name: a\n        type: TXT\n        value: |\n          a, b\n        adopt: true"),
		"zones:\n  sub.example.com: {ttl: 5m, discover: [{kind: Ingress, namespace: team-a, labels: 'a in (b)', target: wan}]}",
	} {
		f.Add(seed)
	}
	previous := load(nil, "_policy.yaml", policy, "team-a.yaml", teamA, "team-b.yaml", teamB)
	f.Fuzz(func(t *testing.T, text string) {
		checkLoad(t, previous, "_policy.yaml", policy, "team-a.yaml", text, "team-b.yaml", teamB)
	})
}

func FuzzPolicy(f *testing.F) {
	addExample(f, "_policy.yaml")
	for _, seed := range []string{
		policy, "", "zones: {}\nteams: {}",
		"zones: {example.com: &z {providers: lan, ownership: exclusive, maxDeletes: 0, takeOverFrom: x}, a.example.com: {<<: *z}}\n" +
			"teams: {team-a: {names: [com, WWW.example.com.], namespaces: '*', nodes: yes}, team-b: {names: b.a.example.com, reviewers: '@a/b'}}\n" +
			"admins: [a@example.com]\napprove: 3f9a1c07d2b4",
	} {
		f.Add(seed)
	}
	previous := load(nil, "_policy.yaml", policy, "team-a.yaml", teamA, "team-b.yaml", teamB)
	f.Fuzz(func(t *testing.T, text string) {
		checkLoad(t, previous, "_policy.yaml", text, "team-a.yaml", teamA, "team-b.yaml", teamB)
	})
}

// checkLoad checks what must hold of any files, given as paths and contents in turn.
func checkLoad(t *testing.T, previous *zones.Estate, pairs ...string) {
	estate := load(nil, pairs...)
	problems := estate.Problems()
	lines := map[string]int{}
	for i := 0; i < len(pairs); i += 2 {
		lines["zones/"+pairs[i]] = 1
		for _, lineBreak := range []string{"\n", "\r", "\u0085", "\u2028", "\u2029"} {
			lines["zones/"+pairs[i]] += strings.Count(strings.ReplaceAll(pairs[i+1], "\r\n", "\n"), lineBreak)
		}
	}
	for _, problem := range problems {
		if problem.Line < 1 || problem.Line > lines[problem.File] || problem.Message == "" {
			t.Errorf("the problem is at no line of a file: %v", problem)
		}
	}
	if estate.Policy == nil && (!record.HasErrors(problems) || len(estate.Zones) > 0) {
		t.Errorf("no policy, yet %d zones and the problems %v", len(estate.Zones), problems)
	}
	for name, team := range estate.Teams {
		if team.Partial && !record.HasErrors(problems) {
			t.Errorf("%s is partial, and no error says why", name)
		}
	}
	for _, zone := range estate.Zones {
		for _, rec := range zone.Records {
			if holder := holderOf(estate.Policy, rec.Name); rec.At.File != "zones/"+holder+".yaml" || rec.Team != holder {
				t.Errorf("%s at %s is sound, but %q holds it", rec.Name, rec.At, holder)
			}
			if !rec.Name.Within(zone.Name) || rec.Name.Within(zone.MarkDomain()) || zone.Ignores(rec.Name) {
				t.Errorf("%s is sound, but is never to be written in %s", rec.Name, zone.Name)
			}
		}
	}
	for _, from := range []*zones.Estate{previous, estate} {
		reused := load(from, pairs...)
		if !reflect.DeepEqual(reused.Problems(), problems) || !reflect.DeepEqual(reused.Teams, estate.Teams) || !reflect.DeepEqual(reused.Zones, estate.Zones) {
			t.Errorf("a reused load differs from a fresh one: %v against %v", reused.Problems(), problems)
		}
	}
}

// holderOf finds the longest grant without the help of the code under test.
func holderOf(policy *zones.Policy, name record.Name) (holder string) {
	longest := 0
	for team, entry := range policy.Teams {
		for _, grant := range entry.Names {
			if strings.HasSuffix("."+string(name), "."+string(grant)) && len(grant) > longest {
				holder, longest = team, len(grant)
			}
		}
	}
	return holder
}
