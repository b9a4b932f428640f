package importer

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// statement is one record or directive of a zone file, which parentheses may spread over several lines.
type statement struct {
	line     int
	indented bool
	// words keep their quotes and escapes.
	words    []string
	comments []string
	text     string
	// fault says why the words cannot be trusted.
	fault string
}

// zoneFileLines cuts a file into lines, whichever way an editor saved it.
func zoneFileLines(data []byte) []string {
	text := string(data)
	for mark, order := range map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian} {
		if strings.HasPrefix(text, mark) {
			units := make([]uint16, len(data)/2)
			for i := range units {
				units[i] = order.Uint16(data[2*i:])
			}
			text = string(utf16.Decode(units))
		}
	}
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff")), "\n")
}

// nextStatement reads the statement at lines[start], and returns the index after it. One whose
// parenthesis is never closed takes only its first line, so that it does not swallow the rest.
func nextStatement(lines []string, start int) (statement, int) {
	s := statement{line: start + 1, text: lines[start], indented: strings.IndexAny(lines[start], " \t") == 0}
	open := s.scan(lines[start], false)
	if !open {
		return s, start + 1
	}
	first := s
	for end := start + 1; end < len(lines) && s.fault == ""; end++ {
		if !s.scan(lines[end], true) {
			s.text = strings.Join(lines[start:end+1], "\n")
			return s, end + 1
		}
	}
	first.fault = "a parenthesis or a quote is not closed"
	return first, start + 1
}

// scan adds one line, and reports whether a parenthesis is open at its end.
func (s *statement) scan(line string, open bool) bool {
	start, quoted := 0, false
	endWord := func(end int) {
		if end > start {
			s.words = append(s.words, line[start:end])
		}
		start = end + 1
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ';':
			endWord(i)
			if comment := strings.TrimSpace(strings.TrimLeft(line[i:], ";")); comment != "" {
				s.comments = append(s.comments, comment)
			}
			return open
		case c == ' ' || c == '\t':
			endWord(i)
		case c == '(' || c == ')':
			endWord(i)
			if open == (c == '(') {
				s.fault = "the parentheses do not match"
				return open
			}
			open = !open
		}
	}
	endWord(len(line))
	if quoted {
		s.fault = "a quote is not closed"
	}
	return open
}

// bareWord drops a word's quotes, and keeps its escapes.
var bareWord = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `"`, "").Replace

// isTemplate reports whether a template engine's brackets stand outside the quotes.
func (s *statement) isTemplate() bool {
	for _, word := range s.words {
		word, _, _ = strings.Cut(word, `"`)
		if strings.Contains(word, "{{") || strings.Contains(word, "{%") || strings.Contains(word, "<%") {
			return true
		}
	}
	return false
}
