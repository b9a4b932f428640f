package yamlfile

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// source is a file as the YAML parser gets it: UTF-8 with LF, on the same lines as it was saved.
type source struct {
	text []byte
	// mended holds the rising offsets in text at which a pasted character was replaced or dropped.
	mended []int32
	// guessed is true if some bytes were not UTF-8, and were read as Windows-1252.
	guessed bool
}

// Clean returns the text that Parse reads in a file: UTF-8, with LF line ends and ordinary spaces.
func Clean(data []byte) []byte { return decode(data).text }

func decode(data []byte) source {
	var s source
	data = bytes.TrimPrefix(fromUTF16(data), []byte("\ufeff"))
	if s.guessed = !utf8.Valid(data); s.guessed {
		data = fromWindows1252(data)
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if isPlainASCII(data) || !bytes.ContainsFunc(data, mayNeedMending) {
		s.text = data
		return s
	}
	s.text = make([]byte, 0, len(data))
	for line := range bytes.Lines(data) {
		s.mend(line)
	}
	return s
}

// fromUTF16 knows UTF-16 by its BOM, or by the zero byte of a first character that is ASCII.
// It leaves damaged UTF-16 with a zero byte, which is then refused.
func fromUTF16(data []byte) []byte {
	var order binary.ByteOrder
	switch {
	case len(data) < 2:
		return data
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		order = binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		order = binary.BigEndian
	default:
		return data
	}
	text := make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) && len(data) >= 4 {
			data = data[2:]
			r = utf16.DecodeRune(r, rune(order.Uint16(data)))
		}
		if r == utf8.RuneError || utf16.IsSurrogate(r) {
			r = 0
		}
		text = utf8.AppendRune(text, r)
	}
	return append(text, make([]byte, len(data))...)
}

func fromWindows1252(data []byte) []byte {
	text := make([]byte, 0, len(data))
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		text, data = utf8.AppendRune(text, r), data[size:]
	}
	return text
}

func isPlainASCII(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b == '\t' || b >= utf8.RuneSelf })
}

func mayNeedMending(r rune) bool {
	return r == '\t' || r >= utf8.RuneSelf && (isOddSpace(r) || isInvisible(r) || strings.ContainsRune(dashes, r))
}

func isOddSpace(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }

func isInvisible(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) }

// mend appends a line with what word processors and web pages put in it undone. A tab that indents
// content is left for the parser to refuse, as its width is unknown.
func (s *source) mend(line []byte) {
	content := bytes.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || isInvisible(r) })
	indent, idle := len(line)-len(content), len(content) == 0 || content[0] == '#'
	first, size := utf8.DecodeRune(content)
	next, _ := utf8.DecodeRune(content[size:])
	bullet := (first == '-' || strings.ContainsRune(dashes, first)) && unicode.IsSpace(next)
	for at, r := range string(line) {
		var plain string
		switch {
		case isOddSpace(r), r == '\t' && (idle || bullet && at == indent+size):
			plain = " "
		case bullet && at == indent && r != '-':
			plain = "-"
		case !isInvisible(r):
			s.text = utf8.AppendRune(s.text, r)
			continue
		}
		s.mended = append(s.mended, int32(len(s.text)))
		s.text = append(s.text, plain...)
	}
}
