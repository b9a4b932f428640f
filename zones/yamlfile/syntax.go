package yamlfile

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/zonegate/zonegate/zones/record"
)

var (
	errorLine     = regexp.MustCompile(`^line (\d+): `)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// yaml.v3's parser counts lines from 0, where its scanner counts from 1.
	parserError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	// misfitError is a line that belongs to none of the lists and mappings that are open.
	misfitError = regexp.MustCompile(`^did not find expected (key|'-' indicator)`)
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

// splitError returns the line that yaml.v3's error names, and the rest of its message.
func splitError(err error) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	match := errorLine.FindStringSubmatch(message)
	if match == nil {
		return 1, message
	}
	line, _ = strconv.Atoi(match[1])
	message = message[len(match[0]):]
	if parserError.MatchString(message) {
		line++
	}
	return line, message
}

// reportSyntax turns yaml.v3's error into a problem that names the line and the likely fix. It quotes
// nothing from the file, which may be a configuration with a credential pasted into it.
func (d *Doc) reportSyntax(err error, data []byte) {
	report := func(line int, format string, args ...any) {
		d.add(record.Errorf(record.CodeSyntax, record.Position{File: d.path, Line: line}, format, args...))
	}
	line, message := splitError(err)
	if at, advice := explainByMessage(message, line, data); advice != "" {
		report(at, "%s", advice)
		return
	}
	var openQuote, earlier int
	if parserError.MatchString(message) {
		line, openQuote = refusedLine(data)
	}
	if misfitError.MatchString(message) {
		earlier = earlierSlip(data, line)
	}
	switch at, advice := slipNear(line, data); {
	case openQuote > 0:
		report(openQuote, "not valid YAML: a quote that opens here runs on to line %d; close it", record.Line(line))
	case advice != "":
		report(at, "%s", advice)
	case earlier > 0:
		report(earlier, "not valid YAML: this line is indented unlike the rest of the file, so line %d fits nowhere; check the indentation of both", record.Line(line))
	default:
		report(min(line, lineAt(data, len(data)-1)), "not valid YAML: %s; check the indentation, quotes and brackets of this line and the one above", message)
	}
}

// explainByMessage deals with the errors whose message tells the cause. For others it returns no advice.
func explainByMessage(message string, line int, data []byte) (at int, advice string) {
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
	return 0, ""
}

// slipNear looks for one of the usual slips in a line and the next. If there is none, it returns no advice.
func slipNear(line int, data []byte) (at int, advice string) {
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
	return 0, ""
}

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:max(offset, 0)], []byte("\n"))
}
