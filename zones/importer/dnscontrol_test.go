package importer

import (
	"encoding/binary"
	"path/filepath"
	"testing"
	"unicode/utf16"
)

func readIR(t *testing.T, text string) (*Reading, error) {
	t.Helper()
	return ReadDNSControl(filepath.Join(octoTree(t, tree{"ir.json": text}), "ir.json"), DNSControlOptions{})
}

// irOf is the IR of the domain a.test, whose further keys are given.
func irOf(domain string) string {
	return `{"registrars":[],"domains":[{"name":"a.test",` + domain + `}]}`
}

func TestDNSControlRecords(t *testing.T) {
	for name, c := range map[string]struct {
		records string
		want    []string
	}{
		"one bad value skips its set": {
			`{"type":"A","name":"x","target":"192.0.2.1"},{"type":"A","name":"x","target":"no"},` + "\n" + `{"type":"MX","name":"@","mxpreference":"ten","target":"."}`,
			[]string{"skipped …:1: x.a.test A", `skipped …:2: a.test MX: "mxpreference" cannot be`, "note …3 records make 2"},
		},
		"two TTLs": {
			`{"type":"A","name":"x","ttl":600,"target":"192.0.2.1"},{"type":"A","name":"X","target":"192.0.2.2"}`,
			[]string{"x.a.test A 300 192.0.2.1,192.0.2.2 .", "note …different TTLs", "note …2 records make 1"},
		},
		"version 3's strings": {
			`{"type":"TXT","name":"x","txtstrings":["a","b"],"target":"\"a\" \"b\""}`,
			[]string{`x.a.test TXT 300 "a" "b"`},
		},
		"what --raw leaves undone": {
			`{"type":"TXT","name":"@","meta":{"flatten":"*"},"target":"v=spf1 -all"},{"type":"IMPORT_TRANSFORM","name":"@","ttl":60,"target":"b.test"}`,
			[]string{"skipped …TXT…without --raw", "skipped …IMPORT_TRANSFORM…without --raw"},
		},
		"a rewritten record": {
			`{"type":"A","name":"@","ttl":300,"meta":{"transform":"x","own":"y"},"target":"192.0.2.1"}`,
			[]string{"a.test A 300", `note …metadata "own"`, "note …not rewritten again"},
		},
		"a set that is proxied in part": {
			`{"type":"A","name":"x","meta":{"cloudflare_proxy":"ON"},"target":"192.0.2.1"},{"type":"A","name":"x","target":"192.0.2.2"},` +
				`{"type":"ALIAS","name":"y","ttl":30,"target":"b.test."}`,
			[]string{"y.a.test CNAME 60 b.test. proxied=false", "skipped …some of its records are proxied", "note …from 30 to 60", "note …as the CNAME", "note …3 records"},
		},
		"a name outside the zone, and no record at all": {
			`{"type":"A","name":"b.test.","target":"192.0.2.1"},7`,
			[]string{"skipped …not in the zone", "skipped"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantOutline(t, outline(readIR(t, irOf(`"records":[`+c.records+`]`))), c.want...)
		})
	}
}

func TestDNSControlIgnoreNeverCoversADeclaredSet(t *testing.T) {
	for rule, want := range map[string]string{
		`"label_pattern":"www.lab","rType_pattern":"TXT"`: "becomes {name: www.lab.a.test, types: [TXT]}",
		`"label_pattern":"@","rType_pattern":"MX, A"`:     "becomes {name: a.test, types: [A, MX]}",
		`"label_pattern":"*.other"`:                       "becomes other.a.test",
		`"label_pattern":"www.lab"`:                       "keep the zone shared",
		`"label_pattern":"*.lab"`:                         "keep the zone shared",
		`"label_pattern":"www.*"`:                         "keep the zone shared",
		`"label_pattern":"*"`:                             "keep the zone shared",
		`"label_pattern":"x","target_pattern":"10.*"`:     "keep the zone shared",
		`"label_pattern":"x","rType_pattern":"R53_ALIAS"`: "keep the zone shared",
		`"label_pattern":"{x,y}"`:                         "keep the zone shared",
	} {
		reading, err := readIR(t, irOf(`"records":[{"type":"A","name":"www.lab","target":"192.0.2.1"}],"unmanaged":[{`+rule+`}]`))
		wantOutline(t, outline(reading, err), "www.lab.a.test A", "note …IGNORE(…"+want)
		if result, err := Arrange(reading.Zones, Options{Team: "t", Provider: "p"}); err != nil || result.Imported != 1 {
			t.Errorf("%s: got %+v, %v", rule, result, err)
		}
	}
}

func TestDNSControlFileForms(t *testing.T) {
	clean := irOf(`"records":[{"type":"A","name":"x","target":"192.0.2.1"}]`)
	powerShell := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean + "\r\n")) {
		powerShell = binary.LittleEndian.AppendUint16(powerShell, unit)
	}
	const imported = "x.a.test A 300 192.0.2.1 ."
	for text, want := range map[string]string{
		string(powerShell): imported,
		"\ufeff" + clean:   imported,
		"WARNING: x\n{\"logged\": 1}\n" + clean + "\nDone.": imported,
		clean[:len(clean)-9]:                  "error …cut short",
		clean + "\n" + clean:                  "error …:2: a second output",
		"\n{\"domains\": [,]}":                "error …:2: this is not valid JSON",
		`{"domains": {}}`:                     `error …"domains" cannot be the JSON object`,
		`D("a.test", REG, A("@", "1.2.3.4"))`: "error …dnscontrol print-ir --out",
		"":                                    "error …dnscontrol print-ir --out",
	} {
		wantOutline(t, outline(readIR(t, text)), want)
	}
}
