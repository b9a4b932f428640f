package zonefile_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/zonegate/zonegate/reconcile/provider"
	"github.com/zonegate/zonegate/reconcile/provider/rfc2136/bindtest"
	"github.com/zonegate/zonegate/reconcile/provider/zonefile"
	"github.com/zonegate/zonegate/zones/record"
)

const (
	zone record.Name = "example.test"
	head string      = "@ IN SOA ns.example.net. me.example.net. 41 3600 600 604800 777\n@ IN NS ns.example.net.\n"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func set(label string, typ record.Type, values ...string) *record.Set {
	s := record.NewSet(record.Name(label)+"."+zone, typ, 300, values...)
	return &s
}

func withFile(t *testing.T, text string) (p *zonefile.Provider, path string) {
	path = filepath.Join(t.TempDir(), "example.test.zone")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return zonefile.New(filepath.Dir(path)), path
}

func contents(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// checkZone returns the file as BIND reads it.
func checkZone(t *testing.T, zone record.Name, path string) string {
	t.Helper()
	out, err := exec.Command(bindtest.Tool(t, "named-checkzone"), "-i", "local", "-o", "-", string(zone), path).CombinedOutput()
	if err != nil {
		t.Fatalf("named-checkzone: %v\n%s", err, out)
	}
	return string(out)
}

func TestWriteKeepsWhatBINDReads(t *testing.T) {
	p, path := withFile(t, head+`early IN A 192.0.2.1
$GENERATE 1-2 e$ A 192.0.2.$
$TTL 2h
Mixed TXT "a" "b\"\\\200;"
empty TXT ""
odd TYPE65280 \# 2 abcd
null TYPE10 \# 2 0a3b
\$cash HINFO "a b" c
a\.b\032c TXT x
caa CAA 0 issue "a\\b"
generic CAA \# 6 000161615c62
place LOC 1 1 1.001 N 2 2 2.002 E 1m
placed TXT "LOC 1 1 1.001 N"
$GENERATE 1-3 h$ 60 A 192.0.2.$
$GENERATE 1-2 i$ IN 90 A 192.0.2.$
$generate 1-2 j$ IN A 192.0.2.$
`)
	records := func() (lines []string) {
		for line := range strings.Lines(checkZone(t, zone, path)) {
			if strings.Contains(line, " IN ") {
				lines = append(lines, line)
			}
		}
		return lines
	}
	want := strings.Replace(strings.Join(records(), ""), " 41 ", " 43 ", 1)
	added := set("new", record.A, "192.0.2.9")
	must(t, p.Write(t.Context(), zone, []provider.Edit{{After: added}}))
	must(t, p.Write(t.Context(), zone, []provider.Edit{{Before: added}}))
	if got := records(); len(got) != 22 || strings.Join(got, "") != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode changed: %v, %v", info, err)
	}
}

func TestDamagedFileIsAnErrorAndIsKept(t *testing.T) {
	included := filepath.Join(t.TempDir(), "more")
	must(t, os.WriteFile(included, []byte("a 60 A 192.0.2.1\n"), 0o600))
	for _, text := range []string{
		"", "a 60 A 192.0.2.1\n", head + "a A 192.0.2", head + "a A", head + "a A\n", head + "a A ", head + "a TXT \n", head + `a TXT "open`,
		head + "$INCLUDE " + included + "\n", head + "example.net. A 192.0.2.1\n", head + "a SOA n. h. 1 1 1 1 1\n",
	} {
		p, path := withFile(t, text)
		if _, err := p.Read(t.Context(), zone); !errors.Is(err, provider.ErrUnavailable) || !strings.Contains(err.Error(), path) {
			t.Errorf("Read of %q gave %v", text, err)
		}
		err := p.Write(t.Context(), zone, []provider.Edit{{After: set("b", record.A, "192.0.2.1")}})
		if !errors.Is(err, provider.ErrUnavailable) || contents(t, path) != text {
			t.Errorf("Write to %q gave %v", text, err)
		}
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	text := head + "a 300 A 192.0.2.1\n"
	p, path := withFile(t, text)
	apexNS := record.NewSet(zone, record.NS, 300, "ns.example.org.")
	for edit, want := range map[provider.Edit]error{
		{After: set("a", record.A, "192.0.2.2")}:        provider.ErrStale,
		{Before: set("a", record.A, "192.0.2.2")}:       provider.ErrStale,
		{Before: set("b", record.A, "192.0.2.1")}:       provider.ErrStale,
		{After: set("a", record.CNAME, "example.net.")}: provider.ErrRefused,
		{After: set("*", record.NS, "example.net.")}:    provider.ErrRefused,
		{After: set("b", record.ALIAS, "example.net.")}: provider.ErrRefused,
		{After: set("b\nc", record.A, "192.0.2.1")}:     provider.ErrRefused,
		{After: set("good", record.A, "192.0.2.1")}:     provider.ErrRefused,
		{After: &apexNS}: provider.ErrRefused,
		{}:               provider.ErrRefused,
	} {
		err := p.Write(t.Context(), zone, []provider.Edit{{After: set("good", record.A, "192.0.2.9")}, edit})
		if !errors.Is(err, want) || contents(t, path) != text {
			t.Errorf("%v to %v: got %v, want %v", edit.Before, edit.After, err, want)
		}
	}
}

func TestFirstWriteWithASlashInTheZone(t *testing.T) {
	const classless = "0/25.2.0.192.in-addr.arpa"
	dir := filepath.Join(t.TempDir(), "new", "dir")
	p := zonefile.New(dir)
	if sets, err := p.Read(t.Context(), classless); err != nil || len(sets) != 0 {
		t.Fatalf("got %v, %v", sets, err)
	}
	ptr := record.NewSet("1."+classless, record.PTR, 300, "example.net.")
	must(t, p.Write(t.Context(), classless, []provider.Edit{{After: &ptr}}))
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) != 1 || entries[0].Name() != "0%2F25.2.0.192.in-addr.arpa.zone" {
		t.Fatalf("got %v, %v", entries, err)
	}
	checkZone(t, classless, filepath.Join(dir, entries[0].Name()))
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	p, path := withFile(t, head)
	var writers sync.WaitGroup
	for i := range 10 {
		writers.Go(func() {
			edits := []provider.Edit{{After: set(fmt.Sprint("h", i), record.A, "192.0.2.1")}}
			if err := zonefile.New(filepath.Dir(path)).Write(t.Context(), zone, edits); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if sets, err := p.Read(t.Context(), zone); err != nil || len(sets) != 10 || !strings.Contains(contents(t, path), " 51 ") {
		t.Errorf("%v:\n%s", err, contents(t, path))
	}
}

func TestVersionSeesAnEditByHand(t *testing.T) {
	p, path := withFile(t, head)
	before, err := p.Version(t.Context(), zone)
	must(t, err)
	must(t, os.WriteFile(path, []byte(head+"a A 192.0.2.1\n"), 0o600))
	if after, err := p.Version(t.Context(), zone); err != nil || after == before {
		t.Errorf("got %q, %v", after, err)
	}
}

func TestNewerParametersLoad(t *testing.T) {
	p, path := withFile(t, head+"old HTTPS 1 . alpn=h2 ohttp\n")
	value, err := record.ParseValue(record.HTTPS, "1 . alpn=h2 ohttp", zone)
	must(t, err)
	must(t, p.Write(t.Context(), zone, []provider.Edit{{After: set("new", record.HTTPS, value)}}))
	if read := checkZone(t, zone, path); strings.Count(read, `1 . alpn="h2" key8`)+strings.Count(read, `1 . alpn="h2" ohttp`) != 2 {
		t.Errorf("BIND reads:\n%s", read)
	}
}

// The first release wrote this regexp, with which BIND does not load the zone.
func TestABrokenRegexpCanBeReplaced(t *testing.T) {
	p, path := withFile(t, head+`enum 300 NAPTR 1 1 "U" "E2U+sip" "!^+44(.*)$!sip:a@example.net!" .`)
	live, err := p.Read(t.Context(), zone)
	must(t, err)
	right := `1 1 "U" "E2U+sip" "!^\\+44(.*)$!sip:\\1@example.net!" .`
	must(t, p.Write(t.Context(), zone, []provider.Edit{{Before: &live[0], After: set("enum", record.NAPTR, right)}}))
	if read := checkZone(t, zone, path); !strings.Contains(read, right) {
		t.Errorf("BIND reads:\n%s", read)
	}
}
