package record

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxChunk = 255
	// maxText leaves room in a 65,535-byte message for the chunks' lengths, the name and a signature.
	maxText = 64000
)

// QuoteText spells literal text as zone-file strings of at most 255 bytes, in printable ASCII.
func QuoteText(text string) string {
	return `"` + strings.Join(textChunks(text), `" "`) + `"`
}

// textChunks cuts and escapes text, which is also how miekg/dns keeps TXT strings.
func textChunks(text string) []string {
	chunks := make([]string, 0, len(text)/maxChunk+1)
	for len(text) > maxChunk {
		chunks = append(chunks, escape(text[:maxChunk]))
		text = text[maxChunk:]
	}
	return append(chunks, escape(text))
}

func escape(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return text
	}
	var out []byte
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c < ' ' || c > '~':
			out = fmt.Appendf(out, `\%03d`, c)
		default:
			out = append(out, c)
		}
	}
	return string(out)
}

func unescape(text string) (string, error) {
	if !strings.Contains(text, `\`) {
		return text, nil
	}
	var out []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			if c >= '0' && c <= '9' {
				digits := text[i:min(i+3, len(text))]
				n, err := strconv.ParseUint(digits, 10, 8)
				if err != nil || len(digits) < 3 {
					return "", fmt.Errorf(`\%s is not an escape; a byte is written \000 to \255`, digits)
				}
				c, i = byte(n), i+2
			}
		}
		out = append(out, c)
	}
	return string(out), nil
}

func parseText(text string) (Value, error) {
	parts := []string{text}
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		var err error
		parts, err = splitQuoted(text)
		if err != nil {
			return Value{}, fmt.Errorf("text wrapped in double quotes is read as zone-file strings, but %w", err)
		}
	}
	value := TextValue(parts...)
	if len(value.Text) > maxText {
		return Value{}, fmt.Errorf("the text has %d bytes; a DNS message has room for %d", len(value.Text), maxText)
	}
	if len(value.Text)+len(parts) > maxText+maxText/maxChunk+1 {
		return Value{}, fmt.Errorf("the text has %d bytes in %d strings, which is more than a DNS message has room for", len(value.Text), len(parts))
	}
	return value, nil
}

// TextValue builds a TXT or SPF value from literal strings. One that is too long for a string is cut.
func TextValue(parts ...string) Value {
	value := Value{Text: strings.Join(parts, "")}
	if len(parts) < 2 {
		return value
	}
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = QuoteText(part)
	}
	if spelling := strings.Join(quoted, " "); spelling != QuoteText(value.Text) {
		value.Strings = spelling
	}
	return value
}

// Parts lists the literal strings of a TXT or SPF value. Each has at most 255 bytes.
func (v Value) Parts() []string {
	if v.Strings == "" && len(v.Text) <= maxChunk {
		return []string{v.Text}
	}
	parts, _ := splitQuoted(v.ZoneText(TXT)) // cannot fail on what QuoteText wrote
	return parts
}

// chunks lists the strings of a TXT or SPF value as miekg/dns keeps them.
func (v Value) chunks() []string {
	if v.Strings == "" {
		return textChunks(v.Text)
	}
	chunks := v.Parts()
	for i, part := range chunks {
		chunks[i] = escape(part)
	}
	return chunks
}

// splitQuoted reads a row of quoted zone-file strings.
func splitQuoted(text string) ([]string, error) {
	var parts []string
	for text != "" {
		if text[0] != '"' {
			return nil, errors.New(`some of it is outside the quotes; write an inner quote as \"`)
		}
		end := 1
		for ; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		if end >= len(text) {
			return nil, errors.New("a quote is not closed")
		}
		part, err := unescape(text[1:end])
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		text = strings.TrimLeft(text[end+1:], " \t\r\n")
	}
	return parts, nil
}
