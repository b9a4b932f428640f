package zones

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
)

func asUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func readTeam(text string) *teamFile {
	return parseTeamFile(File{Path: "t.yaml", Data: []byte(text)}, "t")
}

func TestSavedFilesReadAsTheCleanOne(t *testing.T) {
	const clean = "strategy: DryRun\nzones:\n  a.com:\n    ttl: 60\n    records:\n\n      - {name: \"@\", type: MX, value: 10 mx} # note\n" +
		"      - name: b\n        type: TXT\n        value: v=spf1 -all\n"
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, text := range map[string]string{
		"clean":                         clean,
		"BOM and CRLF":                  "\ufeff" + swap("\n", "\r\n"),
		"CR":                            swap("\n", "\r"),
		"end marker":                    clean + "...\n---\n",
		"UTF-16BE":                      asUTF16(binary.BigEndian, "\ufeff"+clean),
		"UTF-16LE":                      asUTF16(binary.LittleEndian, "\ufeff"+swap("note", "😀", "\n", "\r\n")),
		"Latin-1 in comments and notes": swap("note", "caf\xe9", "mx}", "mx, note: caf\xe9}", "-all\n", "-all\n        Note: |\n          \x93caf\xe9\x94\n"),
		"Latin-1 after a BOM":           "\ufeff" + swap("note", "caf\xe9"),
		"trailing":                      swap("\n", " \t\u00a0\n"),
		"case":                          swap("type", "Type", "ttl", "TTL", "zones", "ZONES", "MX", "mx", "DryRun", "dryrun"),
		"quotes":                        swap("60", `"60"`, `"@"`, "“@”", "MX", "‘MX’"),
		"odd spaces":                    swap("  ", "\u00a0\u00a0", ": ", ":\u00a0\u200b", "10 ", "10\u202f"),
		"tabs":                          swap(": ", ":\t", "- {", "-\t{"),
		"bullets":                       swap(" - ", " – "),
		"block":                         swap("v=spf1 -all", ">\n          v=spf1\n          -all"),
	} {
		file := readTeam(text)
		got := fmt.Sprint(file.strategy, file.problems)
		for _, b := range file.blocks {
			for _, rec := range b.records {
				got += fmt.Sprintf("|%d %s %s %d %q", rec.At.Line, rec.Name, rec.Type, rec.TTL, rec.Values)
			}
		}
		if want := `DryRun[]|7 a.com MX 60 ["10 mx.a.com."]|8 b.a.com TXT 60 ["v=spf1 -all"]`; got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTextIsNeverMisread(t *testing.T) {
	const head = "zones:\n a.com:\n  records:\n  - name: b\n    type: TXT\n    value: "
	for value, advice := range map[string]string{
		"“v=spf1 -all”":       "curly quote",
		"v=spf1\u00a0-all":    "non-breaking",
		"&x 'it''s\u200bme'":  "invisible",
		"|\n      a\u00a0b":   "non-breaking",
		"v=spf1 –all":         "typographic dash",
		"order #12":           "is cut",
		"|\n      a\n      b": "line break",
		"a\tb":                "tab",
		"[v=DMARC1; rua=mailto:a@a.com, mailto:b@a.com]": "split at a comma",
	} {
		for _, text := range []string{head + value, asUTF16(binary.BigEndian, "\ufeff"+head+value)} {
			got := readTeam(text).problems
			if len(got) != 1 || got[0].Line != 6 || got[0].Name != "b.a.com" || !strings.Contains(got[0].Message, advice) {
				t.Errorf("%q: got %v, want %q", value, got, advice)
			}
		}
	}
	for value, want := range map[string]string{
		`"a\u00a0b\n"`: "a\u00a0b\n", `'"“a”"'`: "“a”", `'"a\194\160b"'`: "a\u00a0b", "it’s – café": "it’s – café",
		"a # b\u00a0c": "a", `"a #b"`: "a #b", "|\n      a\n": "a",
	} {
		if file := readTeam(head + value); len(file.problems) > 0 || file.blocks[0].records[0].Values[0] != want {
			t.Errorf("%q is not read as %q: %v", value, want, file.problems)
		}
	}
}

func TestAmbiguousFilesNameTheCause(t *testing.T) {
	for rec, advice := range map[string]string{
		"{name: a, type: A, Type: A, value: 192.0.2.1}":  "given twice",
		"{name: 'a–b', from: wan}":                       "typographic dash",
		"{name: caf\xe9, from: wan}":                     "iconv -f WINDOWS-1252",
		"{name: é, from: \x93wan\x94}":                   "other parts of the file are",
		"{name: a, from: wan, note: &n caf\xe9}":         "not UTF-8",
		"{name: a, note: caf\xe9, from: [}":              "not valid YAML",
		"{name: a,\x00 from: wan}":                       "zero byte",
		"{name: a, type: CAA, value: '0 issue “a.org”'}": "curly quote",
		"{name: a,\u2028from: wan}":                      "line separator",
		"{name: é b, from: wan}":                         `"é b" holds`,
	} {
		got := readTeam("zones:\r\n a.com:\r\n  records: " + rec).problems
		if len(got) != 1 || got[0].Line != 3 || !strings.Contains(got[0].Message, advice) {
			t.Errorf("%q: got %v, want %q", rec, got, advice)
		}
	}
}

func TestUTF16KeepsLimitsAndStrategy(t *testing.T) {
	got := readTeam(asUTF16(binary.LittleEndian, "\ufeff["+strings.Repeat("a,", 300_000))).problems
	if len(got) != 1 || !strings.Contains(got[0].Message, "item limit") {
		t.Errorf("got %v", got)
	}
	if file := readTeam(asUTF16(binary.LittleEndian, "\ufeffstrategy: DryRun\nzones: [")); file.strategy != DryRun {
		t.Errorf("a broken file lost its strategy: %q", file.strategy)
	}
}
