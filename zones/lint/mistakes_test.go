package lint_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/lint"
	"github.com/zonegate/zonegate/zones/record"
)

// loadZone gives one team one zone, with a block of the given keys.
func loadZone(t *testing.T, zone, block string) *zones.Estate {
	t.Helper()
	return loadSound(t, fmt.Sprintf("zones: {%s: {providers: pub}}\nteams: {a: {names: %s, namespaces: a}}", zone, zone), "zones:\n  "+zone+": {"+block+"}")
}

func loadSound(t *testing.T, policy, team string) *zones.Estate {
	t.Helper()
	estate := zones.Load("zones", []zones.File{{Path: "zones/_policy.yaml", Data: []byte(policy)}, {Path: "zones/a.yaml", Data: []byte(team)}}, nil)
	if problems := estate.Problems(); len(problems) > 0 {
		t.Fatalf("%s: %v", team, problems)
	}
	return estate
}

func warnings(estate *zones.Estate) []record.Problem {
	return lint.Check(estate, isPublic).Warnings(nil, nil)
}

func rec(name, typ string, values ...string) string {
	return fmt.Sprintf("{name: '%s', type: %s, values: ['%s']}, ", name, typ, strings.Join(values, "', '"))
}

func TestMistakes(t *testing.T) {
	private, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalPKIXPublicKey(&private.PublicKey)
	if err != nil {
		t.Fatal(err)
	}
	key := base64.StdEncoding.EncodeToString(der)
	host := func(name string) string { return rec(name, "A", "192.0.2.1") }
	dkim := func(values ...string) string { return rec("s._domainkey", "TXT", values...) }
	ptr := func(name string) string { return rec(name, "PTR", "host.example.net") }
	const dmarc, reverse, reverse6 = "v=DMARC1; p=reject", "0.2.10.in-addr.arpa", "8.b.d.0.1.0.0.2.ip6.arpa"

	for _, c := range []struct {
		zone, records string
		code          record.Code
		says          string
	}{
		{"e.com", host("a.lab") + rec("w", "CNAME", "a.lab"), "relative-target", "if a.lab.e.com is meant"},
		{"e.com", host("a.lab") + rec("w", "MX", "10 a.lab"), "relative-target", "w.e.com MX points at a.lab."},
		{"e.com", host("a.lab") + rec("w", "SRV", "1 1 1 a.lab"), "relative-target", ""},
		{"e.com", host("a.lab") + rec("w", "DNAME", "a.lab"), "relative-target", ""},
		{"e.com", host("api.dev") + rec("w", "CNAME", "api.dev"), "relative-target", ""},
		{"e.com", host("*.lab") + rec("w", "CNAME", "a.lab"), "relative-target", ""},
		{"e.com", host("*.dev") + rec("w", "CNAME", "site.pages.dev"), "", ""},
		{"e.com", host("*") + rec("w", "CNAME", "a.lab"), "", ""},
		{"e.com", rec("example.net", "CNAME", "example.net"), "", ""},

		{"e.com", host("www.e.com.e.com"), "doubled-zone", "if www.e.com is meant"},
		{"e.com", host("e.com.e.com."), "doubled-zone", "if e.com is meant"},
		{"e.com", host("*") + rec("w", "MX", "10 mail.e.com.e.com"), "doubled-zone", "write mail.e.com"},
		{"e.com", rec("w", "CNAME", "lb.example.net.example.net"), "doubled-zone", "write lb.example.net"},
		{"e.com", host("the.com.e.com") + rec("w", "CNAME", "w.e.com.cdn.example.net"), "", ""},
		{"e.com", rec("e.com._report._dmarc", "TXT", "v=DMARC1"), "", ""},
		{"lan", host("lan.lan") + rec("w", "CNAME", "lan.lan"), "", ""},

		{"e.com", rec("@", "CAA", `0 isue "ca.example"`), "caa-tag", `did you mean "issue"`},
		{"e.com", rec("@", "CAA", `128 isue "ca.example"`), "caa-tag", "no authority may issue"},
		{"e.com", rec("@", "CAA", `0 issue "ca.example"`, `0 issuewild ";"`, `0 iodef "mailto:a@e.com"`, `0 issuemail ";"`), "", ""},

		{"e.com", dkim("v=DKIM1; k=rsa; p=" + key), "", ""},
		{"e.com", dkim(`"k=rsa; p=` + key[:99] + `" " ` + key[99:] + `"`), "", ""},
		{"e.com", dkim("v=DKIM1; p=") + rec("_domainkey", "TXT", "o=~") + rec("_adsp._domainkey", "TXT", "dkim=all"), "", ""},
		{"e.com", dkim("v=DKIM1; k=ed25519; p=" + base64.StdEncoding.EncodeToString(der[:32])), "", ""},
		{"e.com", dkim("v=DKIM1; k=ed25519; p=" + key[:40]), "dkim-key", "32 bytes"},
		{"e.com", dkim("v=DKIM1; p=" + key[:200]), "dkim-key", "cut short"},
		{"e.com", dkim("p=" + key[:201]), "dkim-key", "cut short"},
		{"e.com", dkim("v=DKIM1; p="+key[:100], key[100:]), "dkim-key", "join the parts"},
		{"e.com", dkim(`v=DKIM1\; k=rsa\; p=` + key), "dkim-key", "backslash"},
		{"e.com", dkim("v=DKIM1; p=" + key[:100] + `" "` + key[100:]), "dkim-key", "holds quotes"},
		{"e.com", dkim("v=DKIM1; k=rsa"), "dkim-key", "no p tag"},
		{"e.com", rec("_mta-sts", "TXT", `v=STSv1\; id=1`), "txt-escape", `write ";"`},
		{"e.com", rec("_mta-sts", "TXT", `"v=STSv1\; id=1"`), "", ""},
		{"e.com", rec("_dmarc", "TXT", `v=DMARC1\; p=none`), "dmarc-syntax", "backslash"},
		{"e.com", rec("@", "TXT", `"v=spf1 a" "-all"`), "spf-syntax", "joined with no space"},
		{"e.com", rec("@", "TXT", `"v=spf1 " "-all"`, "v=spf1 -all"), "spf-duplicate", ""},

		{"e.com", rec("@", "TXT", dmarc), "dmarc-name", "move it to _dmarc.e.com"},
		{"e.com", rec("dmarc.shop", "TXT", dmarc), "dmarc-name", "move it to _dmarc.shop.e.com"},
		{"e.com", rec("policy", "TXT", dmarc) + rec("_dmarc", "CNAME", "policy"), "", ""},
		{"e.com", rec("_dmarc_parked", "TXT", dmarc) + rec("*", "TXT", dmarc), "", ""},

		{reverse, ptr("10.2.0.5"), "ptr-name", "name it 5"},
		{"10.in-addr.arpa", ptr("10.2.0.5"), "ptr-name", "name it 5.0.2"},
		{reverse, ptr("5.0.2.10"), "ptr-name", "backwards"},
		{reverse, ptr("0.5"), "ptr-name", "backwards"},
		{reverse, ptr("256"), "ptr-name", "backwards"},
		{reverse, ptr("005"), "ptr-name", "backwards"},
		{"2.10.in-addr.arpa", ptr("5"), "ptr-name", "backwards"},
		{"e.com", ptr("10.2.0.5"), "ptr-name", "as 5.0.2.10.in-addr.arpa"},
		{reverse, rec("5", "PTR", "host"), "ptr-name", "full name"},
		{reverse6, ptr("1.0.0.0"), "ptr-name", "backwards"},
		{reverse6, ptr("1" + strings.Repeat(".0", 23)), "", ""},
		{reverse, ptr("5") + ptr("*") + ptr("5.0/25") + ptr("b._dns-sd._udp.0"), "", ""},
		{"128." + reverse, ptr("130"), "", ""},
		{"e.com", ptr("_http._tcp") + ptr("5.rev"), "", ""},

		{"e.com", host("*") + rec("_acme-challenge.app", "TXT", "t") + rec("_dmarc.app", "TXT", dmarc), "wildcard-hidden", "app.e.com does not resolve"},
		{"e.com", host("*.lab") + rec("_acme-challenge.x.app.lab", "CNAME", "example.net"), "wildcard-hidden", "x.app.lab.e.com does not resolve"},
		{"e.com", host("*") + rec("app", "TXT", "t"), "wildcard-hidden", "app.e.com TXT makes that name exist"},
		{"e.com", host("*") + host("app") + rec("_acme-challenge.app", "TXT", "t") + rec("_acme-challenge.x.app", "TXT", "t"), "", ""},
		{"e.com", host("*") + rec("_acme-challenge", "TXT", "t") + rec("_sip._tcp", "SRV", "1 1 1 .") + host("v1.api"), "", ""},
		{"e.com", rec("*", "TXT", "t") + rec("_acme-challenge.app", "TXT", "t"), "", ""},

		{"e.com", rec("_acme-challenge.app", "CNAME", "app.acme.e.com"), "", ""},
	} {
		got := warnings(loadZone(t, c.zone, "records: ["+c.records+"]"))
		if c.code == "" {
			expect(t, c.records, got, "")
			continue
		}
		if len(got) != 1 || got[0].Code != c.code || got[0].Severity != record.Warning || !strings.Contains(got[0].Message, c.says) ||
			got[0].Position != (record.Position{File: "zones/a.yaml", Line: 2}) || got[0].Team != "a" {
			t.Errorf("%s: want %s with %q, got %v", c.records, c.code, c.says, got)
		}
		silence := "silence: " + string(c.code) + ", "
		expect(t, "the block's "+silence, warnings(loadZone(t, c.zone, silence+"records: ["+c.records+"]")), "")
		expect(t, "the record's "+silence, warnings(loadZone(t, c.zone, "records: ["+strings.ReplaceAll(c.records, "{name", "{"+silence+"name")+"]")), "")
	}
}

func TestNameOfAnotherZone(t *testing.T) {
	for name, want := range map[string]string{"www.b.com": "move the record under the zone b.com", "b.com.cdn": "", "www.example.net": ""} {
		expect(t, name, warnings(load(rec(name, "A", "192.0.2.1"), "records: []")), want)
	}
}

func TestLoops(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want []record.Name
	}{
		{rec("x", "CNAME", "y") + rec("y", "CNAME", "x") + rec("in", "CNAME", "x"), "", []record.Name{"x.a.com", "y.a.com"}},
		{rec("x", "CNAME", "y.b.com"), rec("y", "CNAME", "z") + rec("z", "CNAME", "x.a.com"), []record.Name{"x.a.com", "y.b.com", "z.b.com"}},
		{rec("@", "ALIAS", "www") + rec("@", "TXT", "t") + rec("www", "CNAME", "@"), "", []record.Name{"a.com", "www.a.com"}},
		{"", rec("*", "CNAME", "lb"), []record.Name{"*.b.com"}},
		{rec("*", "CNAME", "lb"), "", nil}, // a.com is shared, so lb may exist outside Git
		{rec("x", "CNAME", "y") + rec("y", "CNAME", "z") + rec("z", "CNAME", "example.net"), "", nil},
		{"{name: x, type: CNAME, value: y, silence: cname-loop}, " + rec("y", "CNAME", "x"), "", []record.Name{"y.a.com"}},
		{`{name: x, type: CNAME, value: y, providers: pub}, {name: y, from: wan, providers: pub},
		  {name: y, type: CNAME, value: x, providers: lan}, {name: x, from: wan, providers: lan}`, "", nil},
	} {
		var got []record.Name
		for _, p := range warnings(load(c.a, "records: ["+c.b+"]")) {
			if p.Code != record.CodeCNAMELoop {
				t.Errorf("%s%s: got %v", c.a, c.b, p)
			}
			got = append(got, p.Name)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s%s: got loops at %v, want %v", c.a, c.b, got, c.want)
		}
	}
}

func TestUndelegatedZone(t *testing.T) {
	const policy = "zones:\n  e.com: {providers: pub%s}\n  x.lab.e.com: {providers: lan}\nteams: {a: {names: e.com}}"
	const orphaned = "zones/_policy.yaml:3: warning: e.com has no delegation to the zone x.lab.e.com"
	for _, c := range []struct{ parentKeys, blocks, want string }{
		{"", "", orphaned},
		{"", "e.com: {records: [" + rec("x.lab", "NS", "ns.example.net") + "]}", ""},
		{"", "e.com: {records: [" + rec("lab", "NS", "ns.example.net") + "]}", ""},
		{"", "e.com: {silence: undelegated-zone}", ""},
		{"", "x.lab.e.com: {silence: undelegated-zone}", ""},
		{", ignore: [{name: x.lab.e.com, types: NS}]", "", ""},
	} {
		estate := loadSound(t, fmt.Sprintf(policy, c.parentKeys), "zones: {"+c.blocks+"}")
		expect(t, c.parentKeys+c.blocks, warnings(estate), c.want)
		expect(t, "around the parent", lint.CheckAround(estate, isPublic, map[record.Name]bool{"e.com": true}).Warnings(nil, nil), c.want)
	}

	f := lint.Check(loadSound(t, fmt.Sprintf(policy, ""), "zones: {}"), isPublic)
	if !f.Doubts()["e.com"] {
		t.Error("the parent's listing is not asked for")
	}
	ns := record.Key{Name: "x.lab.e.com", Type: record.NS}
	expect(t, "delegated outside Git", f.Warnings(listing(nil, ns), nil), "")
	expect(t, "the plan deletes it", f.Warnings(listing(map[record.Key]bool{ns: false}, ns), nil), orphaned)
}

func listing(planned map[record.Key]bool, live ...record.Key) lint.Live {
	l := &lint.Listing{Planned: planned}
	for _, key := range live {
		l.Sets = append(l.Sets, record.Set{Name: key.Name, Type: key.Type})
	}
	return func(record.Name, string) *lint.Listing { return l }
}

func TestHiddenHostsAgainstWhatIsLive(t *testing.T) {
	address := func(name record.Name) record.Key { return record.Key{Name: name + ".e.com", Type: record.A} }
	wildcard := rec("*", "A", "192.0.2.1")

	f := lint.Check(loadZone(t, "e.com", "records: ["+wildcard+rec("_acme-challenge.app", "TXT", "t")+"]"), isPublic)
	expect(t, "no address", f.Warnings(listing(nil, address("*")), nil), "[wildcard-hidden]")
	expect(t, "an address outside Git", f.Warnings(listing(nil, address("*"), address("app")), nil), "")

	f = lint.Check(loadZone(t, "e.com", "records: ["+wildcard+rec("v1.app", "A", "192.0.2.2")+"]"), isPublic)
	expect(t, "a new host below", f.Warnings(listing(map[record.Key]bool{address("v1.app"): true}, address("*")), nil), "app.e.com does not resolve")
	expect(t, "an old host below", f.Warnings(listing(nil, address("*"), address("v1.app")), nil), "")
}

func TestProxiedCNAMEIsAnAddressToMailServers(t *testing.T) {
	records := "records: [{name: m, type: CNAME, value: example.net, proxied: true}, " + rec("@", "MX", "1 m") + "]"
	expect(t, records, warnings(loadZone(t, "e.com", records)), "")
}

// BenchmarkCheckChains100000 is the worst case for loops and wildcards: one chain through every set, below a wildcard.
func BenchmarkCheckChains100000(b *testing.B) {
	var records strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&records, "{name: c.h%d, type: CNAME, value: c.h%d.a.com},\n", i, i+1)
	}
	estate := load(records.String()+"{name: '*', from: wan}", "records: []")
	zone := estate.Zones["a.com"]
	for b.Loop() {
		unseen := *zone
		estate.Zones["a.com"] = &unseen
		warnings(estate)
	}
}
