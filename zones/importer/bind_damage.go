package importer

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Pasting, mailing and merging damage a zone file in ways that reach past one record. A damaged line may
// belong to any set, or give its name to the lines below, so it refuses the file instead of being listed.

var (
	conflictMarker = regexp.MustCompile(`^(<{7}|={7}|>{7})$`)
	directiveName  = regexp.MustCompile(`(?i)^\$(ORIGIN|TTL|INCLUDE|GENERATE)$`)
)

// damage says how a record's line was damaged, or is nil. unreadable is true if the record has a fault, without
// which an odd character is no damage: an international name may hold a joiner, for example.
func (s statement) damage(unreadable bool) error {
	if len(s.words) == 0 || s.isForeignComment() {
		return nil
	}
	first := s.words[0]
	switch {
	case conflictMarker.MatchString(first):
		return errors.New("this is a marker of a merge conflict; resolve it first")
	case strings.HasPrefix(first, `"`):
		return errors.New("the line starts with a quote, as when a long record was wrapped; join it to the line above")
	case len(s.words) > 1 && directiveName.MatchString(s.words[1]):
		return fmt.Errorf("%.20q stands before %s, as when a file is pasted with line numbers; remove it from every line", first, s.words[1])
	case !s.indented && first == "IN" && typeAt(s.words[1:]) == 0:
		return errors.New("the line starts with IN, which would be its name; indent it if it belongs to the name above, or else write the name as in")
	case !unreadable:
		return nil
	case s.characterFault() != nil:
		return s.characterFault()
	case s.indented && s.startsWithName():
		return fmt.Errorf("the line is indented, so it takes the name of the record above; if %.40q is its name, remove the space before it", first)
	}
	return nil
}

// startsWithName reports whether the first word can only be a name, and a record's type follows it.
func (s statement) startsWithName() bool {
	first := s.words[0]
	other := unicode.IsDigit(rune(first[0])) || bindClass(first) != 0 || bindType(first) != "" || ageStamp.MatchString(first)
	return !other && aliasClassAt(s.words, first) != 0 && typeAt(s.words[1:]) >= 0
}

// isForeignComment reports whether the line starts as a comment does in other files.
func (s statement) isForeignComment() bool {
	return len(s.words) > 0 && (strings.HasPrefix(s.words[0], "#") || strings.HasPrefix(s.words[0], "//"))
}

// characterFault names a character outside the quotes that looks like a space, like nothing or like a quote, if there is one.
func (s statement) characterFault() error {
	for _, word := range s.words {
		for _, text := range textString.FindAllString(word, -1) {
			if strings.HasPrefix(text, `"`) {
				continue
			}
			for _, c := range text {
				switch {
				case unicode.IsSpace(c) || !unicode.IsGraphic(c):
					return fmt.Errorf("the line holds the unseen character %U, as pasted text often does; type it again", c)
				case c >= '\u2018' && c <= '\u201f':
					return errors.New(`the line holds a curly quote; type a straight one (") in its place`)
				}
			}
		}
	}
	return nil
}
