package codeowners

import (
	"cmp"
	"errors"
	"strings"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/textfile"
)

// These bounds limit the time and memory that a pull request can make us spend.
const (
	maxRules = 20_000
	maxLine  = 4096
	maxWork  = 200_000_000
	// ruleCost is the least work that trying a rule counts for.
	ruleCost = 4
)

var errTooComplex = errors.New("it has too many or too long lines")

// owner is "@user", "@org/team" or an e-mail address, with the line that names it.
type owner struct {
	name string
	line int
}

// ruleset is a parsed file, with the work done in matching so far.
type ruleset struct {
	owners func(file string, work *budget) ([]owner, error)
	work   budget
	// misencoded is the first fault of encoding outside the comments. The other lines still count.
	misencoded *textfile.Error
}

// budget is the work done in matching.
type budget int

func (b *budget) spend(work int) error {
	*b += budget(work)
	if *b > maxWork {
		return errTooComplex
	}
	return nil
}

type line struct {
	number int
	text   string
}

// readLines returns the lines that are neither blank nor only a comment, and the first fault of encoding among them.
func readLines(file zones.File) (lines []line, misencoded *textfile.Error, err error) {
	text, misencoded := textfile.Decode(file.Path, file.Data)
	// It is the forge that enforces the file, and nothing says that a forge reads UTF-16.
	if utf16 := text.RequireUTF8(); utf16 != nil {
		return nil, nil, cmp.Or(misencoded, utf16)
	}
	number := 0
	for whole := range strings.Lines(string(text.Data)) {
		number++
		rule := strings.TrimSpace(cutComment(whole))
		if rule == "" {
			continue
		}
		if len(lines) == maxRules || len(rule) > maxLine {
			return nil, nil, errTooComplex
		}
		if misencoded == nil && text.Replaced && strings.Contains(rule, textfile.Replacement) {
			misencoded = text.NotUTF8(number)
		}
		lines = append(lines, line{number: number, text: rule})
	}
	return lines, misencoded, nil
}

// cutComment cuts a line before its first "#" that is not escaped. A forge that has no such escape cuts it again.
func cutComment(line string) string {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '#':
			return line[:i]
		}
	}
	return line
}
