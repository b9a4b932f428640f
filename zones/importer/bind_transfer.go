package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A zone transfer begins and ends with the zone's SOA. dig prints what it has received even if the
// connection breaks, so its output is a whole zone only if it has both.

var (
	digComment = regexp.MustCompile(`^(<<>> DiG |XFR size: |AXFR for \S+$|Transfer failed\.)`)
	digFailure = regexp.MustCompile(`(?i)^(Transfer failed|communications error|connection (to|timed out|reset)|no servers could be reached|ERROR:|Couldn't verify|WARNING -- Some TSIG)`)
	digSize    = regexp.MustCompile(`^XFR size: (\d{1,9}) records`)
)

func (s statement) isFromDig() bool {
	return len(s.words) == 0 && slices.ContainsFunc(s.comments, digComment.MatchString)
}

// isSignature reports whether the statement is a TSIG, which signs a message of the transfer and is no part of the zone.
func (s statement) isSignature() bool { return s.dataOf("TSIG") != nil }

// transfer is what a file shows of a zone transfer.
type transfer struct {
	records     int
	first, last statement
	// failure is a complaint of dig's that no record follows, and size its count of the records.
	failure, size statement
	// oneSOA is true if dig was told not to print the closing SOA.
	oneSOA bool
}

func readTransfer(statements []statement) transfer {
	var t transfer
	for _, s := range statements {
		switch {
		case s.isSignature(), s.isDirective():
		case len(s.words) > 0:
			if t.records == 0 {
				t.first = s
			}
			t.records++
			t.last, t.failure = s, statement{}
		case len(s.comments) == 0:
		case digFailure.MatchString(s.comments[0]) && t.failure.line == 0:
			t.failure = s
		case digSize.MatchString(s.comments[0]):
			t.size = s
		case strings.Contains(s.comments[0], " +onesoa"):
			t.oneSOA = true
		}
	}
	return t
}

// checkTransfer refuses dig's output unless it is a whole zone.
func checkTransfer(path string, statements []statement, e export) error {
	const advice = "so this is not the whole zone; transfer it again"
	const ifEdited = advice + ", or if you edited the file and know that it is whole, remove dig's comments"
	t := readTransfer(statements)
	if t.failure.line > 0 && (e.dialect == dig || t.records == 0) {
		return fmt.Errorf("%s:%d: the transfer failed (%.100s), %s", path, t.failure.line, t.failure.comments[0], advice)
	}
	if e.dialect != dig {
		return nil
	}
	closed := t.records > 1 && t.last.dataOf("SOA") != nil
	switch {
	case t.records == 0:
		return fmt.Errorf("%s:1: dig received no record, %s", path, advice)
	case t.first.characterFault() != nil:
		return fmt.Errorf("%s:%d: %w", path, t.first.line, t.first.characterFault())
	case t.first.dataOf("SOA") == nil:
		return fmt.Errorf("%s:%d: the transfer does not begin with an SOA, %s", path, t.first.line, ifEdited)
	case !closed && (!t.oneSOA || t.size.line == 0):
		return fmt.Errorf("%s:%d: the transfer is cut short here, without its closing SOA, %s", path, t.last.line, ifEdited)
	case t.size.line == 0:
		return nil
	}
	if !closed {
		t.records++
	}
	received, _ := strconv.Atoi(digSize.FindStringSubmatch(t.size.comments[0])[1]) // nine digits always fit
	if t.records < received {
		return fmt.Errorf("%s:%d: dig received %d records and the file has %d, %s", path, t.size.line, received, t.records, ifEdited)
	}
	return nil
}

// mayBeCutTransfer reports whether a file looks like "dig +noall +answer" without the closing SOA. Other
// programs write whole zones in just that form, so it is only worth a note.
func mayBeCutTransfer(statements []statement) bool {
	t := readTransfer(statements)
	unlikeDig := func(s statement) bool {
		inFull := len(s.words) >= 4 && strings.HasSuffix(s.words[0], ".") && s.words[2] == "IN"
		return len(s.comments) > 0 || !inFull && !s.isSignature()
	}
	return t.first.dataOf("SOA") != nil && t.last.dataOf("SOA") == nil && !slices.ContainsFunc(statements, unlikeDig)
}
