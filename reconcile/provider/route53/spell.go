package route53

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/zonegate/zonegate/zones/record"
)

// Route 53 reads \ddd as octal, where a zone file reads it as decimal.
var escapePattern = regexp.MustCompile(`(?s)\\([0-9]{3}|.)`)

var serviceTargetPattern = regexp.MustCompile(`^(\d+\s+\S*[^.\s])(\s|$)`)

// respell replaces each \ddd, read in the given base. It reports false if one is not a byte.
func respell(text string, base int, spell func(byte) string) (string, bool) {
	if !strings.Contains(text, `\`) {
		return text, true
	}
	sound := true
	return escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		if escape[1] < '0' || escape[1] > '9' {
			return escape
		}
		code, err := strconv.ParseUint(escape[1:], base, 8)
		if err != nil || len(escape) != len(`\ddd`) {
			sound = false
			return escape
		}
		return spell(byte(code))
	}), sound
}

func octal(b byte) string { return fmt.Sprintf(`\%03o`, b) }

// plain reports whether a byte needs no escape within a label that is sent to Route 53.
func plain(b byte) bool {
	return 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b == '-' || b == '_' || b == '*'
}

// zoneFileByte spells a byte for a zone file, in a name or in text.
func zoneFileByte(b byte) string {
	if plain(b) || b == '/' {
		return string(rune(b))
	}
	return fmt.Sprintf(`\%03d`, b)
}

// readName returns a listed name as a zone file spells it, in lower case and without the last dot.
func readName(name *string) string {
	text, _ := respell(aws.ToString(name), 8, zoneFileByte) // a bad escape stays, and makes its set Opaque
	return strings.ToLower(strings.TrimSuffix(text, "."))
}

// withLastDot ends a value's target in a dot. Route 53 takes every target as absolute, and lists it as it was typed.
func withLastDot(typ record.Type, value string) string {
	switch typ {
	case record.CNAME, record.MX, record.NAPTR, record.NS, record.PTR, record.SRV:
		return strings.TrimSuffix(strings.TrimSpace(value), ".") + "."
	case record.HTTPS, record.SVCB:
		return serviceTargetPattern.ReplaceAllString(value, "$1.$2")
	}
	return value
}

func spellName(name record.Name) string {
	var text strings.Builder
	for _, b := range []byte(name.FQDN()) {
		if plain(b) || b == '.' {
			text.WriteByte(b)
		} else {
			text.WriteString(octal(b))
		}
	}
	return text.String()
}

func spellValues(set *record.Set) []string {
	values := set.ZoneText()
	for i, value := range values {
		values[i], _ = respell(value, 10, octal) // canonical text has no bad escape
	}
	return values
}
