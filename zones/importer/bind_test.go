package importer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zonegate/zonegate/zones/importer"
	"github.com/zonegate/zonegate/zones/record"
)

func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestBINDSamples(t *testing.T) {
	paths, _ := filepath.Glob("../../../shared/samples/bind/*.zone")
	if len(paths) == 0 {
		t.Skip("there are no samples beside the repository")
	}
	for _, path := range paths {
		zone, err := importer.BIND(path, importer.BINDOptions{})
		table, tableErr := os.ReadFile(path + ".tsv")
		if err != nil || tableErr != nil {
			t.Fatal(err, tableErr)
		}
		var want, got, wantSkipped, skipped []string
		for line := range strings.Lines(string(table)) {
			f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 6)
			if f[4] == "SOA" || f[1] == "@" && f[4] == "NS" {
				continue
			}
			if f[1] == "@" && f[4] == "CNAME" { // no team file can hold it
				wantSkipped = append(wantSkipped, f[0]+" "+f[4])
				continue
			}
			if f[4] != "TXT" {
				if f[5], err = record.ParseZoneValue(record.Type(f[4]), f[5], zone.Name); err != nil {
					t.Fatal(err)
				}
			}
			want = append(want, strings.Join([]string{strings.ToLower(f[0]), f[2], f[4], f[5]}, " "))
		}
		result, estate := arranged(t, zone)
		for _, rec := range estate.Zones[zone.Name].Records {
			for _, value := range rec.Values {
				got = append(got, fmt.Sprint(rec.Name, " ", rec.TTL, " ", rec.Type, " ", value))
			}
		}
		for _, line := range slices.Concat(want, got) {
			if slices.Contains(want, line) != slices.Contains(got, line) {
				t.Errorf("%s: wanted is %v, and imported is not: %s", path, slices.Contains(want, line), line)
			}
		}
		for _, set := range result.Skipped {
			skipped = append(skipped, string(set.Name)+" "+set.Type)
		}
		slices.Sort(skipped)
		if slices.Sort(wantSkipped); !slices.Equal(skipped, wantSkipped) {
			t.Errorf("%s: skipped %v, want %v", path, skipped, wantSkipped)
		}
	}
}

func TestBINDToTeamFile(t *testing.T) {
	inFolder(t, map[string]string{"parts/lab": "@ A 192.0.2.7\n$ORIGIN elsewhere.test.\n", "main": "\ufeff" + strings.ReplaceAll(`; Our zone
$TTL 1h
Example.com. IN SOA ns hostmaster ( 1 ; serial
   2 3 4 5 )
  NS ns
  ALIAS lb.example.net.
  IN 5m MX 10 mail.eu ; the relay
  TXT ( "a;b" "\"c\""
     d )
www 60 A 192.0.2.1
$INCLUDE parts/lab lab
    30 A 192.0.2.2
bad A 192.0.2.3
bad A 192.0.2.300
open TXT ( "x"
quote TXT "y
both CNAME www
both TXT z
old HINFO a b
other.test. A 192.0.2.4
$GENERATE 9-11/2 h${1,3,x} MX "$ m$"
`, "\n", "\r\n")})
	zone, err := importer.BIND("main", importer.BINDOptions{})
	if err != nil {
		t.Fatal(err)
	}
	result, _ := arranged(t, zone)
	text := string(result.Files[0].Data)
	if want := `# Our zone
zones:
  example.com:
    ttl: 3600
    records:
      - {name: "@", type: ALIAS, value: lb.example.net.}
      # the relay
      - {name: "@", type: MX, value: 10 mail.eu.example.com., ttl: 300}
      - {name: "@", type: TXT, value: '"a;b" "\"c\"" "d"'}
      - {name: h00a, type: MX, value: 9 m9.example.com.}
      - {name: h00c, type: MX, value: 11 m11.example.com.}
      - {name: lab, type: A, value: 192.0.2.7}
      - {name: www, type: A, values: [192.0.2.1, 192.0.2.2], ttl: 30}

`; !strings.HasPrefix(text, want) || !strings.Contains(text, "#   bad A 192.0.2.3\n      #   bad A 192.0.2.300\n") {
		t.Errorf("got:\n%s", text)
	}
	var lines []int
	for _, skipped := range result.Skipped {
		lines = append(lines, skipped.At.Line)
	}
	if !slices.Equal(lines, []int{14, 17, 18, 19, 15, 16, 20}) || result.Reserved != 2 || len(result.Notes) != 1 {
		t.Errorf("skipped %v, reserved %d, notes %v", result.Skipped, result.Reserved, result.Notes)
	}
}

func TestBINDNamesAndTTLs(t *testing.T) {
	for _, c := range [][3]string{
		{"db.example.com", "a A 192.0.2.1", "a.example.com 77"},
		{"example.com.zone", "a 9 TXT x\nb A 192.0.2.1", "b.example.com 9"},
		{"wrong.name", "$ORIGIN example.com.\na A 192.0.2.1", "a.example.com 77"},
		{"dump", "$ORIGIN .\nexample.com SOA a. b. 1 2 3 4 1m\n$ORIGIN example.com.\na A 192.0.2.1", "a.example.com 60"},
		{"ip6.test", "$GENERATE 26-26 ${0,5,n} PTR a.", "a.1.0.ip6.test 77"},
		{"wide.test", "\xff\xfea\x00 \x00T\x00X\x00T\x00 \x00x\x00", "a.wide.test 77"},
	} {
		inFolder(t, map[string]string{c[0]: c[1]})
		zone, err := importer.BIND(c[0], importer.BINDOptions{DefaultTTL: 77})
		if err != nil || len(zone.Entries) == 0 {
			t.Fatalf("%s: %v, %v", c[0], zone, err)
		}
		if last := zone.Entries[len(zone.Entries)-1]; fmt.Sprint(last.Name, " ", last.TTL) != c[2] {
			t.Errorf("%s: got %v, want %s", c[0], last, c[2])
		}
	}
}

func TestBINDRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"a A 192.0.2.1\nb A {{ ip }}":          ":2: this is a template",
		"\nzones:\n  a: b":                     ":2: ",
		"; nothing":                            "holds no record",
		"$TTL soon":                            ":1: $TTL",
		"$INCLUDE ../outside":                  "--include-anywhere",
		"$INCLUDE link":                        "--include-anywhere",
		"$INCLUDE zone":                        "includes itself",
		"$GENERATE 0-999999999 h$ A 192.0.2.1": "over the limit",
		"$GENERATE 1-2/0 h$ A 192.0.2.1":       "step",
		"example.net. SOA a. b. 1 2 3 4 5":     "not of example.com",
	} {
		inFolder(t, map[string]string{"in/zone": text, "outside": "a A 192.0.2.1"})
		if err := os.Symlink("../outside", "in/link"); err != nil {
			t.Fatal(err)
		}
		if _, err := importer.BIND("in/zone", importer.BINDOptions{Zone: "example.com"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
		if _, err := importer.BIND("in/zone", importer.BINDOptions{Zone: "example.com", IncludeAnywhere: true}); (err == nil) != (want == "--include-anywhere") {
			t.Errorf("%q, including from anywhere: %v", text, err)
		}
	}
}
