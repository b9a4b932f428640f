package codeowners

import (
	"bytes"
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
	// ownerCost is the work that an owner counts for, where the owners of many lines add up. Each is kept and sorted.
	ownerCost = 200
)

var errTooComplex = errors.New("it has too many or too long lines")

// owner is "@user", "@org/team", an e-mail address or GitLab's "@@role", with the line that names it.
type owner struct {
	name string
	line int
}

// ruleset is a parsed file, with the work done in matching so far.
type ruleset struct {
	// approvals lists the approvals that a change to the file needs. Each is a list of owners, any one of whom can give it.
	approvals func(file string, work *budget) ([][]owner, error)
	work      budget
	// misencoded is the first fault of encoding outside the comments. The other lines still count.
	misencoded *textfile.Error
}

// oneApproval is ruleset.approvals for a forge that asks for one approval from all the owners of a file.
func oneApproval(ownersOf func(file string, work *budget) ([]owner, error)) func(string, *budget) ([][]owner, error) {
	return func(file string, work *budget) ([][]owner, error) {
		owners, err := ownersOf(file, work)
		if len(owners) == 0 {
			return nil, err
		}
		return [][]owner{owners}, err
	}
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
// uncomment takes the forge's kind of comment off a line.
func readLines(file zones.File, uncomment func(line string) string) (lines []line, misencoded *textfile.Error, err error) {
	text, misencoded := textfile.Decode(file.Path, file.Data)
	// It is the forge that enforces the file, and nothing says that a forge reads UTF-16.
	if utf16 := text.RequireUTF8(); utf16 != nil {
		return nil, nil, cmp.Or(misencoded, utf16)
	}
	number := 0
	for whole := range strings.Lines(string(text.Data)) {
		number++
		rule := strings.TrimSpace(uncomment(whole))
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

// withByteOrderMark puts the mark that readLines has dropped back at the start of the first line.
func withByteOrderMark(file zones.File, lines []line) []line {
	const mark = "\ufeff"
	if len(lines) > 0 && lines[0].number == 1 && bytes.HasPrefix(file.Data, []byte(mark)) {
		lines[0].text = mark + lines[0].text
	}
	return lines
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
