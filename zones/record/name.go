// Package record defines the values that every other package shares: names, record sets, canonical
// values and problems. Two values of these types mean the same in DNS exactly when they are equal.
package record

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Name is a full domain name in lower case and punycode, without the last dot.
type Name string

const (
	maxNameLength  = 253
	maxLabelLength = 63
)

// Underscores and wildcards are not host names, so the characters are checked after mapping.
var idnaProfile = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.BidiRule(), idna.CheckHyphens(false))

// ParseName reads a full name, with or without the last dot.
func ParseName(text string) (Name, error) {
	folded, err := fold(text)
	if err != nil {
		return "", err
	}
	return checkName(strings.TrimSuffix(folded, "."))
}

// ParseNameIn reads a record's name as a team file spells it: relative to zone, "@" for the apex,
// or in full when it ends in the zone's name.
func ParseNameIn(text string, zone Name) (Name, error) {
	if text == "@" {
		return zone, nil
	}
	folded, err := fold(text)
	if err != nil {
		return "", err
	}
	bare, dotted := strings.CutSuffix(folded, ".")
	switch {
	case bare == "":
		return "", errors.New(`the name is empty; write "@" for the zone's apex`)
	case Name(bare).Within(zone):
		return checkName(bare)
	case dotted:
		return "", fmt.Errorf("%q is outside the zone %s; without the last dot it would be relative to the zone", text, zone)
	}
	return checkName(bare + "." + string(zone))
}

// Within reports whether n is parent or a name below it.
func (n Name) Within(parent Name) bool { return n == parent || n.Below(parent) }

// Below reports whether n is strictly below parent.
func (n Name) Below(parent Name) bool {
	cut := len(n) - len(parent)
	return cut > 0 && n[cut-1] == '.' && n[cut:] == parent
}

// Parent drops the first label. The parent of a single label is "".
func (n Name) Parent() Name {
	dot := strings.IndexByte(string(n), '.')
	if dot < 0 {
		return ""
	}
	return n[dot+1:]
}

// FirstLabel returns what Parent drops.
func (n Name) FirstLabel() string {
	label, _, _ := strings.Cut(string(n), ".")
	return label
}

// Relative spells n relative to a zone that it is within; the apex is "@".
func (n Name) Relative(zone Name) string {
	if n == zone {
		return "@"
	}
	return strings.TrimSuffix(string(n), "."+string(zone))
}

// FQDN spells n with the last dot.
func (n Name) FQDN() string { return string(n) + "." }

// IsWildcard reports whether the first label is "*".
func (n Name) IsWildcard() bool { return strings.HasPrefix(string(n), "*.") }

func fold(text string) (string, error) {
	// Punycode takes quadratic time, and errors quote the text.
	if len(text) > utf8.UTFMax*(maxNameLength+1) {
		return "", fmt.Errorf("the name %.40q… has %d characters; DNS allows %d", text, utf8.RuneCountInString(text), maxNameLength)
	}
	for i := range len(text) {
		if text[i] < utf8.RuneSelf {
			continue
		}
		if err := checkTypography(text); err != nil {
			return "", fmt.Errorf("%q: %w", text, err)
		}
		ascii, err := toASCII(text)
		if err != nil || !utf8.ValidString(text) {
			return "", fmt.Errorf("%q is not a valid international name", text)
		}
		if strings.Contains(ascii, " ") { // said here, while the name is still as it was typed
			return "", fmt.Errorf(`%q holds ' '; a name takes letters, digits, "-" and "_"`, text)
		}
		return ascii, nil
	}
	return strings.ToLower(text), nil
}

// toASCII converts each label by itself. Given a whole name with a right-to-left label, IDNA holds all the other labels
// to its rule for mixed directions, and so would refuse the "*" or the "_dmarc" in front of a Persian or Hebrew name.
func toASCII(text string) (string, error) {
	labels := strings.Split(text, ".")
	for i, label := range labels {
		ascii, err := idnaProfile.ToASCII(label)
		if err != nil {
			return "", err
		}
		labels[i] = ascii
	}
	return strings.Join(labels, "."), nil
}

// checkTypography refuses a word processor's punctuation, which would else become punycode or data.
func checkTypography(text string) error {
	for _, r := range text {
		switch {
		case r >= '\u2010' && r <= '\u2015', r == '\u2212':
			return errors.New("it holds a typographic dash; type a hyphen (-) in its place")
		case r >= '\u2018' && r <= '\u201f':
			return errors.New(`it holds a curly quote; type a straight one (") in its place`)
		}
	}
	return nil
}

// isOrdinary is a quick test that nearly all sound names pass, and no others.
func isOrdinary(name string) bool {
	start := 0
	for i := range len(name) {
		switch c := name[i]; {
		case c >= 'a' && c <= 'z', c >= '0' && c <= '9', c == '-', c == '_':
		case c == '.' && i > start && i-start <= maxLabelLength:
			start = i + 1
		default:
			return false
		}
	}
	return start < len(name) && len(name)-start <= maxLabelLength
}

func checkName(name string) (Name, error) {
	if name == "" {
		return "", errors.New("the name is empty")
	}
	if len(name) > maxNameLength {
		return "", fmt.Errorf("the name %.40q… has %d characters; DNS allows %d", name, len(name), maxNameLength)
	}
	if isOrdinary(name) {
		return Name(name), nil
	}
	for label := range strings.SplitSeq(strings.TrimPrefix(name, "*."), ".") {
		if label == "" {
			return "", fmt.Errorf("%q has an empty label; remove the extra dot", name)
		}
		if len(label) > maxLabelLength {
			return "", fmt.Errorf("the label %q has %d characters; DNS allows %d", label, len(label), maxLabelLength)
		}
		for _, c := range label {
			switch {
			case c >= 'a' && c <= 'z', c >= '0' && c <= '9', c == '-', c == '_':
			case c == '/' && strings.HasSuffix(name, ".arpa"): // classless delegation, RFC 2317
			case c == '+' && label[0] == '_': // service names such as _sip+d2t
			case c == '*':
				return "", fmt.Errorf(`%q: "*" must be the whole first label`, name)
			default:
				return "", fmt.Errorf(`%q holds %q; a name takes letters, digits, "-" and "_"`, name, c)
			}
		}
	}
	return Name(name), nil
}
