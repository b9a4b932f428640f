package zones_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// ignoring loads a policy whose first ignore entry is on line 5.
func ignoring(previous *zones.Estate, records string, entries ...string) *zones.Estate {
	policy := "zones:\n  e.com:\n    providers: p\n    ignore:\n      - " + strings.Join(entries, "\n      - ") + "\nteams: {a: {names: e.com}}"
	return load(previous, "_policy.yaml", policy, "a.yaml", "zones: {e.com: {records: ["+records+"]}}")
}

func TestBadIgnoreEntries(t *testing.T) {
	for entry, cause := range map[string]string{
		"{}":                             `neither "name" nor "label"`,
		"{types: [MX]}":                  `neither "name" nor "label"`,
		"{name: e.com, label: x}":        `both "name" and "label"`,
		"{name: www}":                    "write the name in full",
		"{name: '@'}":                    "write e.com in place of",
		"{name: [e.com, x.e.com]}":       "takes one value",
		"{name: e.com, types: []}":       "types is empty",
		"{name: e.com, types: }":         "types is empty",
		"{name: e.com, types: [MX, TX]}": `unknown type "TX"`,
		"{name: e.com, types: MX, TXT}":  `"TXT" is read as a key`,
		"{name: e.com, type: MX}":        `"types"`,
		"{label: _acme-challenge.www}":   "more than one label",
		"{label: '_acme*'}":              `"*" must be the whole`,
		"{label: x, types: ['*']}":       "leave the key out",
		"{label: x, types: 'MX, TXT'}":   "write a list",
		"_acme-challenge":                "{label: _acme-challenge}",
		"{label: ''}":                    "empty",
		"'*.e.com'":                      "is a wildcard",
	} {
		estate := ignoring(nil, "", entry)
		problems := estate.Problems()
		if estate.Policy != nil || len(problems) != 1 || problems[0].Line != 5 || !strings.Contains(problems[0].Message, cause) {
			t.Errorf("%s: got %v, want one error at line 5 with %q", entry, problems, cause)
		}
	}
}

func TestIgnoreEntriesAreSpelledAsTheyAreRead(t *testing.T) {
	for _, entry := range []zones.IgnoreEntry{
		{Name: "e.com", Types: []record.Type{record.MX, record.TXT}}, {Name: "*.e.com"}, {Label: "_acme-challenge"}, {Label: "*"}, {Label: "null"}, {Label: "-"},
	} {
		got := ignoring(nil, "", "old.e.com", entry.String()).Policy.Zones["e.com"]
		if !reflect.DeepEqual(got.IgnoreSets, []zones.IgnoreEntry{entry}) || !slices.Equal(got.Ignore, []record.Name{"old.e.com"}) {
			t.Errorf("%s is read as %v and %v", entry, got.IgnoreSets, got.Ignore)
		}
	}
}

func TestDeclaringAnIgnoredSetIsAnError(t *testing.T) {
	const records = "{name: '@', type: MX, value: 1 m.net}, {name: '@', type: TXT, value: t}"
	before := ignoring(nil, records, "{name: e.com, types: CAA}")
	// The team's file is the same, and the zone must not be reused for that.
	after := ignoring(before, records, "{name: e.com, types: MX}")
	problems, kept := after.Problems(), after.Zones["e.com"].Records
	if len(before.Problems()) > 0 || len(problems) != 1 || problems[0].Code != record.CodeNotGranted || len(kept) != 1 || kept[0].Type != record.TXT {
		t.Errorf("got %v and %v, want the MX refused and the TXT kept", problems, kept)
	}
}

func TestChangesOfIgnoreAreDescribed(t *testing.T) {
	before := ignoring(nil, "", "{name: e.com, types: [MX, TXT]}", "{name: x.e.com, types: A}", "{label: _dmarc, types: TXT}")
	after := ignoring(nil, "", "{name: e.com, types: [CAA, MX]}", "{name: x.e.com}", "{label: _acme-challenge}")
	want := []string{
		"the CAA at e.com is ignored", "every set at x.e.com is ignored", "every set at each name in e.com whose first label is _acme-challenge is ignored",
		"the TXT at e.com is no longer ignored", "the TXT at each name in e.com whose first label is _dmarc is no longer ignored",
	}
	if got := zones.DescribeChanges(before, after); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
