package record

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
)

// ParseValue returns the canonical form of a value as a team file spells it. A target that has a
// dot is absolute; a single label or "@" is relative to zone. TXT is literal unless wrapped in quotes.
//
// The canonical form is zone-file text with absolute, lower-case targets that end in a dot. For TXT
// and SPF it is the joined, unescaped text.
func ParseValue(typ Type, text string, zone Name) (string, error) {
	value, err := ParseExactValue(typ, text, zone)
	return value.Text, err
}

// ParseZoneValue is ParseValue by the zone-file rule: only a target that ends in a dot is absolute.
func ParseZoneValue(typ Type, text string, zone Name) (string, error) {
	value, err := ParseExactZoneValue(typ, text, zone)
	return value.Text, err
}

// Target returns the name that a canonical value points at, if its type has one and it is not ".".
func Target(typ Type, value string) (Name, bool) {
	_, target, _ := cutTarget(typ, value)
	name := Name(strings.TrimSuffix(target, "."))
	return name, name != ""
}

var examples = map[Type]string{
	A: "192.0.2.1", AAAA: "2001:db8::1", ALIAS: "lb.example.net", CAA: `0 issue "letsencrypt.org"`,
	CNAME: "host.example.net", DNAME: "example.net", DS: "12345 13 2 <64 hex digits>", HTTPS: "1 . alpn=h2",
	LOC: "52 22 23 N 4 53 32 E 2m", MX: "10 mail.example.net", NAPTR: `100 10 "S" "SIP+D2U" "" _sip._udp.example.net`,
	NS: "ns1.example.net", PTR: "host.example.net", SRV: "10 5 443 host.example.net",
	SSHFP: "4 2 <64 hex digits>", SVCB: "1 host.example.net port=443", TLSA: "3 1 1 <64 hex digits>",
	DHCID: "<base64>", OPENPGPKEY: "<the key in base64>", RP: "admin.example.net contact.example.net",
	SMIMEA: "3 1 1 <64 hex digits>", URI: `10 1 "https://example.net/"`,
}

func parseValue(typ Type, text string, from origin) (Value, error) {
	if typ.IsText() {
		return parseText(text)
	}
	if !typ.Known() {
		return Value{}, fmt.Errorf("unknown type %q", typ)
	}
	value, err := parseData(typ, strings.TrimSpace(text), from)
	if wrong, ok := errors.AsType[*misspelling](err); ok {
		// In single quotes, YAML takes each backslash as it stands.
		return Value{}, fmt.Errorf("the %s value is not valid: %w; write it as: '%.2000s'", typ, err, strings.ReplaceAll(wrong.right, "'", "''"))
	}
	if err != nil {
		return Value{}, fmt.Errorf("%.80q is not a valid %s value: %w; write it like: %s", text, typ, err, examples[typ])
	}
	return Value{Text: value}, nil
}

func parseData(typ Type, text string, from origin) (string, error) {
	switch {
	case text == "":
		return "", errors.New("it is empty")
	case typ == A || typ == AAAA:
		return parseAddress(typ, text)
	case strings.ContainsFunc(text, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }):
		return "", errors.New("it holds a line break or a control character")
	}
	if err := checkTypography(text); err != nil && from.dotIsAbsolute {
		return "", err
	}
	if typ == RP {
		return parseResponsiblePerson(text, from)
	}
	before, target, after := cutTarget(typ, text)
	if target != "" {
		resolved, err := from.resolve(target)
		if err != nil {
			return "", err
		}
		target = resolved
	}
	switch typ {
	case ALIAS, CNAME, DNAME, NS, PTR:
		if target == "." {
			return "", errors.New("the target is the root")
		}
		return joinFields(before, target, after)
	case MX, SRV:
		return joinFields(before, target, after)
	}
	if from.listed {
		return canonicalData(typ, before+target+after)
	}
	return writtenData(typ, before+target+after, from)
}

func parseAddress(typ Type, text string) (string, error) {
	addr, err := netip.ParseAddr(text)
	switch {
	case err != nil || addr.Zone() != "":
		return "", errors.New("it is not an IP address")
	case typ == A && !addr.Is4():
		return "", errors.New("it is an IPv6 address, which takes type AAAA")
	case typ == AAAA && addr.Is4():
		return "", errors.New("it is an IPv4 address, which takes type A")
	case typ == A:
		return text, nil // ParseAddr accepts only the canonical spelling
	}
	return addr.String(), nil
}

// joinFields spells a value made of 16-bit numbers and then a target.
func joinFields(numbers, target, rest string) (string, error) {
	if target == "" {
		return "", errors.New("a field is missing")
	}
	if rest != "" {
		return "", fmt.Errorf("%.40q follows the target", strings.TrimSpace(rest))
	}
	var prefix string
	for field := range strings.FieldsSeq(numbers) {
		n, err := strconv.ParseUint(field, 10, 16)
		if err != nil {
			return "", fmt.Errorf("%.40q is not a number from 0 to 65535", field)
		}
		prefix += strconv.FormatUint(n, 10) + " "
	}
	return prefix + target, nil
}

// cutTarget splits a value around the field that is a domain name; target is "" if there is none.
func cutTarget(typ Type, text string) (before, target, after string) {
	const blanks = " \t"
	var skip int
	switch typ {
	case ALIAS, CNAME, DNAME, NS, PTR:
	case MX, HTTPS, SVCB:
		skip = 1
	case SRV:
		skip = 3
	case NAPTR:
		start := strings.LastIndexAny(text, blanks) + 1
		return text[:start], text[start:], ""
	default:
		return text, "", ""
	}
	rest := text
	for range skip {
		end := strings.IndexAny(rest, blanks)
		if end < 0 {
			return text, "", ""
		}
		rest = strings.TrimLeft(rest[end:], blanks)
	}
	before = text[:len(text)-len(rest)]
	if end := strings.IndexAny(rest, blanks); end >= 0 {
		return before, rest[:end], rest[end:]
	}
	return before, rest, ""
}

// origin says where a value comes from, which decides how it is read.
type origin struct {
	zone Name
	// dotIsAbsolute is true for a team file, in which a target with a dot needs no last one.
	dotIsAbsolute bool
	// listed is true for what a provider lists. That is read as leniently as the first release read it, and no more so:
	// a set that it listed as Opaque must not become one to delete.
	listed bool
}

func (o origin) resolve(target string) (string, error) {
	switch target {
	case ".":
		return target, nil
	case "@":
		return o.zone.FQDN(), nil
	}
	folded, err := fold(target)
	if err != nil {
		return "", err
	}
	bare, absolute := strings.CutSuffix(folded, ".")
	if o.dotIsAbsolute {
		if _, err := netip.ParseAddr(bare); err == nil && !absolute {
			return "", errors.New("the target must be a name, not an IP address")
		}
		absolute = absolute || strings.Contains(bare, ".")
	}
	if !absolute {
		bare += "." + string(o.zone)
	}
	name, err := checkName(bare)
	return name.FQDN(), err
}
