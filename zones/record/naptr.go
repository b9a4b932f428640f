package record

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A NAPTR's regexp is !expression!replacement!flags (RFC 3402, section 3.2). It has two layers of escapes: the zone
// file's, and inside that its own. So the expression ^\+44 is written "^\\+44".

// misspelling is an error that knows how the whole value should have been written.
type misspelling struct{ reason, right string }

func (m *misspelling) Error() string { return m.reason }

// zoneEscape matches a backslash and what it escapes. It takes \1 and two digits for a group and two digits unless
// they give a byte that needs escaping, since nobody writes \100 for "d".
var zoneEscape = regexp.MustCompile(`\\(0\d\d|12[7-9]|1[3-9]\d|2[0-4]\d|25[0-5]|[\\";])?`)

// checkBackslashes refuses a backslash that was meant for the regexp, and that the zone-file layer would drop.
func checkBackslashes(fields []string) error {
	const regexpField = 4
	if len(fields) <= regexpField {
		return nil
	}
	right := slices.Clone(fields)
	right[regexpField] = zoneEscape.ReplaceAllStringFunc(fields[regexpField], func(escape string) string {
		if escape == `\` {
			return `\\`
		}
		return escape
	})
	if right[regexpField] == fields[regexpField] {
		return nil
	}
	return &misspelling{reason: "a single backslash in its regexp would be dropped, so each must be doubled", right: strings.Join(right, " ")}
}

// checkSubstitution checks the form of a regexp, and returns its expression.
func checkSubstitution(escaped string) (expression string, err error) {
	text, err := unescape(escaped)
	if err != nil || text == "" {
		return "", err
	}
	parts, start, lastGroup := []string(nil), 1, 0
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			parts, start = append(parts, text[start:i]), i+1
		} else if text[i] == '\\' && i+1 < len(text) {
			i++
			if len(parts) == 1 && text[i] == '0' {
				return "", errors.New("the regexp's groups are numbered from 1")
			}
			if len(parts) == 1 && text[i] >= '1' && text[i] <= '9' {
				lastGroup = max(lastGroup, int(text[i]-'0'))
			}
		}
	}
	if len(parts) != 2 || parts[0] == "" || strings.Trim(text[start:], "i") != "" ||
		strings.ContainsAny(text[:1], `0123456789\i`) || strings.Contains(text, "\x00") {
		return "", errors.New("the regexp must be empty or have the form !expression!replacement!flags")
	}
	if parsed, err := syntax.Parse(parts[0], syntax.POSIX|syntax.PerlX); err != nil || parsed.MaxCap() < lastGroup {
		return "", errors.New("the regexp is malformed, or lacks a group that the replacement uses")
	}
	return parts[0], nil
}

// checkExpression refuses what is not a plain POSIX extended regular expression. BIND checks each one, and does not
// load a zone that holds a bad one.
func checkExpression(escaped string) error {
	expression, err := checkSubstitution(escaped)
	if err != nil || expression == "" {
		return err
	}
	previous := "("
	for rest := expression; rest != ""; {
		token := expressionToken.FindString(rest)
		switch {
		case token == "" || token[0] == '[' && !rangesAscend(token),
			isRepeat(token) && (isRepeat(previous) || slices.Contains([]string{"(", "|", "^", "$"}, previous)),
			token == "|" && (previous == "(" || previous == "|" || rest == "|"),
			token == ")" && previous == "|":
			return fmt.Errorf("the regexp is not a POSIX extended regular expression from %.20q on", rest)
		}
		previous, rest = token, rest[len(token):]
	}
	return nil
}

var (
	// expressionToken matches an escaped character other than a digit, a bound of up to 255, a bracket expression,
	// or a plain character.
	expressionToken = func() *regexp.Regexp {
		const (
			count  = `(25[0-5]|2[0-4]\d|1?\d?\d)`
			class  = `\[:(alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit):\]`
			member = `(` + class + `|[^][\x{80}-\x{10ffff}-]-[^][\x{80}-\x{10ffff}-]|[^][-])`
		)
		return regexp.MustCompile(`(?s)^(\\\D|\{` + count + `(,` + count + `?)?\}|\[\^?([]-]` + member + `*|` + member + `+)-?\]|[^[\\{])`)
	}()
	bracketRange = regexp.MustCompile(`(?s)[^[^]-[^]]`)
)

func isRepeat(token string) bool { return strings.ContainsAny(token[:1], "*+?{") }

func rangesAscend(bracket string) bool {
	return !slices.ContainsFunc(bracketRange.FindAllString(bracket, -1), func(span string) bool { return span[0] > span[len(span)-1] })
}
