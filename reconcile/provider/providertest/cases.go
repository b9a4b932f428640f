package providertest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

var cases = []struct {
	name string
	run  func(*trial)
}{
	{"every type", everyType},
	{"values and TTL", valuesAndTTL},
	{"names", names},
	{"text", text},
	{"boundaries of text", boundaries},
	{"change of type", changeOfType},
	{"foreign sets", foreignSets},
	{"bulk", bulk},
	{"failure at each write", failureAtEachWrite},
}

// samples contains two values of each type, as a team would write them.
var samples = map[record.Type][2]string{
	record.A:          {"192.0.2.1", "192.0.2.2"},
	record.AAAA:       {"2001:DB8:0:0:0:0:0:1", "2001:db8::2"},
	record.ALIAS:      {"example.net", "example.org"},
	record.CAA:        {`0 issue "ca.example.net; account=1"`, `128 iodef "mailto:dns@example.net"`},
	record.CNAME:      {"One.example.net", "two.example.net."},
	record.DHCID:      {"AAIBY2/AuCccgoJbsaxcQc9TUapptP69lOjxfNuVAA2kjEA=", "AAEBOSD+XR3Os/0LozeXVqcNc7FwCfQdWL3b/NaiUDlW2No="},
	record.DNAME:      {"example.net", "example.org"},
	record.DS:         {"12345 13 2 " + strings.Repeat("ab", 32), "54321 8 2 " + strings.Repeat("CD", 32)},
	record.HTTPS:      {"1 . alpn=h2,h3 ipv6hint=2001:db8::1", "2 pool.example.net port=8443"},
	record.LOC:        {"52 22 23 N 4 53 32 E 2m", "33 51 35.9 S 151 12 40 E 10m 20m 100m 10m"},
	record.MX:         {"10 mail.example.net", "20 backup.example.net"},
	record.NAPTR:      {`100 10 "S" "SIP+D2U" "" _sip._udp.example.net`, `100 20 "U" "E2U+sip" "!^.*$!sip:info@example.net!" .`},
	record.NS:         {"ns1.example.net", "ns2.example.net"},
	record.OPENPGPKEY: {strings.Repeat("a2V5", 100), "b3RoZXIga2V5"},
	record.PTR:        {"one.example.net", "two.example.net"},
	record.RP:         {"admin.example.net info.example.net", "dns.example.net ."},
	record.SMIMEA:     {"3 1 1 " + strings.Repeat("ab", 32), "3 0 1 " + strings.Repeat("CD", 32)},
	record.SPF:        {"v=spf1 -all", "v=spf1 mx -all"},
	record.SRV:        {"10 5 443 one.example.net", "0 0 5060 two.example.net"},
	record.SSHFP:      {"4 2 " + strings.Repeat("ab", 32), "1 1 " + strings.Repeat("CD", 20)},
	record.SVCB:       {"1 one.example.net port=443", "2 two.example.net alpn=h2"},
	record.TLSA:       {"3 1 1 " + strings.Repeat("ab", 32), "2 0 1 " + strings.Repeat("CD", 32)},
	record.TXT:        {"this is a test", "and another"},
	record.URI:        {`10 1 "https://example.net/a?b=c"`, `20 0 "ftp://example.org/"`},
}

func everyType(t *trial) {
	// Some providers check that these stand at a delegation or at a service's name.
	labels := map[record.Type]string{record.DS: "type-ns", record.SRV: "_sip._tcp", record.TLSA: "_443._tcp", record.URI: "_ftp._tcp"}
	var first, second, both []record.Set
	for _, typ := range t.limits.Types {
		values, ok := samples[typ]
		if !ok {
			t.Fatalf("the limits list the unknown type %s", typ)
		}
		if typ == record.ALIAS && t.AliasTargets[0] != "" {
			values = t.AliasTargets
		}
		label, ok := labels[typ]
		if !ok {
			label = "type-" + strings.ToLower(string(typ))
		}
		if typ == record.CAA && !t.takes(t.set(label, typ, values[0])) {
			values[0] = strings.ReplaceAll(values[0], "; ", ";") // some providers take no space there
		}
		if !t.takes(t.set(label, typ, values[0])) {
			label = "@" // some providers take ALIAS only there
		}
		first, second = append(first, t.set(label, typ, values[0])), append(second, t.set(label, typ, values[1]))
		if typ.IsSingle() {
			both = append(both, t.set(label, typ, values[0]))
		} else {
			both = append(both, t.set(label, typ, values[:]...))
		}
	}
	t.converge(first...)
	t.converge(second...)
	t.converge(both...)
	t.removeAll(both)
}

func valuesAndTTL(t *trial) {
	t.converge(t.set("a", record.A, "192.0.2.1"))
	t.converge(t.set("a", record.A, "192.0.2.1", "192.0.2.2", "192.0.2.10"))
	set := t.set("a", record.A, "192.0.2.2", "192.0.2.3")
	t.converge(set)
	set.TTL *= 2
	t.converge(set)
	set.TTL = max(t.limits.MinTTL, 1)
	t.converge(set)
	t.converge()
}

func names(t *trial) {
	room := 253 - len(t.Zone) - 1
	longest := strings.Repeat("n", (room-1)%50+1) + strings.Repeat("."+strings.Repeat("n", 49), (room-1)/50)
	build := func(address string) (sets []record.Set) {
		for _, label := range []string{"@", "*", "*.a", "a", "010", "null", "xn--bcher-kva", strings.Repeat("l", 63), longest} {
			if set := t.set(label, record.A, address); !t.limits.Overlay || t.takes(set) {
				sets = append(sets, set)
			}
		}
		if t.limits.LacksMarks() {
			return sets
		}
		return append(sets, t.set("@", record.TXT, address), t.set("_dmarc", record.TXT, address))
	}
	t.converge(build("192.0.2.1")...)
	t.converge(build("192.0.2.2")...)
	t.removeAll(build("192.0.2.2"))
}

func text(t *trial) {
	t.needsText()
	texts := []string{
		"this is a test", " padded ", `say "hi"`, `"wrapped"`, `a" "b`, `back\slash\`, `\065`, "semi; colon (paren) $x @", "CaSe",
		"café ☕", "tab\tand\nline", "`<script>&%2F+", strings.Repeat("a", 255), strings.Repeat("b", 256),
		strings.Repeat("c", 254) + `"\` + "c", strings.Repeat("d", 254) + "é", strings.Repeat("0123456789", 200),
	}
	build := func(shift int) (sets []record.Set) {
		for i := range texts {
			set := t.set(fmt.Sprint("t", i), record.TXT, record.QuoteText(texts[(i+shift)%len(texts)]))
			if t.takes(set) {
				sets = append(sets, set)
			}
		}
		return append(sets, t.set("several", record.TXT, "one", "two words", strings.Repeat("e", 260+shift)))
	}
	t.converge(build(0)...)
	t.converge(build(1)...)
	t.removeAll(build(1))
}

// boundaries expects the strings of a TXT value to be listed as they were declared, or joined with a warning.
func boundaries(t *trial) {
	t.needsText()
	const joined, split, moved = "txtvers=1rp=ipp/print", `"txtvers=1" "rp=ipp/print"`, `"txtvers=1rp=" "ipp/print"`
	warned := slices.ContainsFunc(t.plan([]record.Set{t.set("printer", record.TXT, split)}).Problems, func(p record.Problem) bool {
		return p.Code == record.CodeProviderLimit && p.Severity == record.Warning
	})
	if warned == t.limits.KeepsBoundaries {
		t.Errorf("KeepsBoundaries is %t, and whether the plan warns is %t too", t.limits.KeepsBoundaries, warned)
	}
	long := `"v=DKIM1; " "p=` + strings.Repeat("k", 250) + `"`
	for _, values := range [][]string{{joined}, {split}, {moved, "other"}, {joined, "other"}, {long, split}} {
		t.converge(t.set("printer", record.TXT, values...))
	}
	t.converge()
}

func changeOfType(t *trial) {
	alias := t.set("x", record.CNAME, "example.net")
	t.converge(alias)
	t.converge(t.set("x", record.A, "192.0.2.1"))
	t.converge(alias)
	t.converge(t.set("x", record.A, "192.0.2.1"), t.set("x", record.AAAA, "2001:db8::1"))
	t.converge(alias)
	t.converge()
}

func foreignSets(t *trial) {
	t.putForeign(t.set(ignoredLabel, record.A, "192.0.2.99"))
	t.putForeign(t.filler("deep."+ignoredLabel, "not ours"))
	if t.ownership == shared {
		t.putForeign(t.set("@", record.TXT, "site-verification=1"))
		t.putForeign(t.set("a", record.AAAA, "2001:db8::99"))
		t.putForeign(t.set("demo", record.CNAME, "example.net"))
	} else {
		stray := t.set("stray", record.A, "192.0.2.98")
		t.putForeign(stray)
		delete(t.foreign, stray.Key()) // Git is the whole zone, so this one must go
	}
	ours := []record.Set{t.set("@", record.A, "192.0.2.1"), t.set("a", record.A, "192.0.2.1")}
	t.converge(ours...)
	if t.ownership == shared {
		ours = append(ours, t.set("other", record.A, "192.0.2.1"))
		problems := t.pass(t.Provider, append(ours, t.set("demo", record.A, "192.0.2.1")))
		if !slices.ContainsFunc(problems, func(p record.Problem) bool { return p.Code == record.CodeConflict }) {
			t.Errorf("an A set beside a foreign CNAME is no conflict: %v", problems)
		}
		t.expectLive(ours)
	}
	t.removeAll(ours)
}

func bulk(t *trial) {
	if t.SkipBulk {
		t.Skip("the harness asks for no bulk writes")
	}
	var sets []record.Set
	for i := range 1001 {
		sets = append(sets, t.filler(fmt.Sprint("bulk", i), fmt.Sprintf("%0100d", i)))
	}
	t.converge(sets...)
}

// failureAtEachWrite cuts a pass off at each of its writes in turn, with that write lost or made,
// and expects the next pass to finish the job.
func failureAtEachWrite(t *trial) {
	t.putForeign(t.set(ignoredLabel, record.A, "192.0.2.99"))
	kept := t.set("kept", record.A, "192.0.2.1")
	from := []record.Set{kept, t.set("changed", record.A, "192.0.2.1"), t.set("x", record.CNAME, "example.net"), t.filler("old", "old")}
	to := []record.Set{kept, t.set("changed", record.A, "192.0.2.2"), t.set("x", record.A, "192.0.2.1"), t.filler("new", "new")}
	t.converge(from...)
	for _, made := range []bool{false, true} {
		for n, reached := 1, true; reached; n++ {
			reached = false
			for _, want := range [][]record.Set{to, from} {
				cut := &watched{Provider: t.Provider, t: t.T, failAt: n, made: made}
				problems := t.pass(cut, want)
				if cut.writes >= n && !made && !record.HasErrors(problems) {
					t.Errorf("write %d was lost and no error was reported", n)
				}
				reached = reached || cut.writes >= n
				t.converge(want...)
			}
		}
	}
}
