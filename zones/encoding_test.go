package zones

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/zonegate/zonegate/zones/record"
)

const twoTeams = "zones: {a.com: {providers: p}}\nteams: {t: {names: t.a.com}, other: {names: other.a.com}, fileless: {names: new.a.com}}\n"

// loadTeam loads a file of the team t beside a sound file of another team.
func loadTeam(path, text string) *Estate {
	return Load("zones", []File{
		{Path: "zones/_policy.yaml", Data: []byte(twoTeams)},
		{Path: "zones/other.yaml", Data: []byte("zones: {}")},
		{Path: path, Data: []byte(text)},
	}, nil)
}

func TestTheIconvLineConvertsARefusedFile(t *testing.T) {
	if _, err := exec.LookPath("iconv"); err != nil {
		if os.Getenv("ZONEGATE_REQUIRE_SERVERS") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	manual, err := os.ReadFile("../docs/upgrading.md")
	if err != nil {
		t.Fatal(err)
	}
	const text = "strategy: DryRun\r\nzones: # für uns\r\n  a.com:\r\n    records:\r\n" +
		"      - {name: café.t, type: TXT, value: Grüße für 5 €}\r\n      - {name: “b.t”, ttl:\u00a060, from: wan}\r\n"
	for _, c := range []struct {
		path     string
		encoding encoding.Encoding
		line     int
	}{
		{"zones/t.yaml", charmap.Windows1252, 5},
		{"zones/t/it's $(a b).yaml", charmap.Windows1252, 5},
		{"zones/t.yaml", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), 1},
		{"zones/t.yaml", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), 1},
		{"zones/t.yaml", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), 1},
		{"zones/t.yaml", utf32.UTF32(utf32.BigEndian, utf32.UseBOM), 1},
	} {
		t.Run(fmt.Sprint(c.encoding), func(t *testing.T) {
			saved, err := c.encoding.NewEncoder().String(text)
			if err != nil {
				t.Fatal(err)
			}
			refused := loadTeam(c.path, saved)
			problems, zone := refused.Problems(), refused.Zones["a.com"]
			if len(problems) != 1 || problems[0].File != c.path || problems[0].Line != c.line {
				t.Fatalf("got %v, want one error at line %d", problems, c.line)
			}
			if !zone.Partial("t") || !zone.Partial(NoTeam) || !zone.Partial("fileless") || refused.Teams["t"].Strategy != DryRun {
				t.Errorf("the refused file lets records be deleted or written: %+v", zone.Members)
			}
			if zone.Partial("other") {
				t.Error("the refused file stops another team")
			}

			_, command, _ := strings.Cut(problems[0].Message, "convert it with: ")
			if c.encoding == charmap.Windows1252 && c.path == "zones/t.yaml" &&
				!strings.Contains(string(manual), "\n"+strings.ReplaceAll(command, "t.yaml", "team-a.yaml")+"\n") {
				t.Errorf("the manual does not show %q", command)
			}
			converted := loadTeam(c.path, runOn(t, command, c.path, saved))
			got, want := converted.Zones["a.com"].Records, loadTeam(c.path, text).Zones["a.com"].Records
			if len(converted.Problems()) > 0 || len(want) != 2 || !reflect.DeepEqual(got, want) {
				t.Errorf("after %q: got %v and %v, want %v", command, got, converted.Problems(), want)
			}
		})
	}
}

// runOn runs a shell line in a folder that has one file, and returns what that file then holds.
func runOn(t *testing.T, command, path, contents string) string {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "sh", "-c", command)
	shell.Dir = t.TempDir()
	path = filepath.Join(shell.Dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", command, err, output)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestALostByteInAUTF16CommentRefusesTheFile(t *testing.T) {
	head := asUTF16(binary.LittleEndian, "\ufeffzones:\n a.com:\n  records:\n  - {name: a.t, from: wan} # x")
	file := readTeam(head[:len(head)-1] + asUTF16(binary.LittleEndian, "\n  - {name: b.t, from: wan}\n"))
	if !file.partial || len(file.problems) != 1 || file.problems[0].Line != 4 || !strings.Contains(file.problems[0].Message, "damaged") {
		t.Errorf("partial is %v, with %v", file.partial, file.problems)
	}
}

func TestAJoinerCountsInAName(t *testing.T) {
	const head = "zones:\n a.com:\n  records:\n  - "
	for label, want := range map[string]record.Name{
		"نامه\u200cای": "xn--mgba3gch31f060k", "نامهای": "xn--mgba3gch31f", "ශ්\u200dරී": "xn--10cl1a0b660p",
	} {
		file := readTeam(head + "{name: " + label + ", type: CNAME, value: " + label + ".com}")
		if len(file.problems) > 0 {
			t.Fatalf("%q: %v", label, file.problems)
		}
		if got := file.blocks[0].records[0]; got.Name != want+".a.com" || got.Values[0] != string(want)+".com." {
			t.Errorf("%q: got %s and %s, want %s", label, got.Name, got.Values, want)
		}
	}
	for rec, advice := range map[string]string{
		"{name: a\u200cb, from: wan}":                              "joiner",
		"{name: é\u200db, from: wan}":                              "not a valid international name",
		"{name: a, type: CNAME, value: é\u200c.com}":               "not a valid international name",
		"{name: a, type: CAA, value: '0 issue \"a\u200c.org\"'}":   "joiner",
		"{name: a, type: TXT, value: \u200dv=spf1 -all}":           "invisible",
		"{name: a, type: TXT, value: v=spf1 -all\u200c}":           "invisible",
		"{name: a, from: wan, t\u200ctl: 5}":                       "unknown key",
		"[]\n  discover: {kind: Ingress, class: \"nginx\u200c\"} ": "joiner",
	} {
		file := readTeam(strings.Replace(head+rec, "\n  - []", " []", 1))
		b := file.blocks[0]
		if len(b.records)+len(b.rules) > 0 || !file.partial && len(b.faulty) == 0 || !strings.Contains(fmt.Sprint(file.problems), advice) {
			t.Errorf("%q: got %v, want %q and no deletions", rec, file.problems, advice)
		}
	}
}

func TestOnlyAStatedStrategyCounts(t *testing.T) {
	// The last record has no name, so the file is not read whole.
	const head, tail = "zones:\n  a.com:\n    records:\n      - {name: a.t, from: wan}\n", "      - {from: wan}\n"
	for _, text := range []string{
		"      - name: b.t\n        from: wan\n        note: flag is disabled\n",
		"      - note: dry run\n        name: b.t\n",
		"      - name: b.t\n        note: |\n          was:\n\n          strategy: Disabled\n",
		"      - name: b.t\n        note: the old\n          strategy, disabled\n",
		"      - {name: b.t, from: wan, note: 'once, strategy: DryRun'}\n",
		"      - {name: strategy.disabled.t, type: TXT, values: [a, strategy=disabled]}\n",
		"      - name: disabled\n        comment: disabled\n",
		"# strategy: DryRun\n",
	} {
		estate := loadTeam("zones/t.yaml", head+text+tail)
		if team := estate.Teams["t"]; team.Strategy != FullSync || !team.Partial || len(estate.Zones["a.com"].RecordsAt("a.t.a.com")) != 1 {
			t.Errorf("%q: got %+v, want its sound records to go on", text, team)
		}
		if got := readTeam(head + text + "  [").strategy; got != "" {
			t.Errorf("%q with a syntax error: got %s", text, got)
		}
	}
	for _, text := range []string{
		"strategy: Disabled # for now\n" + head + "[", "strategy:\n  DryRun\n" + head + "[", "strategy: &s 'DryRun'\n" + head + "[",
		"strategy DryRun\n" + head, "mode: dry-run\n" + head, "  stategy: Disabled\n" + head, "strategy:\xa0\x93DryRun\x94\n" + head,
		head + "    strategy: Disabled\n", head + "      - note: \"open\nstrategy: DryRun\n", "\u200cstrategy: DryRun\n" + head,
		`{"zones": {"a.com": {"records": [{"note": "#1"}]}}, "strategy": "DryRun"`,
	} {
		if got := loadTeam("zones/t.yaml", text).Teams["t"].Strategy; got != DryRun {
			t.Errorf("%q: got %s", text, got)
		}
	}
}
