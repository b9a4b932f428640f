package zones_test

import (
	"slices"
	"testing"

	"github.com/zonegate/zonegate/zones"
)

func TestDescribeChanges(t *testing.T) {
	estateOf := func(teams, file string) *zones.Estate {
		return zones.Load("z", []zones.File{
			{Path: "z/_policy.yaml", Data: []byte("zones: {e.com: {providers: p}}\nteams: " + teams)},
			{Path: "z/a.yaml", Data: []byte(file + "zones: {}")},
		}, nil)
	}
	before := estateOf("{a: {names: a.e.com, namespaces: x}, b: {names: [b.e.com, shop.e.com]}}", "")
	after := estateOf("{a: {names: [a.e.com, shop.e.com], namespaces: z}, b: {names: b.e.com}}", "strategy: DryRun\n")
	want := []string{
		"a gains shop.e.com, from b", "a may read the namespace z", "a may no longer read the namespace x",
		"b loses shop.e.com, to a", "the strategy of a changes from FullSync to DryRun",
	}
	if got := zones.DescribeChanges(before, after); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := zones.DescribeChanges(after, after); len(got) != 0 {
		t.Errorf("no change is described as %q", got)
	}
}
