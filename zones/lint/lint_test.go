package lint_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/lint"
	"github.com/zonegate/zonegate/zones/record"
)

const policy = `zones:
  a.com: {providers: [pub, lan]}
  b.com: {providers: [pub, lan], ownership: exclusive, ignore: [old.b.com]}
  c.com: {providers: [other]}
  d.com: {providers: [other]}
teams: {a: {names: a.com}, b: {names: [b.com, c.com], namespaces: b}}
`

func isPublic(provider string) bool { return provider == "pub" }

// load gives team a records in a.com, and team b a block for b.com.
func load(a, b string) *zones.Estate {
	return zones.Load("zones", []zones.File{
		{Path: "zones/_policy.yaml", Data: []byte(policy)},
		{Path: "zones/a.yaml", Data: []byte("zones: {a.com: {records: [" + a + "]}}")},
		{Path: "zones/b.yaml", Data: []byte("zones: {c.com: {records: [{name: c, from: wan}]}, b.com: {" + b + "}}")},
	}, nil)
}

// expect wants one warning that holds the text, or none for "".
func expect(t *testing.T, what string, got []record.Problem, want string) {
	t.Helper()
	if len(got) != min(len(want), 1) || want != "" && !strings.Contains(got[0].String(), want) {
		t.Errorf("%s: want %q, got %v", what, want, got)
	}
}

func pointer(typ, value string) string {
	return fmt.Sprintf("{name: www, type: %s, value: %q}", typ, value)
}

func TestTargets(t *testing.T) {
	const gone, alias = "[dangling-target]", "records: [{name: x, type: CNAME, value: example.net}]"
	cname := pointer("CNAME", "x.y.b.com")
	for _, c := range [][3]string{
		{cname, "records: []", "zones/a.yaml:1: warning: www.a.com CNAME points at x.y.b.com, which will have no record;"},
		{pointer("ALIAS", "nope"), "records: []", "unless it exists outside Git"},
		{pointer("HTTPS", "1 x.b.com"), "records: []", gone},
		{pointer("HTTPS", "1 ."), "records: []", ""},
		{pointer("MX", "0 ."), "records: []", ""},
		{pointer("CNAME", "b.com"), "records: []", ""},
		{pointer("CNAME", "x.old.b.com"), "records: []", ""},
		{pointer("CNAME", "x.d.com"), "records: []", ""},
		{pointer("CNAME", "example.net"), "records: []", ""},
		{pointer("CNAME", "c.c.com"), "records: []", ""},
		{pointer("CNAME", "x.c.com"), "records: []", gone},
		{"{name: w, type: CNAME, value: x.b.com, silence: dangling-target}", "records: []", ""},
		{"{name: w, type: CNAME, value: x.b.com, silence: [spf-syntax]}", "records: []", gone},
		{cname, "records: [{name: x.y, from: service/b/x}]", ""},
		{cname, "records: [{name: x.y, from: wan, providers: lan}]", "no record at pub;"},
		{"{name: w, type: CNAME, value: x.b.com, providers: lan}", "records: [{name: x, from: wan, providers: lan}]", ""},
		{cname, "records: [{name: '*', from: wan}]", ""},
		{cname, "records: [{name: '*', from: wan}, {name: z.y, from: wan}]", gone},
		{cname, "records: [{name: '*.y', from: wan}, {name: z.x.y, from: wan}]", gone},
		{cname, "records: [{name: y, type: NS, value: ns.example.net}]", ""},
		{cname, "records: [{name: y, type: DNAME, value: example.net}]", ""},
		{cname, "records: [{name: x.y, type: A, value: oops}]", ""},
		{cname, "records: [{name: '*.y', type: A, value: oops}]", ""},
		{cname, "recrods: []", ""},
		{cname, "discover: [{kind: Ingress}]", ""},
		{cname, "discover: [{kind: Ingress, providers: lan}]", "at pub;"},
		{pointer("MX", "1 x.b.com"), alias, "[cname-target]"},
		{pointer("NS", "x.b.com"), alias, "[cname-target]"},
		{pointer("SRV", "1 1 1 x.b.com"), alias, "[cname-target]"},
		{pointer("CNAME", "x.b.com"), alias, ""},
		{pointer("A", "10.0.0.1"), "records: []", "10.0.0.1 at pub, which is public"},
		{pointer("AAAA", "fd00::1"), "records: []", "[private-address]"},
		{pointer("A", "127.0.0.1"), "records: []", ""},
		{"{name: w, type: A, value: 10.0.0.1, providers: lan}", "records: []", ""},
		{"{name: w, type: A, value: 10.0.0.1, silence: private-address}", "records: []", ""},
	} {
		estate := load(c[0], c[1])
		if problems := estate.Problems(); record.HasErrors(problems) != (strings.Contains(c[1], "oops") || strings.Contains(c[1], "recrods")) {
			t.Errorf("%q: %v", c, problems)
		}
		expect(t, c[0]+" "+c[1], lint.Check(estate, isPublic).Warnings(nil, nil), c[2])
	}
}

func TestMailPolicies(t *testing.T) {
	for values, want := range map[string]string{
		"v=spf1": "", "v=spf10": "does not start", "hello|v=spf1 -all": "",
		"V=SPF1  +a/24 mx:m.example.net/24//64 ip4:192.0.2.1 ip6:2001:db8::/32 ptr ?exists:%{ir}.%{d} x=y ~all exp=e.example.net": "",
		"v=spf1 include:%{i}._ip.%{h}._ehlo.%{d}._spf.example.net redirect=_spf.example.net":                                      "",
		"v=spf1 -all|v=spf1 mx -all":        "[spf-duplicate]",
		"v=spf1 include: example.net":       "like include:example.net",
		"v=spf1 include=example.net":        "like include:example.net",
		"v=spf1 include:example.net~all":    "[spf-syntax]",
		"v=spf1 ip4:192.0.2.1/33":           "[spf-syntax]",
		"v=spf1 ip4:2001:db8::1":            "[spf-syntax]",
		"v=spf1 a:192.0.2.1":                "[spf-syntax]",
		"v=spf1 - all":                      "unknown term",
		"v=spf1 -all mx":                    "never read",
		"v=spf1" + strings.Repeat(" a", 10): "",
		"v=spf1" + strings.Repeat(" a", 10) + " redirect=example.net":                                  "11 DNS look-ups",
		"v=DMARC1;p=Reject; pct=100; fo=0:1; x=y; rua=mailto:a@example.net!10m, mailto:b@example.net;": "",
		"v=DMARC1; rua=mailto:a@example.net":                                                           "",
		"v=DMARC1":                                                                                     "no p tag",
		"v=dmarc1; p=none":                                                                             "does not start",
		`v=DMARC1\; p=none`:                                                                            "backslash",
		"v=DMARC1; p=none sp=none":                                                                     "p takes none",
		"v=DMARC1; p=none; p=none":                                                                     "twice",
		"v=DMARC1; p=none; pct=101":                                                                    "pct takes",
		"v=DMARC1; p=none; rua=a@example.net":                                                          "rua takes",
		"v=DMARC1; p=none|v=DMARC1; p=reject":                                                          "2 DMARC policies",
	} {
		estate := load("{name: _dmarc, type: TXT, values: ['"+strings.ReplaceAll(values, "|", "', '")+"']}", "records: []")
		expect(t, values, append(estate.Problems(), lint.Check(estate, isPublic).Warnings(nil, nil)...), want)
	}
}

func TestLiveAndRemovedTargets(t *testing.T) {
	cname, key := pointer("CNAME", "x.b.com"), record.Key{Name: "x.b.com", Type: record.A}
	live := func(name record.Name, planned map[record.Key]bool) lint.Live {
		return func(record.Name, string) *lint.Listing {
			return &lint.Listing{Sets: []record.Set{{Name: name, Type: record.A}}, Planned: planned}
		}
	}
	const removes = "removes x.b.com, which team a points at with www.a.com CNAME (zones/a.yaml:1)"
	base, deletes := load(cname, "records: [{name: x, from: wan}]"), map[record.Key]bool{key: false}
	f := lint.Check(load(cname, "records: []"), isPublic)
	expect(t, "stays", f.Warnings(live(key.Name, nil), base), "")
	expect(t, "live wildcard", f.Warnings(live("*.b.com", nil), nil), "")
	expect(t, "not live", f.Warnings(live("y.b.com", nil), nil), "will have no record")
	expect(t, "deleted", f.Warnings(live(key.Name, deletes), base), removes)
	expect(t, "offline", f.Warnings(nil, base), removes)
	f = lint.Check(load(cname, "discover: [{kind: Ingress}]"), isPublic)
	expect(t, "not yet discovered", f.Warnings(live("y.b.com", nil), nil), "")
	expect(t, "deleted despite discovery", f.Warnings(live(key.Name, deletes), base), removes)
}

func TestScope(t *testing.T) {
	estate := load(pointer("CNAME", "x.b.com")+", {name: own, type: CNAME, value: nope}", "records: [{name: w, type: CNAME, value: c.c.com}]")
	scope := map[record.Name]bool{"b.com": true}
	expect(t, "around b.com", lint.CheckAround(estate, isPublic, scope).Warnings(nil, nil), "x.b.com")
	got := slices.AppendSeq(slices.Collect(maps.Keys(lint.Referrers(estate, scope))), maps.Keys(lint.Referents(estate, scope)))
	if !slices.Equal(got, []record.Name{"a.com", "c.com"}) {
		t.Errorf("referrers and referents: %v", got)
	}
}

func TestSilence(t *testing.T) {
	const hidden = "{name: y, type: NS, value: ns.example.net}, {name: x.y, from: wan, silence: %s}"
	for code, want := range map[string]string{"[]": "[shadowed]", "shadowed": "", "shadowd": `"shadowed"`, "invalid": "unknown warning code"} {
		expect(t, code, load(fmt.Sprintf(hidden, code), "records: []").Problems(), want)
	}
}

func BenchmarkCheck100000(b *testing.B) {
	var records strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&records, "{name: h%d, type: A, value: 192.0.2.1},\n{name: c%d, type: CNAME, value: h%d},\n", i, i, i)
	}
	estate := load(records.String(), "records: []")
	zone := estate.Zones["a.com"]
	for b.Loop() {
		unseen := *zone
		estate.Zones["a.com"] = &unseen
		lint.Check(estate, isPublic).Warnings(nil, nil)
	}
}
