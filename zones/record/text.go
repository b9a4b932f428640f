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

func parseText(text string) (string, error) {
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		var err error
		text, err = joinQuoted(text)
		if err != nil {
			return "", fmt.Errorf("text wrapped in double quotes is read as zone-file strings, but %w", err)
		}
	}
	if len(text) > maxText {
		return "", fmt.Errorf("the text has %d bytes; a DNS message has room for %d", len(text), maxText)
	}
	return text, nil
}

func joinQuoted(text string) (string, error) {
	var joined strings.Builder
	for text != "" {
		if text[0] != '"' {
			return "", errors.New(`some of it is outside the quotes; write an inner quote as \"`)
		}
		end := 1
		for ; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		if end >= len(text) {
			return "", errors.New("a quote is not closed")
		}
		chunk, err := unescape(text[1:end])
		if err != nil {
			return "", err
		}
		joined.WriteString(chunk)
		text = strings.TrimLeft(text[end+1:], " \t\r\n")
	}
	return joined.String(), nil
}
