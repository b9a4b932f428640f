package codeowners

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	parser "github.com/hmarr/codeowners"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/textfile"
)

const (
	// maxSize is the size from which GitHub ignores the file.
	maxSize = 3 << 20
	// The other bounds limit the time and memory that a pull request can make us spend.
	maxRules     = 20_000
	maxLine      = 4096
	maxGlobBytes = 128 << 10
	maxWork      = 200_000_000
	literalCost  = 4
)

var errTooComplex = errors.New("it has too many or too long lines")

// ownerSyntax takes all that the policy does; the parser's own refuses e-mail addresses with long endings.
var ownerSyntax = regexp.MustCompile(`^(@[\w.-]+(/[\w.-]+)?|[\w.%+-]+@[\w.-]+)$`)

type rule struct {
	parser.Rule
	literal bool
}

// ruleset is a parsed file, with the work done in matching so far.
type ruleset struct {
	rules []rule
	work  int
	// misencoded is the first fault of encoding outside the comments. The other lines still count.
	misencoded *textfile.Error
}

// parse skips invalid lines, as GitHub does.
func parse(file zones.File) (*ruleset, error) {
	if file.Err != nil {
		return nil, file.Err
	} else if len(file.Data) >= maxSize {
		return nil, errors.New("GitHub ignores a file of 3 MB or more")
	}
	text, refusal := textfile.Decode(file.Path, file.Data)
	// It is the forge that enforces the file, and nothing says that a forge reads UTF-16.
	if utf16 := text.RequireUTF8(); utf16 != nil {
		return nil, cmp.Or(refusal, utf16)
	}
	set := &ruleset{misencoded: refusal}
	number, tried, globBytes := 0, 0, 0
	for line := range strings.Lines(string(text.Data)) {
		number++
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		if set.misencoded == nil && text.Replaced && strings.Contains(line, textfile.Replacement) {
			set.misencoded = text.NotUTF8(number)
		}
		pattern, owners := cutPattern(line)
		literal := pattern != "" && pattern[0] == '/' && !strings.ContainsAny(pattern, `*?\`)
		tried++
		if !literal {
			globBytes += len(pattern)
		}
		if tried > maxRules || len(line) > maxLine || globBytes > maxGlobBytes {
			return nil, errTooComplex
		}
		// "/" matches nothing, and makes the parser's matcher panic.
		if pattern == "/" || pattern[0] == '!' || strings.ContainsAny(pattern, "[]") || strings.HasSuffix(line, `\`) {
			continue
		}
		parsed, err := parser.ParseFile(strings.NewReader(spell(pattern)+owners), parser.WithOwnerMatchers([]parser.OwnerMatcher{parser.OwnerMatchFunc(matchOwner)}))
		if err == nil && len(parsed) == 1 {
			parsed[0].LineNumber = number
			set.rules = append(set.rules, rule{parsed[0], literal})
		}
	}
	return set, nil
}

// cutPattern cuts a line before its first blank that is not escaped.
func cutPattern(line string) (pattern, rest string) {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case ' ', '\t':
			return line[:i], line[i:]
		}
	}
	return line, ""
}

var unparsable = regexp.MustCompile(`[^\w*?./@+\\ -]`)

// spell rewrites, alike in patterns and paths, the characters that GitHub takes and the parser does not.
func spell(text string) string {
	return unparsable.ReplaceAllStringFunc(text, func(char string) string { return fmt.Sprintf("(%x)", char) })
}

func matchOwner(text string) (parser.Owner, error) {
	if !ownerSyntax.MatchString(text) {
		return parser.Owner{}, parser.ErrNoMatch
	}
	return parser.Owner{Value: text}, nil
}

// match returns the last rule that matches the file, or a rule with no owners.
func (s *ruleset) match(file string) (parser.Rule, error) {
	file = spell(file)
	for _, r := range slices.Backward(s.rules) {
		s.work += literalCost
		if !r.literal {
			s.work += len(r.RawPattern()) * len(file)
		}
		if s.work > maxWork {
			return parser.Rule{}, errTooComplex
		}
		if matched, err := r.Match(file); matched || err != nil {
			return r.Rule, err
		}
	}
	return parser.Rule{}, nil
}
