package record

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/miekg/dns"
)

// miekg/dns takes much that BIND refuses or reads otherwise. A value that someone wrote must not depend on that, so
// it passes through this file first. A value that a provider lists does not: it is there already, and if it were
// Opaque, the right value could not replace it.

// writtenData is canonicalData for a value that someone wrote.
func writtenData(typ Type, text string, from origin) (string, error) {
	fields, err := splitFields(text)
	if err != nil {
		return "", err
	}
	if typ == NAPTR && from.dotIsAbsolute {
		if err := checkBackslashes(fields); err != nil {
			return "", err
		}
	}
	if _, err := unescape(text); err != nil {
		return "", err
	}
	switch {
	case isGeneric(text):
	case typ == LOC:
		fields, err = completeLocation(fields)
	case typ == HTTPS || typ == SVCB:
		fields, err = respellParameters(fields)
	case typ == DHCID || typ == OPENPGPKEY:
		err = checkBase64(strings.Join(fields, ""))
	case typ == NAPTR && (len(fields) != 6 || strings.Contains(fields[5], `\`)):
		err = errors.New("it takes two numbers, three strings in double quotes, and a name")
	case typ == CAA && len(fields) > 1 && strings.Contains(fields[1], `\`):
		err = errors.New("the tag takes letters and digits")
	case typ == URI && (len(fields) != 3 || !isQuoted(fields[2])):
		err = errors.New("it takes two numbers and a URI in double quotes")
	}
	if err != nil {
		return "", err
	}
	canonical, err := canonicalData(typ, strings.Join(fields, " "))
	if err != nil {
		return "", err
	}
	rr, err := parseRR(typ, canonical)
	if err != nil {
		return "", err
	}
	switch rr := rr.(type) {
	case *dns.NAPTR:
		err = checkExpression(rr.Regexp)
	case *dns.HTTPS:
		err = checkDoHPath(&rr.SVCB)
	case *dns.SVCB:
		err = checkDoHPath(rr)
	}
	return canonical, err
}

// isGeneric reports whether data is in the form of RFC 3597, which gives its bytes in hex.
func isGeneric(text string) bool { return strings.HasPrefix(text, `\#`) }

func isQuoted(field string) bool {
	return len(field) >= 2 && field[0] == '"' && field[len(field)-1] == '"'
}

func checkBase64(text string) error {
	if _, err := base64.StdEncoding.Strict().DecodeString(text); err != nil {
		return errors.New("it is not base64, or a piece of it is missing")
	}
	return nil
}
