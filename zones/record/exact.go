package record

import (
	"cmp"
	"errors"
	"slices"
)

// A TXT or SPF record holds a list of strings. Most readers join them, but some, such as DNS-SD, give each
// string a meaning of its own. The places at which one string ends and the next begins are its boundaries.
// Text that is cut only where it must be, after every 255 bytes, has none.
//
// Set.Values holds the joined text, which is all that most code needs. Code that builds a set from what
// someone wrote, or that copies values from one set to another, uses Value so that the boundaries stay.

// Value is the data of one record.
type Value struct {
	// Text is the canonical value, as ParseValue gives it.
	Text string
	// Strings is the zone-file text of a value that has boundaries, such as `"a" "b"`. It is "" for all others.
	Strings string
}

// ParseExactValue is ParseValue that keeps the boundaries.
func ParseExactValue(typ Type, text string, zone Name) (Value, error) {
	value, err := parseValue(typ, text, origin{zone: zone, dotIsAbsolute: true})
	if err == nil && value.Text == "" {
		return Value{}, errors.New("the text is empty")
	}
	return value, err
}

// ParseExactZoneValue is ParseZoneValue that keeps the boundaries.
func ParseExactZoneValue(typ Type, text string, zone Name) (Value, error) {
	return parseValue(typ, text, origin{zone: zone})
}

// ZoneText spells the value as a zone file would.
func (v Value) ZoneText(typ Type) string {
	switch {
	case v.Strings != "":
		return v.Strings
	case typ.IsText():
		return QuoteText(v.Text)
	}
	return v.Text
}

// Compared returns the value as it counts in a comparison. Text of over 255 bytes loses its boundaries,
// because hosts cut such text where they like.
func (v Value) Compared() Value {
	if len(v.Text) > maxChunk {
		return Value{Text: v.Text}
	}
	return v
}

// NewExactSet is NewSet for values that may have boundaries. Of values that compare as equal, one is kept.
func NewExactSet(name Name, typ Type, ttl uint32, values ...Value) Set {
	texts := make([]string, len(values))
	var boundaries map[string][]string
	for i, value := range values {
		texts[i] = value.Text
		if value.Strings != "" && boundaries == nil {
			boundaries = map[string][]string{}
		}
	}
	set := NewSet(name, typ, ttl, texts...)
	if boundaries == nil {
		return set
	}
	sorted := slices.SortedFunc(slices.Values(values), func(a, b Value) int {
		return cmp.Or(cmp.Compare(a.Text, b.Text), cmp.Compare(b.Strings, a.Strings))
	})
	for _, value := range slices.CompactFunc(sorted, func(a, b Value) bool { return a.Compared() == b.Compared() }) {
		// The spelling without boundaries sorts last, and is noted only beside another one.
		if value.Strings != "" || boundaries[value.Text] != nil {
			boundaries[value.Text] = append(boundaries[value.Text], value.Strings)
		}
	}
	set.Boundaries = boundaries
	return set
}

// WithValues returns a set with the same name, type, TTL and options, and other values.
func (s *Set) WithValues(values []Value) *Set {
	set := NewExactSet(s.Name, s.Type, s.TTL, values...)
	set.Options = s.Options
	return &set
}

// ExactValues lists the set's records in the order of Values. There are more of them than Values if two differ
// only in their boundaries.
func (s *Set) ExactValues() []Value {
	values := make([]Value, 0, len(s.Values))
	for _, text := range s.Values {
		spellings := s.Boundaries[text]
		if len(spellings) == 0 {
			values = append(values, Value{Text: text})
		}
		for _, spelling := range spellings {
			values = append(values, Value{Text: text, Strings: spelling})
		}
	}
	return values
}

// SameValues reports whether two sets have the same values, with the same boundaries where those count.
func (s *Set) SameValues(other *Set) bool {
	if s.Boundaries == nil && other.Boundaries == nil {
		return slices.Equal(s.Values, other.Values)
	}
	return slices.EqualFunc(s.ExactValues(), other.ExactValues(), func(a, b Value) bool { return a.Compared() == b.Compared() })
}

// BoundariesCount reports whether the set has boundaries that count in a comparison.
func (s *Set) BoundariesCount() bool {
	return s.Boundaries != nil && slices.ContainsFunc(s.ExactValues(), func(v Value) bool { return v.Compared().Strings != "" })
}

// ShownValues is Values for messages: a value whose boundaries count is spelt as its quoted strings.
func (s *Set) ShownValues() []string {
	if !s.BoundariesCount() {
		return s.Values
	}
	var shown []string
	for _, value := range s.ExactValues() {
		shown = append(shown, cmp.Or(value.Compared().Strings, value.Text))
	}
	return shown
}
