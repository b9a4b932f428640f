package webhook

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zonegate/zonegate/zones/record"
)

// Quoting is a server's way of spelling TXT values, on which the protocol is silent.
type Quoting string

const (
	// QuotingUnknown is Quoted, except that a set which is listed without quotes is neither changed nor deleted.
	// Such a listing can mean Plain or Stripped, and the wrong guess would add a value beside the old one.
	QuotingUnknown Quoting = ""
	// Quoted sends zone-file strings. A listed value may have quotes or not.
	Quoted Quoting = "quoted"
	// Plain sends the literal text. A listed value may have quotes or not.
	Plain Quoting = "plain"
	// Stripped is for a server that takes zone-file strings, but lists each string as a target of its own, with its
	// escapes and without its quotes. external-dns's rfc2136 provider does that.
	Stripped Quoting = "stripped"
)

// maxString is the most bytes in one string of a TXT value.
const maxString = 255

// Quotings lists the values of Quoting that can be chosen.
func Quotings() []Quoting { return []Quoting{Quoted, Plain, Stripped} }

// check is the part of Limits.Rule that refuses text which could not be read back.
func (q Quoting) check(set *record.Set) error {
	if set.Type != record.TXT {
		return nil
	}
	for _, text := range set.Values {
		switch {
		case q == Plain && isQuoted(text):
			return errors.New("takes no TXT that begins and ends with a double quote")
		case q == Plain && !utf8.ValidString(text):
			return errors.New("takes only UTF-8 in TXT")
		case q == Stripped && len(set.Values) > 1 && len(text)%maxString == 0:
			return errors.New("takes a TXT of 255 bytes, or a multiple of that, only as the one value of its set")
		}
	}
	return nil
}

// spell returns the target for a literal text.
func (q Quoting) spell(text string) string {
	if q == Plain {
		return text
	}
	return record.QuoteText(text)
}

// zoneTexts returns the listed targets of one endpoint as zone-file text, one for each record.
func (q Quoting) zoneTexts(targets []string) []string {
	if q == Stripped {
		return rejoin(targets)
	}
	texts := slices.Clone(targets)
	for i, target := range targets {
		if !isQuoted(target) {
			texts[i] = record.QuoteText(target)
		}
	}
	return texts
}

// rejoin puts the quotes back on stripped strings. Long text is cut after every 255 bytes, so a full string is
// taken to go on in the next one.
func rejoin(targets []string) []string {
	var texts, parts []string
	for i, target := range targets {
		quoted := `"` + target + `"`
		parts = append(parts, quoted)
		value, err := record.ParseExactZoneValue(record.TXT, quoted, "")
		goesOn := err == nil && len(value.Text) == maxString && i+1 < len(targets)
		if !goesOn {
			texts = append(texts, strings.Join(parts, " "))
			parts = nil
		}
	}
	return texts
}

func isQuoted(target string) bool {
	return len(target) >= 2 && target[0] == '"' && target[len(target)-1] == '"'
}
