package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"gopkg.in/yaml.v3"
)

// When a line does not fit the list or mapping that it is in, yaml.v3 names the line at which that list or mapping
// starts, which may be hundreds of lines earlier. The line at fault is found in three steps:
//
//  1. The parser is given a line at a time. It stops a few lines past the one that it cannot take.
//  2. Lines are taken off the end of what it read, for as long as the error stays the same.
//  3. The line that is left may only be the first to show an earlier slip: a quote that was never closed, or a
//     block that was indented unlike the rest of the file (layout.go).

// maxRetreats bounds step 2, since each of its tries parses the file again.
const maxRetreats = 4

// lineReader hands out a text no more than a line at a time.
type lineReader struct {
	text []byte
	read int
}

func (r *lineReader) Read(buffer []byte) (int, error) {
	if r.read == len(r.text) {
		return 0, io.EOF
	}
	next := r.text[r.read:min(len(r.text), r.read+len(buffer))]
	if end := bytes.IndexByte(next, '\n'); end >= 0 {
		next = next[:end+1]
	}
	r.read += copy(buffer, next)
	return len(next), nil
}

// firstError returns the parser's error, if it has one, and the part of the text that it had read by then.
func firstError(text []byte) (read []byte, err error) {
	reader := &lineReader{text: text}
	for decoder := yaml.NewDecoder(reader); err == nil; {
		err = decoder.Decode(new(yaml.Node))
	}
	if errors.Is(err, io.EOF) {
		return text, nil
	}
	return text[:reader.read], err
}

// refusedLine returns the line at which the parser gives up. If a quote is open at the start of that line, it also
// returns the line of that quote.
func refusedLine(text []byte) (line, openQuote int) {
	read, cause := firstError(text)
	read = throughLastContent(read)
	for range maxRetreats {
		shorter := throughLastContent(withoutLastLine(read))
		_, err := firstError(shorter)
		if err != nil && strings.HasSuffix(err.Error(), "found unexpected end of stream") {
			openQuote, _ = splitError(err)
		}
		if err == nil || cause == nil || err.Error() != cause.Error() {
			break
		}
		read = shorter
	}
	return lineAt(read, len(read)-1), openQuote
}

func withoutLastLine(text []byte) []byte {
	return text[:bytes.LastIndexByte(bytes.TrimSuffix(text, []byte("\n")), '\n')+1]
}

// throughLastContent takes the blank lines and comments off the end of a text.
func throughLastContent(text []byte) []byte {
	for len(text) > 0 {
		shorter := withoutLastLine(text)
		if _, hasContent := indentOf(text[len(shorter):]); hasContent {
			break
		}
		text = shorter
	}
	return text
}

func indentOf(line []byte) (indent int, hasContent bool) {
	content := bytes.TrimLeft(line, " ")
	return len(line) - len(content), len(content) > 0 && content[0] != '\n' && content[0] != '#'
}
