package zones_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
)

func withZone(keys string) *zones.Estate {
	return zones.Load("z", []zones.File{{Path: "z/_policy.yaml", Data: []byte("teams: {}\nzones: {e.com: {" + keys + "}}")}}, nil)
}

func TestOwnershipAtEachProvider(t *testing.T) {
	for text, want := range map[string][]string{
		"shared": nil, "{}": nil, "exclusive": {"g", "p"}, "{p: Exclusive}": {"p"}, "{g: exclusive, p: shared}": {"g"},
	} {
		zone := withZone("providers: [g, p], ownership: " + text).Zones["e.com"]
		if got := zone.ProvidersWith(zones.Exclusive); !slices.Equal(got, want) || (zone.Ownership == zones.Exclusive) != (text == "exclusive") {
			t.Errorf("%s: exclusive at %v with the field %s, want at %v", text, got, zone.Ownership, want)
		}
	}
}

func TestBadOwnershipRefusesThePolicy(t *testing.T) {
	for text, want := range map[string]string{
		"{pihol: exclusive}": `"pihol", which is not one of the zone's providers`, "{pihole: all}": "the ownership at pihole",
		"{pihole: }": "the ownership at pihole", "[exclusive]": "ownership", "{pihole: shared, pihole: exclusive}": "pihole",
	} {
		estate := withZone("providers: [gandi, pihole], ownership: " + text)
		if problems := estate.Problems(); estate.Policy != nil || len(problems) != 1 || problems[0].Line != 2 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %q", text, problems, want)
		}
	}
}

func TestChangesOfOwnershipAreDescribed(t *testing.T) {
	const g, both = "providers: g, ownership: ", "providers: [g, p], ownership: "
	for _, c := range []struct{ before, after, want string }{
		{both + "shared", both + "exclusive", "e.com becomes exclusive"},
		{both + "shared", both + "{p: exclusive}", "e.com becomes exclusive at p"},
		{both + "exclusive", both + "{p: exclusive}", "e.com becomes shared at g"},
		{both + "{g: exclusive}", both + "{p: exclusive}", "e.com becomes exclusive at p; e.com becomes shared at g"},
		{both + "exclusive", both + "{g: exclusive, p: exclusive}", ""},
		{g + "exclusive", both + "exclusive", "e.com is published at p; e.com becomes exclusive at p"},
		{g + "shared", both + "shared", "e.com is published at p"},
	} {
		got := zones.DescribeChanges(withZone(c.before), withZone(c.after))
		for i := range got {
			got[i], _, _ = strings.Cut(got[i], ":")
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("from %s to %s: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}
