package zones_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
)

func estateOfPolicy(t *testing.T, policy string) *zones.Estate {
	t.Helper()
	estate := zones.Load("zones", []zones.File{
		{Path: "zones/_policy.yaml", Data: []byte(policy)},
		{Path: "zones/platform.yaml", Data: []byte("zones: {example.com: {records: [{name: www.pay, type: A, value: 192.0.2.1}]}}")},
	}, nil)
	if estate.Policy == nil {
		t.Fatal(estate.Problems())
	}
	return estate
}

func TestSummaryOfNewTeamsHidesNothingOdd(t *testing.T) {
	const base = "zones: {example.com: {providers: p}, example.org: {providers: p}}\nteams:\n  platform: {names: example.com}\n  bank: {names: bank.example.com, namespaces: bank}\n"
	policy := base
	for i := range 200 {
		policy += fmt.Sprintf("  t%03d: {names: svc%d.example.com, namespaces: ns%d, reviewers: '@user%d'}\n", i, i*7, i*3, i*5)
	}
	policy += `  u1: {names: pay.example.com}
  u2: {names: x.bank.example.com}
  u3: {names: example.org}
  u4: {names: u4.example.com, namespaces: ["*"], nodes: true, maxDeletes: 9999}
  u5: {names: u5.example.com, namespaces: [bank, kube-system]}
admins: "@eve"
`
	got := zones.SummarizeChanges(estateOfPolicy(t, base), estateOfPolicy(t, policy))
	want := []string{
		"u1 gains pay.example.com, from platform",
		"u2 gains x.bank.example.com, from bank",
		"u3 gains example.org",
		"u4 may read every namespace",
		"u4 may read Nodes",
		fmt.Sprintf("u4 may delete 9999 record sets at once over all its zones without approval, instead of %d", zones.DefaultTeamMaxDeletes),
		"u5 may read the namespace bank",
		"u5 may read the namespace kube-system",
		"@eve becomes an admin",
		"205 teams are added (t000, t001, t002 and 202 more)",
		"they gain names under which no file has a record, from platform: 202 in all",
		"they may read namespaces that no other team lists: 200 in all",
		"they get reviewers: 200 in all",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func TestSummarySaysOnceWhatManyZonesShare(t *testing.T) {
	policy := func(settings, odd string) *zones.Estate {
		text := "teams: {platform: {names: example.com}}\nzones:\n  example.com: {providers: p" + odd + "}\n"
		for i := range 40 {
			text += fmt.Sprintf("  z%02d.test: {providers: p%s}\n", i, settings)
		}
		return estateOfPolicy(t, text)
	}
	before := policy("", "")
	got := zones.SummarizeChanges(before, policy(", ownership: exclusive", ", takeOverFrom: old"))
	want := []string{
		"records in example.com may be taken over from old",
		"for 40 zones (z00.test, z01.test, z02.test and 37 more): <zone> becomes exclusive: records at granted names that are not in Git are deleted",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
	if got := zones.SummarizeChanges(before, policy("", ", ownership: exclusive")); got != nil {
		t.Errorf("one change is summed up as %q", got)
	}
}
