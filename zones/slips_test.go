package zones_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones"
	"github.com/zonegate/zonegate/zones/record"
)

// recordStyles are the ways to lay out a record, with %[1]d for its number.
var recordStyles = map[string]string{
	"flow":          "      - {name: h%[1]d, type: TXT, value: \"text %[1]d\"}\n",
	"block":         "      - name: h%[1]d\n        type: TXT\n        values:\n          - one\n          - two\n",
	"compact block": "    - name: h%[1]d\n      type: TXT\n      value: one\n",
	"commented":     "      # host %[1]d\n\n      - name: h%[1]d # a note\n        type: TXT\n        value: \"one\"\n",
	"one list":      "      {name: h%[1]d, type: TXT, value: \"text %[1]d\"},\n",
}

// longFile returns the lines of a file with three zones of so many records, and the index of the second zone's first.
func longFile(style string, records int) (lines []string, second int) {
	var text strings.Builder
	text.WriteString("# The team's records.\nstrategy: FullSync\nzones:\n")
	for _, zone := range []string{"e.com", "f.com", "g.com"} {
		opening, closing := "", ""
		if style == "one list" {
			opening, closing = " [", "    ]\n"
		}
		fmt.Fprintf(&text, "  %s:\n    records:%s\n", zone, opening)
		for i := range records {
			fmt.Fprintf(&text, recordStyles[style], i)
		}
		text.WriteString(closing + "    ttl: 60\n")
	}
	lines = strings.SplitAfter(text.String(), "\n")
	return lines, slices.Index(lines, "  f.com:\n")
}

func loadLines(lines []string) *zones.Estate {
	return zones.Load("z", []zones.File{
		{Path: "z/_policy.yaml", Data: []byte("zones: {e.com: {providers: p}, f.com: {providers: p}, g.com: {providers: p}}\nteams: {a: {names: com}}")},
		{Path: "z/a.yaml", Data: []byte(strings.Join(lines, ""))},
	}, nil)
}

func declaredIn(estate *zones.Estate) string {
	var text strings.Builder
	for _, zone := range []record.Name{"e.com", "f.com", "g.com"} {
		for _, rec := range estate.Zones[zone].Records {
			fmt.Fprintln(&text, rec.Key(), rec.TTL, rec.Values)
		}
	}
	return text.String()
}

func shifted(by int) func(string) string {
	return func(line string) string {
		content := strings.TrimLeft(line, " ")
		return strings.Repeat(" ", max(0, len(line)-len(content)+by)) + content
	}
}

func replaced(old, with string) func(string) string {
	return func(line string) string { return strings.Replace(line, old, with, 1) }
}

var lineSlips = map[string]func(string) string{
	"one more": shifted(1), "two more": shifted(2), "four more": shifted(4),
	"one less": shifted(-1), "two less": shifted(-2), "four less": shifted(-4), "no indentation": shifted(-99),
	"a tab": replaced("  ", "\t"), "no dash": replaced("- ", "  "), "no space after the dash": replaced("- ", "-"),
	"no colon": replaced(":", ""), "no closing brace": replaced("}", ""), "no comma": replaced("},", "}"),
	"no closing quote": strings.NewReplacer("\"}", "}", "\"\n", "\n").Replace,
}

// wantErrorNear makes one slip, and checks that the file reads as before or has an error within three lines of content.
func wantErrorNear(t *testing.T, lines []string, clean string, index int, slip string) {
	t.Helper()
	slipped := slices.Clone(lines)
	slipped[index] = lineSlips[slip](lines[index])
	if slipped[index] == lines[index] {
		return
	}
	// A block's ttl that lines up with a record's keys is sound YAML. So is a brace left open in a list, until the list ends.
	if strings.Contains(lines[index], "ttl") && strings.HasSuffix(slip, "more") && len(loadLines(slipped).Problems()) == 0 ||
		slip == "no closing brace" && strings.HasSuffix(lines[index], ",\n") {
		return
	}
	estate := loadLines(slipped)
	problems := estate.Problems()
	near := func(p record.Problem) bool {
		between := slices.Clone(lines[min(index, max(p.Line-1, 0)):max(index, p.Line-1)])
		between = slices.DeleteFunc(between, func(line string) bool { return line == "\n" || strings.HasPrefix(strings.TrimSpace(line), "#") })
		return p.Severity == record.Error && len(between) <= 3
	}
	if len(problems) == 0 && declaredIn(estate) == clean || slices.ContainsFunc(problems, near) {
		return
	}
	t.Errorf("%s at line %d (%q) gives %v", slip, index+1, slipped[index], problems[:min(len(problems), 2)])
}

func TestASlipIsReportedNearItsLine(t *testing.T) {
	for style, layout := range recordStyles {
		t.Run(style, func(t *testing.T) {
			lines, second := longFile(style, 30)
			clean, height := declaredIn(loadLines(lines)), strings.Count(layout, "\n")
			// These are the end of a zone, the start of the next, and a record in its middle.
			for _, span := range [][2]int{{second - 2 - height, second + 2 + 2*height}, {second + 20*height, second + 21*height}} {
				for index := span[0]; index < span[1]; index++ {
					for slip := range lineSlips {
						wantErrorNear(t, lines, clean, index, slip)
					}
				}
			}
		})
	}
}

func TestASlipIsReportedNearItsLineInAFileReadInPieces(t *testing.T) {
	for _, style := range []string{"flow", "block"} {
		lines, second := longFile(style, 800)
		clean := declaredIn(loadLines(lines))
		for _, index := range []int{384, second + 700} {
			for slip := range lineSlips {
				wantErrorNear(t, lines, clean, index, slip)
			}
		}
	}
}

func TestASlipIsNotBlamedOnAListThatIsIndentedFurtherThanTheRest(t *testing.T) {
	lines := []string{"zones:\n", "  e.com:\n", "    records:\n"}
	for i := range 400 {
		lines = append(lines, fmt.Sprintf("        - {name: h%d, from: wan}\n", i))
	}
	for slip := range lineSlips {
		wantErrorNear(t, lines, "", 384, slip)
	}
}

func TestASlipIsReportedInAFileTooLargeToReadWhole(t *testing.T) {
	lines, second := longFile("flow", 75_000)
	lines[second+385] = shifted(-1)(lines[second+385])
	problems := loadLines(lines).Problems()
	if len(problems) != 1 || problems[0].Code != record.CodeSyntax || problems[0].Line != second+386 {
		t.Errorf("got %v, want a syntax error at line %d", problems, second+386)
	}
}
