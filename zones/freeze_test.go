package zones_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
)

func withFreeze(line string) *zones.Estate {
	policy := "zones: {e.com: {providers: p}}\nteams: {a: {names: e.com}}\n" + line
	return zones.Load("z", []zones.File{{Path: "z/_policy.yaml", Data: []byte(policy)}}, nil)
}

func TestFreezeIsReadAndDescribed(t *testing.T) {
	none, frozen := withFreeze(""), withFreeze("freeze: {until: 2027-01-04T10:00:00+01:00, reason: holidays}")
	longer := withFreeze("freeze: {until: 2027-02-01T00:00:00Z}")
	got := fmt.Sprint(zones.DescribeChanges(none, frozen), zones.DescribeChanges(frozen, longer), zones.DescribeChanges(longer, none))
	want := "[DNS is frozen until 2027-01-04T09:00:00Z (holidays): only updates of records that follow a source are written] " +
		"[DNS is frozen until 2027-02-01T00:00:00Z, instead of until 2027-01-04T09:00:00Z (holidays)] " +
		"[the freeze until 2027-02-01T00:00:00Z is lifted]"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestBadFreezeMakesThePolicyUnusable(t *testing.T) {
	for line, want := range map[string]string{
		"freeze: {until: 2027-01-04}":          "with a time and an offset",
		"freeze: {until: 2027-01-04T09:00:00}": "with a time and an offset",
		"freeze: {reason: holidays}":           "until",
		"freeze: true":                         "freeze",
	} {
		estate := withFreeze(line)
		if got := fmt.Sprint(estate.Problems()); estate.Policy != nil || !strings.Contains(got, want) || !strings.Contains(got, "_policy.yaml:3") {
			t.Errorf("%s: %s", line, got)
		}
	}
}
