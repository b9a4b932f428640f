package record

import (
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"
)

var digest = strings.Repeat("ab", 32)

var goodValues = []struct {
	typ        Type
	text, want string
}{
	{A, " 192.0.2.1 ", "192.0.2.1"},
	{AAAA, "FD21:0:0:0:0:0:0:2", "fd21::2"},
	{AAAA, "::ffff:c000:201", "::ffff:192.0.2.1"},
	{ALIAS, "LB.example.net", "lb.example.net."},
	{CAA, `0 ISSUE letsencrypt.org`, `0 issue "letsencrypt.org"`},
	{CAA, `0 issue ";"`, `0 issue ";"`},
	{CAA, `0 issue "a\\b"`, `0 issue "a\\b"`},
	{CNAME, "www", "www.example.com."},
	{CNAME, "@", "example.com."},
	{CNAME, "bücher.example", "xn--bcher-kva.example."},
	{DHCID, "AAIBY2/AuCccgoJbsaxcQc9TUapptP69 lOjxfNuVAA2kjEA=", "AAIBY2/AuCccgoJbsaxcQc9TUapptP69lOjxfNuVAA2kjEA="},
	{OPENPGPKEY, "bm90IGEg a2V5", "bm90IGEga2V5"},
	{RP, `Jo\.Lee+dns.Example.net info`, `jo\.lee+dns.example.net. info.example.com.`},
	{RP, "admin .", "admin.example.com. ."},
	{SMIMEA, "3 1 1 " + strings.ToUpper(digest), "3 1 1 " + digest},
	{URI, `10 1 "https://Example.net/a\\b"`, `10 1 "https://Example.net/a\\b"`},
	{DNAME, "example.net.", "example.net."},
	{DS, "1 13 2 " + digest[:32] + " " + digest[32:], "1 13 2 " + strings.ToUpper(digest)},
	{HTTPS, "1 . port=443 alpn=h2,h3", `1 . alpn="h2,h3" port="443"`},
	{HTTPS, "0 Pool", "0 pool.example.com."},
	{LOC, "52 22 23 N 4 53 32 E 2m", "52 22 23.000 N 04 53 32.000 E 2m 1m 10000m 10m"},
	{HTTPS, "1 . key8 mandatory=key8", `1 . mandatory="ohttp" ohttp=""`},
	{LOC, "52 22 1.001 N 4 53 E 2m", "52 22 1.001 N 04 53 0.000 E 2m 1m 10000m 10m"},
	{MX, "010\tMail", "10 mail.example.com."},
	{MX, "0 .", "0 ."},
	{NAPTR, `100 10 "S" "SIP+D2U" "" _sip._udp.Example.net`, `100 10 "S" "SIP+D2U" "" _sip._udp.example.net.`},
	{NAPTR, `1 1 "U" "E2U+sip" "!^(.*)$!sip:\\1@x!" .`, `1 1 "U" "E2U+sip" "!^(.*)$!sip:\\1@x!" .`},
	{NS, "ns1.example.net", "ns1.example.net."},
	{PTR, "host.example.net", "host.example.net."},
	{SPF, "v=spf1 -all", "v=spf1 -all"},
	{SRV, "1  2  443 host", "1 2 443 host.example.com."},
	{SSHFP, "4 2 " + digest, "4 2 " + strings.ToUpper(digest)},
	{SVCB, "1 a.example.net ipv6hint=2001:DB8:0::1", `1 a.example.net. ipv6hint="2001:db8::1"`},
	{TLSA, "3 1 1 " + strings.ToUpper(digest), "3 1 1 " + digest},
	{TXT, ` a "b" \c; é `, ` a "b" \c; é `},
	{TXT, `"a" "b\"\\\010"`, "ab\"\\\n"},
	{TXT, `"\"quoted\""`, `"quoted"`},
	{TXT, strings.Repeat(`é\`, 300), strings.Repeat(`é\`, 300)},
}

var badValues = map[Type][]string{
	A:     {"", "192.0.2", "192.0.2.01", "::1", "192.0.2.1 x"},
	AAAA:  {"192.0.2.1", "fe80::1%eth0"},
	CAA:   {"0 issue", `256 issue "x"`, `0 is-sue "x"`, "0 issue a;b", `0 issue "open`, `0 iss\ue "x"`, `0 issue "\256"`, `0 issue "\1"`, `\# 0`},
	CNAME: {".", "192.0.2.1", "a b", "a..b", "https://example.net", "a\nb A 192.0.2.1"},
	DS:    {"1 13 2", "1 13 2 abcd", "1 13 2 " + digest[1:] + "x"},
	HTTPS: {
		"1", "0 . alpn=h2", "1 . port=1 port=2", "1 . nonsense=1", "1 . mandatory=port", "1 . no-default-alpn",
		"1 . mandatory=mandatory", "1 . mandatory=port,port port=1", "1 . alpn", `0"0`, `0"a"`,
		"1 . dohpath=/q", "1 . ech=AB==", "1 . key667=a;b", `1 . key667=a\;b;c`, "1 . ipv4hint=192.0.2.1,",
	},
	LOC: {"91 0 0 N 0 0 0 E 0m", "52", "90 1 0 N 0 E 0m", "1 1 NaN N 0 E 0m", "0 N 0 E -100001m", "0 N 0 E 1.234m", "0 N 0 E 0 1 1 1 1"},
	MX:  {"mail.example.net", "65536 mail", "10 mail more", "-1 mail"},
	NAPTR: {
		"1 1", `1 1 "" "" "" a\ b.example.net.`, `1 1 "U" "x" "plain" .`, `1 1 "U" "x" "!(!a!" .`, `1 1 "U" "x" "!a!\\1!" .`, `1 1 "U" "x" "!a!b!g" .`,
		`1 1 "U" "x" "!^+44!b!" .`, `1 1 "U" "x" "!a*?!b!" .`, `1 1 "U" "x" "!(a|)!b!" .`, `1 1 "U" "x" "!a{256}!b!" .`,
		`1 1 "U" "x" "!\\44!b!" .`,
	},
	SRV:        {"1 2 host"},
	SSHFP:      {"4 2 abcd"},
	TLSA:       {"3 1 1"},
	TXT:        {"", `""`, `"a" b "c"`, `"a\"`, `"\256"`, strings.Repeat("a", 64001)},
	DHCID:      {"!", "()"},
	OPENPGPKEY: {"abc", "()"},
	RP:         {"admin.example.net", "jo@example.net .", `a\b.example.net .`, ".a .", "a b c"},
	SMIMEA:     {"3 1 1 abcd"},
	URI:        {"10 1", `10 1 ""`, `10 1 "a" "b"`},
	"SOA":      {"n. h. 1 1 1 1 1"},
}

func TestParseValue(t *testing.T) {
	missing := Types()
	for _, test := range goodValues {
		if got, err := ParseValue(test.typ, test.text, testZone); got != test.want || err != nil {
			t.Errorf("%s %q: got %q, %v; want %q", test.typ, test.text, got, err, test.want)
		}
		missing = slices.DeleteFunc(missing, func(typ Type) bool { return typ == test.typ })
	}
	if len(missing) > 0 {
		t.Errorf("no case for %v", missing)
	}
	for typ, texts := range badValues {
		for _, text := range texts {
			if got, err := ParseValue(typ, text, testZone); err == nil {
				t.Errorf("%s %.80q was read as %.80q", typ, text, got)
			}
		}
	}
}

func TestALoneBackslashInARegexpIsShownDoubled(t *testing.T) {
	for wrong, right := range map[string]string{
		`!^\+44(.*)$!sip:a@example.net!`: `!^\\+44(.*)$!sip:a@example.net!`,
		`!^(.*)$!sip:\1@example.net!`:    `!^(.*)$!sip:\\1@example.net!`,
		`!^(.*)\.a\\.b$!tel:\100!`:       `!^(.*)\\.a\\.b$!tel:\\100!`,
	} {
		value := func(regexp string) string { return `100 10 "U" "E2U+sip" "` + regexp + `" .` }
		if _, err := ParseValue(NAPTR, value(wrong), testZone); err == nil || !strings.HasSuffix(err.Error(), "'"+value(right)+"'") {
			t.Errorf("%s: got %v, want an error that shows %s", wrong, err, right)
		}
		if got, err := ParseValue(NAPTR, value(right), testZone); got != value(right) {
			t.Errorf("%s: got %s, %v", right, got, err)
		}
	}
}

func TestLiveSet(t *testing.T) {
	if got := LiveSet("WWW.example.com.", CNAME, 60, []string{"a.b"}, testZone); got.Name != "www.example.com" || got.Opaque || got.Values[0] != "a.b.example.com." {
		t.Errorf("got %+v", got)
	}
	for _, set := range []Set{
		LiveSet("a.example.com", TXT, 60, []string{`""`}, testZone),
		LiveSet("a.example.com", A, 60, nil, testZone),
		LiveSet("a.example.com", A, 60, []string{"192.0.2.1", "x"}, testZone),
		LiveSet("a.example.com", "HINFO", 60, []string{"a b"}, testZone),
		// A team file takes these two, but the first release left them alone.
		LiveSet("a.example.com", LOC, 60, []string{"52 22 N 4 53 E 2m"}, testZone),
		LiveSet("a.example.com", HTTPS, 60, []string{"1 . key8"}, testZone),
		LiveSet("a b.example.com", A, 60, []string{"192.0.2.1"}, testZone),
	} {
		if !set.Opaque {
			t.Errorf("%+v is not opaque", set)
		}
	}
}

// FuzzParseValue checks that a canonical value stays itself as text, in a zone file and on the wire.
func FuzzParseValue(f *testing.F) {
	for _, test := range goodValues {
		f.Add(uint8(slices.Index(knownTypes, test.typ)), test.text)
	}
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		typ := knownTypes[int(index)%len(knownTypes)]
		value, err := ParseValue(typ, text, testZone)
		if err != nil {
			return
		}
		set := NewSet("a.example.com", typ, 60, value)
		if again, err := ParseValue(typ, set.ZoneText()[0], testZone); again != value {
			t.Fatalf("%s %q became %q, then %q, %v", typ, text, value, again, err)
		}
		if typ == ALIAS {
			return
		}
		rrs, err := set.RRs()
		if err != nil {
			t.Fatal(err)
		}
		line := rrs[0].String()
		if typ == LOC {
			line = PadSeconds(line)
		}
		fromFile, err := dns.NewRR(line)
		if err != nil {
			t.Fatalf("%s %q: %v", typ, value, err)
		}
		fromWire, err := throughWire(rrs[0], dns.MaxMsgSize)
		if err != nil {
			t.Fatalf("%s %q: %v", typ, value, err)
		}
		if got := SetsFromRRs([]dns.RR{fromFile, fromWire}, testZone); len(got) != 1 || !got[0].Same(&set) {
			t.Fatalf("%s %q came back as %+v", typ, value, got)
		}
	})
}
