package yamlfile

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zonegate/zonegate/zones/textfile"
)

// joiners are invisible, but are part of the spelling of Persian and Indic names (RFC 5892, appendix A).
const joiners = "\u200c\u200d"

// source is a file as the YAML parser gets it: UTF-8 with LF, on the same lines as it was saved.
type source struct {
	text []byte
	// pasted lists, in rising order, the offsets in text at which a character was replaced or dropped,
	// or a joiner was kept.
	pasted []int32
	// decoded is the file before it was mended.
	decoded textfile.Text
}

// Clean returns the text that Parse reads in a file: UTF-8, with LF line ends and ordinary spaces.
func Clean(data []byte) []byte {
	decoded, _ := textfile.Decode("", data) // Parse reports the error
	return mend(decoded).text
}

// mend undoes what word processors and web pages put in a text.
func mend(decoded textfile.Text) source {
	s := source{decoded: decoded.WithLF()}
	data := s.decoded.Data
	if isPlainASCII(data) || !bytes.ContainsFunc(data, mayNeedMending) {
		s.text = data
		return s
	}
	s.text = make([]byte, 0, len(data))
	for line := range bytes.Lines(data) {
		s.appendMended(line)
	}
	return s
}

// isPlainASCII is a quick test that most files pass, and none that needs mending.
func isPlainASCII(data []byte) bool {
	for _, b := range data {
		if b == '\t' || b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func mayNeedMending(r rune) bool {
	return r == '\t' || r >= utf8.RuneSelf && (isOddSpace(r) || isInvisible(r) || strings.ContainsRune(dashes, r))
}

func isOddSpace(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }

func isInvisible(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) }

func isJoiner(r rune) bool { return r >= utf8.RuneSelf && strings.ContainsRune(joiners, r) }

// appendMended adds one line. A tab that indents content is left for the parser to refuse, as its width is unknown.
func (s *source) appendMended(line []byte) {
	content := bytes.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || isInvisible(r) })
	indent := len(line) - len(content)
	blankOrComment := len(content) == 0 || content[0] == '#'
	first, size := utf8.DecodeRune(content)
	next, _ := utf8.DecodeRune(content[size:])
	bullet := (first == '-' || strings.ContainsRune(dashes, first)) && unicode.IsSpace(next)
	for at, r := range string(line) {
		var plain string
		switch {
		case isOddSpace(r), r == '\t' && (blankOrComment || bullet && at == indent+size):
			plain = " "
		case bullet && at == indent && r != '-':
			plain = "-"
		case isJoiner(r):
			// The offset of its second byte is inside the scalar, even if the joiner starts or ends it.
			s.pasted = append(s.pasted, int32(len(s.text)+1))
			s.text = utf8.AppendRune(s.text, r)
			continue
		case !isInvisible(r):
			s.text = utf8.AppendRune(s.text, r)
			continue
		}
		s.pasted = append(s.pasted, int32(len(s.text)))
		s.text = append(s.text, plain...)
	}
}
