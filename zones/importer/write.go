package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// lineWidth is the longest that a record with several values may be on one line.
const lineWidth = 120

// teamText writes a zone as a team file, and returns the line of each entry. Horizon, if not
// empty, is the only provider at which the records are to be published.
func teamText(zone *Zone, horizon string) (string, map[record.Key]int) {
	var out []string
	comment := func(indent, text string) {
		for line := range strings.Lines(text) {
			out = append(out, strings.TrimRight(indent+"# "+Printable(strings.TrimRight(line, "\r\n")), " "))
		}
	}
	ttl := commonestTTL(zone.Entries)
	comment("", zone.Comment)
	out = append(out, "zones:", "  "+yamlScalar(string(zone.Name))+":", fmt.Sprint("    ttl: ", ttl), "    records:")
	if len(zone.Entries) == 0 {
		out[len(out)-1] += " []"
	}
	lines := make(map[record.Key]int, len(zone.Entries))
	for _, entry := range zone.Entries {
		comment("      ", entry.Comment)
		lines[entry.Key()] = len(out) + 1
		out = append(out, recordLines(&entry.Set, zone.Name, ttl, horizon)...)
	}
	for _, skipped := range zone.Skipped {
		out = append(out, "")
		comment("      ", "Not imported: "+skipped.String())
		for line := range strings.Lines(skipped.Text) {
			comment("      ", "  "+line)
		}
	}
	return strings.Join(out, "\n") + "\n", lines
}

// String says on one line where the set is, and why it was skipped.
func (s Skipped) String() string {
	return Printable(fmt.Sprintf("%s: %s %s: %s", s.At, s.Name, s.Type, s.Reason))
}

// Printable replaces whatever could end a comment or drive a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func commonestTTL(entries []Entry) uint32 {
	counts, best := map[uint32]int{}, uint32(zones.DefaultTTL)
	for _, entry := range entries {
		if entry.AutoTTL {
			continue
		}
		counts[entry.TTL]++
		if cmp.Or(counts[entry.TTL]-counts[best], cmp.Compare(best, entry.TTL)) > 0 {
			best = entry.TTL
		}
	}
	return best
}

func recordLines(set *record.Set, zone record.Name, blockTTL uint32, horizon string) []string {
	name := set.Name.Relative(zone)
	if read, _ := record.ParseNameIn(name, zone); read != set.Name {
		name = set.Name.FQDN()
	}
	head := []string{"name: " + yamlScalar(name), "type: " + string(set.Type)}
	var tail []string
	if set.TTL != blockTTL || set.AutoTTL {
		tail = append(tail, "ttl: "+set.TTLText())
	}
	if set.Proxied != record.Unset {
		tail = append(tail, fmt.Sprint("proxied: ", set.IsProxied()))
	}
	if horizon != "" {
		tail = append(tail, "providers: ["+yamlScalar(horizon)+"]")
	}
	var values []string
	for _, value := range set.ExactValues() {
		text := value.Text
		if set.Type.IsText() && (value.Strings != "" || !readsLiterally(text)) {
			text = value.ZoneText(set.Type)
		}
		values = append(values, yamlScalar(text))
	}
	field := "values: [" + strings.Join(values, ", ") + "]"
	if len(values) == 1 {
		field = "value: " + values[0]
	}
	if line := "      - {" + strings.Join(slices.Concat(head, []string{field}, tail), ", ") + "}"; len(values) == 1 || len(line) <= lineWidth {
		return []string{line}
	}
	lines := []string{"      - " + head[0]}
	for _, field := range slices.Concat(head[1:], tail, []string{"values:"}) {
		lines = append(lines, "        "+field)
	}
	for _, value := range values {
		lines = append(lines, "          - "+value)
	}
	return lines
}

// readsLiterally reports whether text can stand for itself: it is not wrapped in quotes, and has
// nothing that cannot be seen or that could be taken for a slip in pasting.
func readsLiterally(text string) bool {
	wrapped := strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`)
	return !wrapped && text != "" && text == strings.TrimSpace(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return (r < ' ' || r > '~') && !unicode.IsLetter(r) })
}

var (
	plainInFlow = regexp.MustCompile(`^[\w/][\w .=/+~@;:*-]*$`)
	// oldYAML matches what YAML 1.1 tools take for a boolean or a number in base 60.
	oldYAML = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|[0-9]+(:[0-5]?[0-9])+)$`)
)

// yamlScalar spells printable text so that any YAML reader takes it for that text.
func yamlScalar(text string) string {
	node := yaml.Node{Kind: yaml.ScalarNode, Value: text}
	switch {
	case plainInFlow.MatchString(text) && !strings.Contains(text+" ", ": ") && !strings.HasSuffix(text, " ") &&
		!oldYAML.MatchString(text) && node.ShortTag() == "!!str":
		return text
	case strings.ContainsAny(text, `"\`):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return `"` + text + `"`
}
