package differential

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

// generator writes values that are mostly sound, and often close to an edge on either side of it.
type generator struct{ *rand.Rand }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// mostly picks one of the odd choices now and then, and else returns usual.
func (g generator) mostly(usual string, odd ...string) string {
	if g.oneIn(12) {
		return g.pick(odd...)
	}
	return usual
}

func (g generator) several(least, most int, separator string, one func() string) string {
	parts := make([]string, least+g.IntN(most-least+1))
	for i := range parts {
		parts[i] = one()
	}
	return strings.Join(parts, separator)
}

func (g generator) fields(fields ...string) string {
	return strings.Join(fields, g.mostly(" ", "  ", "\t"))
}

// value returns a value as a team file spells it, and as a zone file does. They differ only for literal text.
func (g generator) value(typ record.Type) (declared, zoneText string) {
	if typ.IsText() && g.oneIn(4) {
		return g.literal()
	}
	text := g.data(typ)
	// A slip in a name or in text would often give a value that a team file, by design, reads in its own way.
	if slips := []record.Type{record.A, record.AAAA, record.CAA, record.DHCID, record.DS, record.LOC, record.OPENPGPKEY,
		record.SMIMEA, record.SSHFP, record.TLSA, record.URI}; slices.Contains(slips, typ) && g.oneIn(6) {
		text = g.slip(text)
	}
	return text, text
}

// slip drops one character, or puts in a stray one.
func (g generator) slip(text string) string {
	runes := []rune(text)
	at := g.IntN(len(runes) + 1)
	if at < len(runes) && g.oneIn(3) {
		return string(slices.Delete(runes, at, at+1))
	}
	return string(runes[:at]) + g.pick(" ", `"`, `""`, `\`, `\ `, ";", "(", ")", "()", "=", ",", ".", "-", "+", "0", "9", "e", "m", "_") + string(runes[at:])
}

func (g generator) data(typ record.Type) string {
	switch typ {
	case record.A:
		return g.ipv4()
	case record.AAAA:
		return g.ipv6()
	case record.CNAME, record.DNAME, record.NS, record.PTR:
		return g.name()
	case record.MX:
		return g.fields(g.number(65535), g.name())
	case record.SRV:
		return g.fields(g.number(65535), g.number(65535), g.number(65535), g.name())
	case record.RP:
		return g.fields(g.mostly(g.pick("", "", `jo\.lee.`, `A+b\.c\.d.`)+"example.net.", ".", "@", "admin", `a\064b.example.net.`, `a\\.example.net.`), g.name())
	case record.TXT, record.SPF:
		return g.several(1, 4, g.mostly(" ", "", "\t", "  "), g.quoted)
	case record.CAA:
		tag := g.mostly(g.pick("issue", "issuewild", "iodef"), "a", "0", "is-sue", strings.Repeat("t", 15), strings.Repeat("t", 255), strings.Repeat("t", 256))
		return g.fields(g.number(255), tag, g.pick(g.quoted(), g.quoted(), g.word(), `"ca.example.net; account=1"`, `";"`))
	case record.URI:
		return g.fields(g.number(65535), g.number(65535), g.mostly(g.pick(g.quoted(), `"https://example.net/?a=b#c"`), g.word()))
	case record.DS:
		kind, digest := g.digest(map[string]int{"1": 20, "2": 32, "3": 32, "4": 48})
		return g.fields(g.number(65535), g.mostly(g.number(255), "RSASHA256", "ecdsap256sha256", "ED25519"), kind, digest)
	case record.SSHFP:
		kind, digest := g.digest(map[string]int{"1": 20, "2": 32})
		return g.fields(g.number(255), kind, digest)
	case record.TLSA, record.SMIMEA:
		kind, digest := g.digest(map[string]int{"0": 600, "1": 32, "2": 64})
		return g.fields(g.number(255), g.number(255), kind, digest)
	case record.DHCID, record.OPENPGPKEY:
		return g.broken(g.base64())
	case record.LOC:
		return g.location()
	case record.NAPTR:
		return g.fields(g.number(65535), g.number(65535), g.mostly(g.pick(`"U"`, `"s"`, `""`), g.quoted(), "U"),
			g.pick(`"E2U+sip"`, `""`, g.quoted()), g.substitution(), g.pick(".", g.name()))
	case record.HTTPS, record.SVCB:
		return g.fields(g.mostly("1", "0", g.number(65535)), g.pick(".", g.name()), g.parameters())
	}
	panic("no generator for " + typ)
}

func (g generator) number(highest int) string {
	if g.oneIn(25) {
		return g.pick(fmt.Sprint(highest+1), "-1", "+1", "1.0", "0x1", "1e1", "4294967297", `"1"`, `\049`)
	}
	return g.pick("0", "1", "010", fmt.Sprint(highest), fmt.Sprint(highest/2+1), fmt.Sprint(g.IntN(highest)), fmt.Sprint(g.IntN(highest)))
}

func (g generator) bytes(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(g.Uint32())
	}
	return data
}

func (g generator) ipv4() string {
	return g.several(4, 4, ".", func() string { return g.mostly(fmt.Sprint(g.IntN(256)), "0", "255", "256", "01") })
}

func (g generator) ipv6() string {
	group := func() string { return g.pick("0", "0000", "1", "FFFF", fmt.Sprintf("%x", g.IntN(65536))) }
	return g.mostly(g.pick(g.several(8, 8, ":", group), g.several(0, 4, ":", group)+"::"+g.several(0, 4, ":", group)),
		"::", "::ffff:"+g.ipv4(), "::"+g.ipv4(), "64:ff9b::"+g.ipv4(), "fe80::1%eth0", "00001::")
}

// name is absolute or a single label. A team file takes a name such as "a.b" for absolute, as a zone file does not.
func (g generator) name() string {
	label := func() string {
		return g.mostly(g.pick("a", "Mail", "host-1", "0", "xn--bcher-kva"), "_sip", "-a", "a-", "*", "a/b", "_a+b", `a\.b`, `\065`, `a\ b`, "a@b", "",
			strings.Repeat("l", 63), strings.Repeat("l", 64))
	}
	return g.mostly(g.several(1, 3, ".", label)+".example.net.", ".", "@", "Relative", "192.0.2.1.", "net.",
		strings.Repeat("abc.", 63)+"d.", strings.Repeat("abc.", 63)+"de.")
}

func (g generator) character() string {
	if g.oneIn(60) {
		return g.pick(`\1`, `\25x`, `\256`, `\999`)
	}
	return g.pick("a", "Z", "7", "v=spf1", "é", "☕", "=", ",", ".", "@", "$", "'", "%", "/", "{", "#",
		`\"`, `\\`, `\;`, `\.`, `\,`, `\ `, `\a`, `\000`, `\010`, `\127`, `\255`, fmt.Sprintf(`\%03d`, g.IntN(256)))
}

func (g generator) word() string { return g.several(1, 5, "", g.character) }

// quoted is one string. One of over 255 bytes is left to literal: a team file cuts it, where a zone file is refused.
func (g generator) quoted() string {
	text := g.several(0, 8, "", func() string { return g.pick(g.character(), g.character(), g.pick(" ", ";", "(", ")", "  ", "\t")) })
	return `"` + g.mostly(text, strings.Repeat("x", 255), strings.Repeat("x", 254), strings.Repeat("x", 254)+`\"`, strings.Repeat(`\200`, 255)) + `"`
}

func (g generator) literal() (declared, zoneText string) {
	declared = "x" + g.several(0, 8, "", g.character) + g.pick("", " ", `"`, "; (", strings.Repeat("y", 230+g.IntN(30)), strings.Repeat(`é\`, g.IntN(400)))
	for chunk := range slices.Chunk([]byte(declared), 255) {
		zoneText += ` "`
		for _, c := range chunk {
			zoneText += fmt.Sprintf(`\%03d`, c)
		}
		zoneText += `"`
	}
	return declared, zoneText
}

// broken cuts long data into pieces now and then, as the tools that print it do.
func (g generator) broken(data string) string {
	at := g.IntN(len(data) + 1)
	return g.pick(data, data, data[:at]+" "+data[at:], "( "+data[:at]+" "+data[at:]+" )")
}

func (g generator) digest(sizes map[string]int) (kind, digest string) {
	kind = g.mostly(g.pick("1", "2", "2", "0", "3", "4"), g.number(255), "5", "6")
	size, known := sizes[kind]
	if !known || g.oneIn(10) {
		size = g.IntN(70)
	}
	digest = hex.EncodeToString(g.bytes(size))
	return kind, g.broken(g.pick(digest, strings.ToUpper(digest)))
}

func (g generator) base64() string {
	sizes := []int{1, 2, 3, 35, 35, g.IntN(100), g.IntN(3000)}
	return g.mostly(base64.StdEncoding.EncodeToString(g.bytes(sizes[g.IntN(len(sizes))])), "AB==", "AAB=", "AA", "AA==AA==", "====", "A-_A")
}

func (g generator) location() string {
	decimal := func(below, places int) string {
		whole := fmt.Sprint(g.IntN(below))
		return g.mostly(g.pick(whole, whole+"."+g.several(1, places, "", func() string { return fmt.Sprint(g.IntN(10)) })),
			"0", whole+".", ".5", "1.23456", "1e1", "NaN", "+1", "-0", "0x1p1", fmt.Sprint(below), fmt.Sprint(below-1, ".", strings.Repeat("9", places)))
	}
	angle := func(highest int, sides ...string) string {
		parts := []string{g.mostly(fmt.Sprint(g.IntN(highest)), "0", fmt.Sprint(highest), fmt.Sprint(highest+1)), g.mostly(fmt.Sprint(g.IntN(60)), "0", "00", "60"), decimal(60, 3)}
		if g.oneIn(6) {
			parts = parts[:1+g.IntN(2)]
		}
		return g.mostly(strings.Join(parts, " "), "0 0 0", fmt.Sprint(highest, " 0 0")) + " " + g.pick(sides...)
	}
	unit := func() string { return g.mostly(g.pick("m", ""), "M") }
	altitude := g.mostly(g.pick("", "-")+decimal(9000, 2), "-100000", "-100000.01", "-0.01", "42849672.95", "42849672.96", "21374836.48", "99999999999")
	size := func() string {
		return g.mostly(g.pick(decimal(2, 2), decimal(100, 2), "10000"), "90000000", "90000000.01", "90000001", "0.00") + unit()
	}
	return g.fields(angle(90, "N", "S"), angle(180, "E", "W"), altitude+unit(), g.mostly(g.several(0, 3, " ", size), "1 1 1 1"))
}

func (g generator) substitution() string {
	atom := func() string {
		if g.oneIn(4) {
			return g.pick("^", "$", "*", "+", "?", "|", "(", ")", "()", "(|a)", "(?i)", "(?:a)", "[", "]", "[]", "[]a]", "[^]a]", "[z-a]", "[a-c-e]", "[a-]", "[--a]",
				"[[:nope:]]", "[[:word:]]", "[[:^alpha:]]", "[[:alpha:]-z]", "[a-[:digit:]]", "[[.a.]]", "[[=a=]]", "[[.]", "[[]", `[\\]`, `[\\]]`, `[\\d]`, `[a\\-z]`, "[é-ü]", "[ü-é]",
				"{", "}", "{1", "{1,", "{1x}", "{,2}", "{2,1}", "{255}", "{256}", "{01}", "*?", `\+`, `\.`, `\1`, `\\1`, `\\9`, `\\0`, `\\d`, `\\b`, `\\Q`, `\\!`, `\\\\`, `\\`, `\000`, `\200`, " ", ";", `\"`, "é")
		}
		return g.pick("a", "44", ".", "(.*)", "(a|b)", "[0-9]", "[^a]", "[[:digit:]]", `\\+`, `\\.`) + g.pick("", "", "", "*", "+", "?", "{2}", "{1,3}")
	}
	replacement := g.pick("", "sip:a@example.net", "sip:a@example.net", g.mostly(`sip:\\1@example.net`, `\1`, `\\0`, `\\2`, `\\!`, `\\\\`, `\\`, `\\x`, g.word()))
	delimiter := g.mostly("!", "/", "#", "i", "1", `\\`, " ", `\200`, "é", "|")
	expression := g.pick("", "^") + g.several(1, 3, "", atom) + g.pick("", "$", "(.*)$")
	return g.mostly(`"`+delimiter+expression+delimiter+replacement+delimiter+g.mostly("", "i", "ii", "I", "g", "!")+`"`, `""`, `""`, g.quoted())
}

func (g generator) parameters() string {
	pair := func(key, value string) string {
		return key + "=" + g.mostly(g.pick(value, `"`+value+`"`), "", `""`, value+",", `"`+value+`"x`, " "+value, `\049`+value, "("+value+")")
	}
	flag := func(key string) string { return key + g.mostly("", "=", `=""`, "=1") }
	protocol := func() string {
		return g.mostly(g.pick("h2", "h3", "http/1.1", "dot"), g.word(), `a\\,b`, `a\\\\b`, strings.Repeat("p", 255), strings.Repeat("p", 256))
	}
	unknown := g.mostly(g.pick("key10", "key667", "key65280", "key65534"), "key0", "key1", "key3", "key9", "key09", "key65535", "key65536", "key", "Key10", "nope")
	path := g.pick("/dns-query{?dns}", "/q{?dns}", g.pick("/{dns}", "/q{?a,dns}", "/q{?dns,a}", "/q{&dns*}", "/q{?dns:10}", "/q{?dns:0}", "/q{?dns:10000}", "/{a}{?dns}", "/{a.b}{?dns}", "/q{?dnsx}",
		"/q", "q{?dns}", "/{?dns", "/{}{?dns}", "/}{?dns}", "/{=dns}", "/%41{?dns}", "/%4{?dns}", "/é{?dns}", "/"+g.word()+"{?dns}"))
	all := []string{
		pair("alpn", g.several(1, 3, ",", protocol)), pair("port", g.number(65535)), pair("ech", g.base64()),
		pair("ipv4hint", g.several(1, 2, ",", g.ipv4)), pair("ipv6hint", g.several(1, 2, ",", g.ipv6)),
		pair(g.mostly("dohpath", "key7"), path), flag(g.pick("ohttp", "key8")),
		g.pick(flag(unknown), pair(unknown, g.word()), unknown+"="+g.quoted()),
	}
	g.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	chosen := all[:g.IntN(4)]
	if len(chosen) > 0 && g.oneIn(4) {
		key := func() string {
			name, _, _ := strings.Cut(g.pick(chosen...), "=")
			return g.mostly(name, "mandatory", "port", "key3", "nope")
		}
		chosen = append(chosen, pair("mandatory", g.several(1, 2, ",", key)))
	}
	if g.oneIn(10) {
		chosen = append(chosen, g.mostly(flag("no-default-alpn"), "port=1"))
	}
	return strings.Join(chosen, " ")
}
