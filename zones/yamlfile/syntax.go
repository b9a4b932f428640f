package yamlfile

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

var (
	errorLine     = regexp.MustCompile(`^line (\d+): `)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// yaml.v3's parser counts lines from 0, where its scanner counts from 1.
	parserError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
)

const valueStart = `(?:^\s*|[:,-]\s+|[\[{,]\s*)`

// slips are the usual causes of a syntax error, which yaml.v3's own messages do not name.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^(<{7}|={7}|>{7})( |$)`), "this is a Git conflict marker; finish the merge"},
	{regexp.MustCompile("^ *```"), "this is a Markdown code fence; remove it, and the one at the end"},
	{regexp.MustCompile(`^ *\t`), "the line is indented with a tab; YAML takes only spaces"},
	{regexp.MustCompile(valueStart + `\*(\.|[\s,\]}]|$)`), `YAML reads a leading * as an alias; quote the name, as in "*.a"`},
	{regexp.MustCompile(valueStart + `[“”„‘’]`), `YAML does not take curly quotes as quotes; type straight ones (")`},
	{regexp.MustCompile(`^[\x{2013}\x{2014}]`), `the line starts with a typographic dash; type hyphens (-) in its place`},
	{regexp.MustCompile(valueStart + `@`), `YAML does not allow a leading @; quote it, as in "@"`},
	{regexp.MustCompile(`(?i)[0-9a-f]::(\s|[,\]}]|$)|[\[,]\s*::`), `YAML misreads the colons of this IPv6 address; quote it, as in "2001:db8::"`},
	{regexp.MustCompile(`^[\s-]*\w+: +[^"'{\[\s#][^#]*: `), `the value holds ": "; quote it`},
}

// explainSyntax turns yaml.v3's error into a line and a message that names the likely fix. It quotes
// nothing from the file, which may be a configuration with a credential pasted into it.
func explainSyntax(err error, data []byte) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	line = 1
	if match := errorLine.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = message[len(match[0]):]
		if parserError.MatchString(message) {
			line++
		}
	}
	if match := unknownAnchor.FindStringSubmatch(message); match != nil {
		return lineAt(data, bytes.Index(data, []byte("*"+match[1]))), `YAML reads a leading * as an alias, and there is no such anchor; quote a name that starts with *`
	}
	if strings.Contains(message, "exceeded max depth") {
		return line, "the file is nested deeper than the nesting limit of " + strconv.Itoa(maxDepth)
	}
	if strings.Contains(message, "control characters") {
		unreadable := func(r rune) bool {
			return r == 0xfffe || r == 0xffff || r < ' ' && r != '\t' && r != '\n' && r != '\r' || r >= 0x7f && r < 0xa0
		}
		return lineAt(data, bytes.IndexFunc(data, unreadable)), "the line holds a control character; delete it"
	}
	number := 0
	for text := range bytes.Lines(data) {
		number++
		if number > line+1 {
			break
		}
		text = bytes.TrimRight(text[:min(len(text), 4096)], "\r\n")
		for _, slip := range slips {
			if number >= line && slip.pattern.Match(text) {
				return number, slip.advice
			}
		}
	}
	return min(line, max(number, 1)), "not valid YAML: " + message + "; check the indentation, quotes and brackets from here on"
}

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:max(offset, 0)], []byte("\n"))
}
