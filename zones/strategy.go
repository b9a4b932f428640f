package zones

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/zonegate/zonegate/zones/yamlfile"
)

// Strategy says what is done with a team's plan.
type Strategy string

// FullSync applies the plan, DryRun holds it, and Disabled makes none.
const (
	FullSync Strategy = "FullSync"
	DryRun   Strategy = "DryRun"
	Disabled Strategy = "Disabled"
)

// strategies runs from the least cautious to the most.
var strategies = []Strategy{FullSync, DryRun, Disabled}

// The patterns below are for lower-case text.
var (
	// entryKey matches a key of a record or a discovery rule, with its colon.
	entryKey = `["']?\b(?:` + strings.ToLower(strings.Join(slices.Concat(recordKeys, ruleKeys), "|")) + `)["']?:`
	// blockEntry matches such a key at the start of a line. Its group is what indents the key.
	blockEntry = regexp.MustCompile(`^([ -]*)` + entryKey)
	// flowEntry matches such a key inside {…}, with its value.
	flowEntry = regexp.MustCompile(`[{,]\s*` + entryKey + `\s*(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|\[[^\]]*\]|\{[^}]*\}|[^,}]*)`)
	// cautiousStrategy matches DryRun or Disabled as the value of "strategy", which may be misspelt or
	// wrongly indented, or as the whole value of any key at the top level.
	cautiousStrategy = regexp.MustCompile(`(?m)\bst\w+y\W+(?:(?:&\w+|!!str)\W+)?(?:dry.?run|disabled)|^["']?\w+\W+(?:dry.?run|disabled)\W*$`)
)

// statesCautiousStrategy reports whether a file that could not be read whole says DryRun or Disabled.
// A slip elsewhere in such a file must not make the team's plan apply. As the file may not be YAML, this
// goes by its lines. Comments and the values of records and rules, notes among them, do not count.
func statesCautiousStrategy(data []byte) bool {
	text := bytes.ToLower(yamlfile.Clean(data))
	// Zero bytes are left out, so that the words are also found in a file that was refused for having them.
	text = slices.DeleteFunc(text, func(b byte) bool { return b == 0 })
	// This spares most files the regular expressions, which take seconds on a large one.
	if !mayNameCautiousStrategy(text) {
		return false
	}
	return cautiousStrategy.Match(withoutEntries(text))
}

func mayNameCautiousStrategy(text []byte) bool {
	return bytes.Contains(text, []byte("dry")) || bytes.Contains(text, []byte("disabled"))
}

// withoutEntries drops the comments, and the keys of records and rules with their values.
func withoutEntries(text []byte) []byte {
	var kept []byte
	// entryColumn is the column of the key whose value is being dropped, or -1. Deeper lines continue that value.
	entryColumn := -1
	for line := range bytes.Lines(text) {
		line = bytes.TrimRight(line, " \n")
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		if len(line) == 0 || entryColumn >= 0 && indent > entryColumn {
			continue
		}
		if match := blockEntry.FindSubmatch(line); match != nil {
			entryColumn = len(match[1])
			continue
		}
		entryColumn = -1
		if mayNameCautiousStrategy(line) {
			line = flowEntry.ReplaceAll(line, nil)
		}
		line, _, _ = bytes.Cut(line, []byte("#"))
		kept = append(kept, line...)
		kept = append(kept, '\n')
	}
	return kept
}
