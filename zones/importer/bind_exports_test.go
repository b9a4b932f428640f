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

func exportText(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "exports", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readText(t *testing.T, text string, zone record.Name) (*importer.Zone, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "export.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return importer.BIND(path, importer.BINDOptions{Zone: zone, DefaultTTL: 77})
}

// importedLines imports a zone file, loads the result, and spells each record that the loader found.
func importedLines(t *testing.T, text string, name record.Name) ([]string, *importer.Result) {
	t.Helper()
	zone, err := readText(t, text, name)
	if err != nil {
		t.Fatal(err)
	}
	result, estate := arranged(t, zone)
	var lines []string
	for _, rec := range estate.Zones["example.test"].Records {
		proxy := map[record.Switch]string{record.On: " (proxied)", record.Off: " (not proxied)"}[rec.Proxied]
		lines = append(lines, fmt.Sprintf("%s %s %s %s%s", rec.Name.Relative("example.test"), rec.TTLText(), rec.Type, strings.Join(rec.ZoneText(), ", "), proxy))
	}
	slices.Sort(lines)
	return lines, result
}

func TestExports(t *testing.T) {
	const routing = "routing policy"
	for file, want := range map[string]struct {
		// sets is how many the file holds.
		sets    int
		records []string
		// listed has a word of the reason for each skipped set.
		listed   map[string]string
		comments []string
	}{
		"cloudflare-bare.txt": {sets: 4, records: []string{"app auto A 192.0.2.1 (proxied)", "mail 300 A 192.0.2.2 (not proxied)"}},
		"cli53-routed.txt":    {sets: 3, records: []string{"ok 60 A 192.0.2.5"}, listed: map[string]string{"api A": routing}},
		"cloudflare.txt": {
			sets: 15,
			records: []string{
				"@ auto ALIAS site.example.net. (proxied)", "@ auto MX 10 mail.example.test.", `@ auto TXT "v=spf1 -all"`,
				"_sip._tcp auto SRV 1 2 5060 sip.example.net.", "app auto A 192.0.2.1 (proxied)", "flat 600 CNAME cdn.example.net. (not proxied)",
				"half auto A 192.0.2.2, 192.0.2.3 (proxied)", "help 3600 MX 10 in.example.net.", "help auto CNAME desk.example.net. (proxied)",
				"mail auto A 192.0.2.4 (not proxied)", `note auto TXT "; cf_tags=cf-proxied:true"`, "old 120 A 192.0.2.6",
			},
			listed:   map[string]string{"odd A": "true or false"},
			comments: []string{`the shop; ask Kim cf_tags=team:"web, cf-proxied:false"`, "cf_tags=cf-flatten-cname"},
		},
		"cli53.txt": {
			sets: 25,
			records: []string{
				"*.dev 300 CNAME app.eu.example.test.", "@ 300 MX 10 mail.example.net.", "@ 60 ALIAS d111111abcdef8.cloudfront.net.",
				"files 60 ALIAS s3-website-eu-west-1.amazonaws.com.", "lb 60 ALIAS web-123.eu-west-1.elb.amazonaws.com.",
				"mixed 300 AAAA 2001:db8::1", "sub 300 NS ns1.example.net.", "www 60 ALIAS example.test.",
			},
			listed: map[string]string{
				"split A": routing, "geo CNAME": routing, "fail A": routing, "fail AAAA": "the A alias", "tosplit A": "leads to split",
				"six AAAA": "AAAA alone", "two A": "different targets", "two AAAA": "different targets", "mixed A": "the AAAA there",
				"mail MX": "of type MX", "wrong A": "hosted zone", "other A": "of that kind", "ping A": "circle", "pong A": "circle",
			},
		},
		"godaddy.txt": {
			sets: 10,
			records: []string{
				"@ 3600 MX 0 smtp.example.net.", "_sip._tls 3600 SRV 100 1 443 sip.example.net.", "email 3600 CNAME email.example.net.",
				`k._domainkey 1800 TXT "v=DKIM1; p=AAAA" "BBBB"`, "vpn 600 A 192.0.2.1", "www 3600 CNAME example.test.",
			},
			listed: map[string]string{"@ A": "GoDaddy", "old A": "GoDaddy"},
		},
		"azure-cli.txt": {
			sets: 6, records: []string{`@ 3600 TXT "one", "two"`, "www 300 A 192.0.2.1"},
			listed: map[string]string{"@ A": "Azure resource", "cdn CNAME": "Azure resource"},
		},
		"azure-portal.txt": {sets: 3, records: []string{"@ 3600 MX 10 mail.example.net.", "www 3600 CNAME web.example.test."}},
		"cpanel.txt": {
			sets: 8,
			records: []string{
				"@ 14400 A 192.0.2.1", `@ 14400 CAA 0 issue "ca.example"`, "@ 14400 MX 0 example.test.", `_caldav._tcp 14400 TXT "path=/"`,
				`default._domainkey 14400 TXT "v=DKIM1; k=rsa; p=AAAA" "BB+B/B;"`, "mail 14400 CNAME example.test.",
			},
			comments: []string{"moved in March"},
		},
		"windows.txt": {
			sets:     9,
			records:  []string{"@ 600 A 192.0.2.1, 192.0.2.2", "dc1 3600 A 192.0.2.1", "lab 3600 NS ns.example.net.", `note 3600 TXT "caf\195\169" "b"`},
			listed:   map[string]string{"@ WINS": "Windows DNS", `print\032server A`: "a name takes", "ns.example.net A": "outside"},
			comments: []string{"Its host registered this record with Windows DNS."},
		},
		"dig.txt": {
			sets: 14,
			records: []string{
				"@ 1 RP admin.example.test. .", `_ftp._tcp 60 URI 10 1 "ftp://example.test/"`, `_ipp._tcp 60 TXT "txtvers=1" "rp=ipp/print"`,
				"key 60 OPENPGPKEY AAECAwQFBgcICQ==", "key 60 SMIMEA 3 0 0 0a0b", "pc 60 DHCID AAIBY2/AuCccgoJbsaxcQc9TUapptP69lOjxfNuVAA2kjEA=",
				"www 60 CNAME pc.example.test.",
			},
		},
	} {
		t.Run(file, func(t *testing.T) {
			text := exportText(t, file)
			for _, zone := range []record.Name{"", "example.test"} {
				for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n")} {
					lines, result := importedLines(t, saved, zone)
					if !slices.Equal(lines, want.records) {
						t.Errorf("imported:\n%s", strings.Join(lines, "\n"))
					}
					for _, skipped := range result.Skipped {
						word, ok := want.listed[skipped.Name.Relative("example.test")+" "+skipped.Type]
						if !ok || !strings.Contains(skipped.Reason, word) {
							t.Errorf("skipped %s", skipped)
						}
					}
					if len(result.Skipped) != len(want.listed) || result.Imported+result.Reserved+len(result.Skipped) != want.sets {
						t.Errorf("%d imported, %d reserved, %d skipped", result.Imported, result.Reserved, len(result.Skipped))
					}
					// Only people's comments are kept. dig's would hold the TSIG secret.
					kept, _, _ := strings.Cut(string(result.Files[0].Data), "# Not imported")
					var comments []string
					for line := range strings.Lines(kept) {
						if comment, ok := strings.CutPrefix(strings.TrimSpace(line), "# "); ok {
							comments = append(comments, comment)
						}
					}
					if !slices.Equal(comments, want.comments) {
						t.Errorf("comments: %q", comments)
					}
				}
			}
		})
	}
}

func TestNoCutTransferIsImported(t *testing.T) {
	text := exportText(t, "dig.txt")
	closing := strings.LastIndex(text, "example.test.\t\t60\tIN\tSOA")
	for end := range closing + len("example.test.\t\t60\tIN\tSOA\tns.example.test. h.example.test. 1 2 3 4 5") {
		if _, err := readText(t, text[:end], "example.test"); err == nil {
			t.Fatalf("imported although cut after %q", text[max(0, end-60):end])
		}
	}
	footer := text[strings.Index(text, ";; Query time"):]
	for broken, want := range map[string]string{
		text[:closing]:          "without its closing SOA",
		text[:closing] + footer: "without its closing SOA",
		text[:closing] + ";; communications error to 192.0.2.53#53: end of file\n": "the transfer failed (communications error",
		"; Transfer failed.\n":                                            "the transfer failed",
		";; no servers could be reached\n":                                "the transfer failed",
		text + ";; WARNING -- Some TSIG could not be validated\n":         "the transfer failed",
		text[strings.Index(text, "_ftp"):]:                                "does not begin with an SOA",
		strings.Replace(text, "\npc.example", "\n;pc.example", 1):         "received 15 records and the file has 14",
		strings.Replace(text, " 1 2 3 4 5", " 2 2 3 4 5", 1):              "IXFR",
		text + strings.ReplaceAll(text, "example.test", "a.example.test"): "a second zone",
	} {
		if _, err := readText(t, broken, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	whole, _ := importedLines(t, text, "")
	if lines, _ := importedLines(t, strings.Replace(text[:closing], " axfr ", " axfr +onesoa ", 1)+footer, ""); !slices.Equal(lines, whole) {
		t.Errorf("with +onesoa: %q", lines)
	}
	// Without dig's comments, only a note can tell.
	answers := text[strings.Index(text, "example.test.\t"):closing]
	if _, result := importedLines(t, answers, ""); len(result.Notes) != 1 || !strings.Contains(result.Notes[0].Message, "cut short") {
		t.Errorf("notes: %v", result.Notes)
	}
}

func TestOneRecord(t *testing.T) {
	for line, want := range map[string]string{
		`a 1 A 192.0.2.1`:                         "a 1 A 192.0.2.1",
		`a CNAME b.c`:                             "a 77 CNAME b.c.example.test.",
		`a TXT "x""y" z"w"`:                       `a 77 TXT "x" "y" "z" "w"`,
		"a TXT \"x\" \"y\"\na TXT xy":             `a 77 TXT "x" "y", "xy"`,
		`a TXT "\101" ""`:                         `a 77 TXT "e" ""`,
		`a TXT "\#" 1`:                            `a 77 TXT "#" "1"`,
		`a RP admin info`:                         "a 77 RP admin.example.test. info.example.test.",
		`a CLASS1 TYPE1 \# 4 C000 0201`:           "a 77 A 192.0.2.1",
		`a TXT \# 5 015C0222FF`:                   `a 77 TXT "\\" "\"\255"`,
		`a MX \# 5 000A014D00`:                    "a 77 MX 10 m.",
		`a HTTPS \# 10 00010000010003026832`:      `a 77 HTTPS 1 . alpn="h2"`,
		`a A \# 4 C00002`:                         "has 3 bytes",
		`a A \# 5 C000020100`:                     "is not a",
		`a MX \# 2 000A`:                          "is not a",
		`a SRV \# 4 00010002`:                     "is not a",
		`a ALIAS \# 1 00`:                         "is not a",
		`a A \# 0`:                                "needs a length",
		`a A \# 4 C00002GG`:                       "hex digits",
		`a TYPE999 \# 1 00`:                       "cannot hold TYPE999",
		`a TXT """v=spf1 -all"""`:                 "doubled",
		`#a A 192.0.2.1`:                          `starts with ";"`,
		`a A 192.0.2.1 ; AWS healthCheckId="1"`:   "health check",
		`@ DS 1 13 2 ` + strings.Repeat("ab", 32): "counts only in the parent",
	} {
		lines, result := importedLines(t, "zz 77 A 192.0.2.9\n"+line, "example.test")
		imported := len(lines) == 2 && lines[0] == want
		if listed := len(result.Skipped) == 1 && strings.Contains(result.Skipped[0].Reason, want); !imported && !listed {
			t.Errorf("%s: got %q, skipped %v, want %s", line, lines, result.Skipped, want)
		}
	}
}

func TestDamagedFilesAreRefusedWithTheCause(t *testing.T) {
	const start = "$TTL 60\nwww A 192.0.2.1\n"
	for text, want := range map[string]string{
		start + "www\u00a0A\u00a0192.0.2.2":                  ":3: the line holds the unseen character U+00A0",
		start + "www TXT \"x\"\u00a0":                        ":3: the line holds the unseen character U+00A0",
		start + "www TXT “v=spf1 -all”":                      ":3: the line holds a curly quote",
		start + "  web A 192.0.2.2\n  TXT x":                 ":3: the line is indented",
		start + "IN A 192.0.2.2":                             ":3: the line starts with IN",
		start + "k TXT \"p=AA\"\n\"BB\"":                     ":4: the line starts with a quote",
		start + "=======\nwww A 192.0.2.2":                   ":3: this is a marker of a merge conflict",
		"1\t$TTL 60\n2\t\tA 192.0.2.1":                       ":1: \"1\" stands before $TTL",
		"$ORIGIN example.test\n" + start:                     ":1: $ORIGIN: example.test has no last dot",
		exportText(t, "windows.txt") + "b\xfcro A 192.0.2.9": ":42: this line is not UTF-8; if the file is Windows-1252",
	} {
		if _, err := readText(t, text, "example.test"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestACutTransferInAFolderIsAFailure(t *testing.T) {
	text := exportText(t, "dig.txt")
	inFolder(t, map[string]string{"cut.txt": text[:strings.Index(text, "_ftp")], "notes.txt": "Our zones.\n"})
	found, passed, refused := importer.BINDFolder(".", importer.BINDOptions{})
	if len(found) != 0 || len(passed) != 1 || len(refused) != 1 || !strings.Contains(refused[0].Error(), "cut short") {
		t.Errorf("found %v, passed over %q, refused %v", found, passed, refused)
	}
}
