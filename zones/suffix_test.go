package zones_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// withRecord loads one record, named nas, whose further keys begin on line 5.
func withRecord(keys ...string) *zones.Estate {
	return load(nil, "_policy.yaml", "zones: {e.com: {providers: p}}\nteams: {a: {names: e.com, namespaces: a}}",
		"a.yaml", "zones:\n  e.com:\n    records:\n      - name: nas\n        "+strings.Join(keys, "\n        "))
}

func TestSuffixJoinsTheWANPrefix(t *testing.T) {
	wan := netip.MustParseAddr("2001:db8:1:2ff:aaaa:bbbb:cccc:dddd")
	for suffix, want := range map[string]string{
		`"::10"`:                  "2001:db8:1:2ff::10",
		`::10`:                    "2001:db8:1:2ff::10",
		`" ::A:B/64 "`:            "2001:db8:1:2ff::a:b",
		`"::211:32ff:fe12:3456"`:  "2001:db8:1:2ff:211:32ff:fe12:3456",
		`"::5:0:0:0:10/56"`:       "2001:db8:1:205::10",
		`"::10/56"`:               "2001:db8:1:200::10",
		`"::5:0:0:0:10/60"`:       "2001:db8:1:2f5::10",
		`"0:0:0:abcd:0:0:0:1/48"`: "2001:db8:1:abcd::1",
		`"::10/112"`:              "2001:db8:1:2ff:aaaa:bbbb:cccc:10",
	} {
		estate := withRecord("suffix: "+suffix, "from: wan")
		if problems := estate.Problems(); len(problems) > 0 {
			t.Errorf("%s: %v", suffix, problems)
			continue
		}
		rec := estate.Zones["e.com"].Records[0]
		if got := rec.From.Suffix.In(wan); got.String() != want || rec.Type != record.AAAA {
			t.Errorf("%s: got %s %s, want AAAA %s", suffix, rec.Type, got, want)
		}
	}
}

func TestSuffixErrors(t *testing.T) {
	const syntax = "write the end of an IPv6 address"
	for _, c := range []struct {
		keys []string
		want string
	}{
		{[]string{`suffix: 10`, "from: wan"}, syntax},
		{[]string{`suffix: ":10"`, "from: wan"}, syntax},
		{[]string{`suffix: ""`, "from: wan"}, "suffix"},
		{[]string{`suffix: `, "from: wan"}, "suffix"},
		{[]string{`suffix: 0.0.0.10/24`, "from: wan"}, syntax},
		{[]string{`suffix: "::10%eth0"`, "from: wan"}, syntax},
		{[]string{`suffix: "::10/0"`, "from: wan"}, syntax},
		{[]string{`suffix: "::10/128"`, "from: wan"}, syntax},
		{[]string{`suffix: "::10/129"`, "from: wan"}, syntax},
		{[]string{`suffix: ["::10"]`, "from: wan"}, "suffix"},
		{[]string{`suffix: "2001:db8::10"`, "from: wan"}, "bits set within the first 64"},
		{[]string{`suffix: "::5:0:0:0:10"`, "from: wan"}, "bits set within the first 64"},
		{[]string{`suffix: "::105:0:0:0:10/56"`, "from: wan"}, "bits set within the first 56"},
		{[]string{`suffix: "::10"`, "from: service/a/web"}, "goes only with from: wan"},
		{[]string{`suffix: "::10"`, "type: AAAA", `value: "2001:db8::1"`}, "goes only with from: wan"},
		{[]string{"from: wan", `suffix: "::10"`, "type: A"}, "gives an AAAA record, not A"},
	} {
		estate := withRecord(c.keys...)
		problems := estate.Problems()
		if len(problems) != 1 || !strings.HasSuffix(problems[0].File, "a.yaml") || problems[0].Line != 5 || !strings.Contains(problems[0].Message, c.want) {
			t.Errorf("%q: got %v, want %q on line 5", c.keys, problems, c.want)
		}
		if zone := estate.Zones["e.com"]; len(zone.Records) > 0 || !zone.Faulty["nas.e.com"] {
			t.Errorf("%q: the record is not held back", c.keys)
		}
	}
}
